/* What ranks offer for their job's network. No I/O. */
#ifndef WEFT_FABRIC_OFFER_H
#define WEFT_FABRIC_OFFER_H

#include "fabric/address.h"

enum { WEFT_OFFER_DEVICES = 12 };

struct weft_offered_device {
    struct weft_ip ip;
    uint8_t medium;
    uint8_t has_default_route;
    uint16_t has_carrier;
    uint16_t cost;     /* lower is better */
    uint32_t megabits; /* per second; 0 if unknown */
    uint32_t link;     /* equal for the addresses of one port */
};

/* It has no padding, so equal offers have equal bytes. */
struct weft_offer {
    uint64_t network_stack; /* equal on ranks that share their interfaces */
    uint16_t providers;     /* bit n: weft_providers[n] is there and allowed */
    uint16_t count;
    uint32_t reserved;
    struct weft_offered_device devices[WEFT_OFFER_DEVICES]; /* by rising cost */
};

/* Ranks of one host that are equally near to each device make the same offer, which is kept once.
 */
struct weft_distinct_offer {
    struct weft_offer offer;
    int number; /* in the order of their first ranks */
    int holders;
    struct weft_distinct_offer *earlier;
};

struct weft_offers {
    int ranks; /* that have been added */
    bool spans_hosts;
    unsigned providers; /* that all have */
    int misfit;         /* the rank with which `providers` became empty */
    const struct weft_distinct_offer **by_rank;
    uint16_t *turns; /* by rank: how many lower ranks make the same offer */
    struct weft_distinct_offer *latest;
    void *tree;
};

void weft_offers_start(struct weft_offers *offers, int most_ranks);

/* Adds the next rank's. */
void weft_offers_add(struct weft_offers *offers, const struct weft_offer *offer);

/* Leaves it zeroed, and does nothing if it is. */
void weft_offers_free(struct weft_offers *offers);

static inline const struct weft_offer *weft_offer_of(const struct weft_offers *offers, int rank) {
    return &offers->by_rank[rank]->offer;
}

#endif
