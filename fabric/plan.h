/* Choosing each rank's devices from what all ranks offer. No I/O, and every rank gets the same. */
#ifndef WEFT_FABRIC_PLAN_H
#define WEFT_FABRIC_PLAN_H

#include "fabric/address.h"

enum { WEFT_OFFER_DEVICES = 12, WEFT_PLANS = 10 };

struct weft_offered_device {
    struct weft_ip ip;
    uint8_t medium;
    uint8_t has_default_route;
    uint8_t has_carrier;
    uint16_t cost;     /* lower is better */
    uint32_t megabits; /* per second; 0 if unknown */
    uint32_t link;     /* equal for the addresses of one port */
};

struct weft_offer {
    uint64_t network_stack; /* equal on ranks that share their interfaces */
    uint16_t providers;     /* bit n: weft_providers[n] is there and allowed */
    uint8_t count;
    struct weft_offered_device devices[WEFT_OFFER_DEVICES]; /* by rising cost */
};

/* Ways to connect the job with one device of each rank, most promising first. Each can be a rail.
 */
struct weft_plans {
    int count;
    int ranks;
    const struct weft_offer *offers;
    bool is_routed[WEFT_PLANS]; /* its devices share no subnet */
    uint8_t *devices;           /* for each plan, each rank's index into its offer */
};

/* Returns false if memory ran out. Otherwise the caller frees plans->devices. */
bool weft_plans_make(const struct weft_offer *offers, int ranks, uint8_t medium,
                     struct weft_plans *plans);

static inline uint8_t *weft_plan(const struct weft_plans *plans, int plan) {
    return plans->devices + (size_t)plan * (size_t)plans->ranks;
}

/* Whether two plans give every rank two separate devices that are as good. */
bool weft_plans_pair(const struct weft_plans *plans, int first, int second);

/* How many lower ranks of the same host have the same devices at the same distances. */
int weft_plans_turn(const struct weft_plans *plans, int rank);

/* Which of the plans that were taken as `rails` the rank should prefer: a nearest one, by turns. */
unsigned weft_plans_home_rail(const struct weft_plans *plans, int rank, const int *rails,
                              unsigned count);

#endif
