/* Handles: the numbers by which a peer's records name one of this rank's transfers. A handle is a
 * slot's index under a serial number, so that a stale one finds nothing. */
#ifndef WEFT_MESSAGE_HANDLES_H
#define WEFT_MESSAGE_HANDLES_H

#include "message/transfer.h"

struct weft_handle_slot {
    struct weft_transfer *transfer; /* null if the slot is free */
    uint32_t next_free;
};

/* All zero is an empty table. */
struct weft_handles {
    struct weft_handle_slot *slots;
    uint32_t count;
    uint32_t first_free; /* `count` if there is none */
    uint32_t serial;
};

void weft_handle_open(struct weft_handles *handles, struct weft_transfer *transfer);
void weft_handle_close(struct weft_handles *handles, const struct weft_transfer *transfer);

/* Null unless the handle is open, for a transfer with that peer and in that stage. */
struct weft_transfer *weft_handle_find(const struct weft_handles *handles, uint64_t handle,
                                       int peer, enum weft_stage stage);

#endif
