/* Choosing each rank's device from what all ranks offer. No I/O, and every rank gets the same. */
#ifndef WEFT_FABRIC_PLAN_H
#define WEFT_FABRIC_PLAN_H

#include "fabric/address.h"

enum { WEFT_OFFER_DEVICES = 12, WEFT_PLANS = 6 };

struct weft_offered_device {
    struct weft_ip ip;
    uint8_t medium;
    uint8_t has_default_route;
    uint16_t cost; /* lower is better */
};

struct weft_offer {
    uint64_t network_stack; /* equal on ranks that share their interfaces */
    uint8_t providers;      /* bit n: weft_providers[n] is there and allowed */
    uint8_t count;
    struct weft_offered_device devices[WEFT_OFFER_DEVICES]; /* by rising cost */
};

/* Ways to connect the job, most promising first. */
struct weft_plans {
    int count;
    int ranks;
    uint8_t *devices; /* for each plan, each rank's index into its offer */
};

/* Returns false if memory ran out. Otherwise the caller frees plans->devices. */
bool weft_plans_make(const struct weft_offer *offers, int ranks, uint8_t medium,
                     struct weft_plans *plans);

static inline uint8_t *weft_plan(const struct weft_plans *plans, int plan) {
    return plans->devices + (size_t)plan * (size_t)plans->ranks;
}

#endif
