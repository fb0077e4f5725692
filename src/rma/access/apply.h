/* Applying received operations to this rank's part of a window. With the worker's lock held. */
#ifndef WEFT_RMA_ACCESS_APPLY_H
#define WEFT_RMA_ACCESS_APPLY_H

#include "rma/access/atomics.h"
#include "rma/access/serve.h"

struct weft_applier {
    struct weft_updater updater;
    char *fetched; /* where the next fetched bytes go */
};

static inline struct weft_applier weft_applier_for(const weft_window *window, char *fetched) {
    const struct weft_target *own = weft_own_part(window);
    return (struct weft_applier){{own->guard, own->memory, 0}, fetched};
}

/* serve.c */
void weft_apply_block(struct weft_applier *applier, struct weft_op_header header, uint64_t offset,
                      const char *payload);

/* refuse.c, for dynamic windows */

/* Whether it is certain that the whole fragment may be applied. */
bool weft_refuses_nothing(const weft_window *window, const struct weft_arrival *arrival);

/* Applies what may be applied, and sends refusals for the rest. */
void weft_apply_or_refuse(weft_window *window, const struct weft_arrival *arrival, char *fetched);

#endif
