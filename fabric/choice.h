/* Choosing the provider and the rails from the ranks' offers, and choosing again after a failure.
 * No I/O, and every rank gets the same. */
#ifndef WEFT_FABRIC_CHOICE_H
#define WEFT_FABRIC_CHOICE_H

#include "fabric/plan.h"
#include "fabric/provider.h"
#include "transport/transport.h"

struct weft_rail_choice {
    struct weft_offers offers;
    const struct weft_provider *provider;
    struct weft_plans plans;
    bool probes; /* the rails are to be tried before they are trusted */
    unsigned rail_count;
    int rails[WEFT_MAX_RAILS]; /* the plan of each */
    unsigned most_rails;
    unsigned failed_plans; /* bit n: plan n */
};

/* Each returns false if nothing is left to choose. The first takes the best provider that joins
 * all ranks, or at a later call the best of another medium. */
bool weft_choose_provider(struct weft_rail_choice *choice);

/* After a failure of these rails (bit n: rail n), or with none, of something that all need. */
bool weft_choose_other_rails(struct weft_rail_choice *choice, unsigned failed_rails);

/* An index into the rank's offer. */
static inline uint8_t weft_chosen_device(const struct weft_rail_choice *choice, unsigned rail,
                                         int rank) {
    return weft_plan(&choice->plans, choice->rails[rail])[rank];
}

/* Frees the offers too, and leaves it zeroed. */
void weft_choice_free(struct weft_rail_choice *choice);

#endif
