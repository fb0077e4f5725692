/* Choosing each rank's devices from what all ranks offer. No I/O, and every rank gets the same. */
#ifndef WEFT_FABRIC_PLAN_H
#define WEFT_FABRIC_PLAN_H

#include "fabric/offer.h"

enum { WEFT_PLANS = 10 };

/* Ways to connect the job with one device of each rank, most promising first. Each can be a rail.
 */
struct weft_plans {
    int count;
    const struct weft_offers *offers;
    bool is_routed[WEFT_PLANS]; /* its devices share no subnet */
    uint8_t *devices;           /* for each plan, each rank's index into its offer */
};

/* The caller frees plans->devices. */
void weft_plans_make(const struct weft_offers *offers, uint8_t medium, struct weft_plans *plans);

static inline uint8_t *weft_plan(const struct weft_plans *plans, int plan) {
    return plans->devices + (size_t)plan * (size_t)plans->offers->ranks;
}

/* Whether two plans give every rank two separate devices that are as good. */
bool weft_plans_pair(const struct weft_plans *plans, int first, int second);

/* Which of the plans that were taken as `rails` the rank should prefer: a nearest one, by turns. */
unsigned weft_plans_home_rail(const struct weft_plans *plans, int rank, const int *rails,
                              unsigned count);

#endif
