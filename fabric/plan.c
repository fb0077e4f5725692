#include "fabric/plan.h"

#include <stdlib.h>
#include <string.h>

enum { NONE = -1 };

struct planner {
    const struct weft_offer *offers;
    int ranks;
    uint16_t *usable; /* for each rank, bit n: its device n can serve */
    struct weft_plans *plans;
};

/* One rank's hold on an address. */
struct claim {
    const struct weft_ip *ip;
    int rank;
    int device;
};

static int compare_claims(const void *a, const void *b) {
    return weft_ip_compare(((const struct claim *)a)->ip, ((const struct claim *)b)->ip);
}

static bool is_usable(const struct planner *planner, int rank, int device) {
    return planner->usable[rank] >> device & 1;
}

static size_t list_claims(const struct planner *planner, uint8_t medium, struct claim *claims) {
    size_t count = 0;
    for (int rank = 0; rank < planner->ranks; rank++) {
        const struct weft_offer *offer = &planner->offers[rank];
        for (int device = 0; device < offer->count && device < WEFT_OFFER_DEVICES; device++)
            if (offer->devices[device].medium == medium)
                claims[count++] = (struct claim){&offer->devices[device].ip, rank, device};
    }
    return count;
}

static bool spans_hosts(const struct planner *planner) {
    for (int rank = 1; rank < planner->ranks; rank++)
        if (planner->offers[rank].network_stack != planner->offers[0].network_stack) return true;
    return false;
}

/* An address that two hosts both have, such as docker0's, leads each of them back to itself. */
static bool mark_usable(struct planner *planner, uint8_t medium) {
    struct claim *claims = malloc((size_t)planner->ranks * WEFT_OFFER_DEVICES * sizeof *claims);
    if (!claims) return false;
    size_t count = list_claims(planner, medium, claims);
    qsort(claims, count, sizeof *claims, compare_claims);

    bool several_hosts = spans_hosts(planner);
    for (size_t first = 0, end = 0; first < count; first = end) {
        uint64_t holder = planner->offers[claims[first].rank].network_stack;
        bool ambiguous = several_hosts && weft_ip_is_loopback(claims[first].ip);
        for (; end < count && compare_claims(&claims[first], &claims[end]) == 0; end++)
            ambiguous |= planner->offers[claims[end].rank].network_stack != holder;
        if (ambiguous && claims[first].ip->version) continue;
        for (size_t i = first; i < end; i++)
            planner->usable[claims[i].rank] |= (uint16_t)(1U << claims[i].device);
    }
    free(claims);
    return true;
}

/* Where the next plan is drafted. */
static uint8_t *draft(const struct planner *planner) {
    return weft_plan(planner->plans, planner->plans->count);
}

static void keep_draft_if_new(struct planner *planner) {
    struct weft_plans *plans = planner->plans;
    for (int plan = 0; plan < plans->count; plan++)
        if (memcmp(weft_plan(plans, plan), draft(planner), (size_t)plans->ranks) == 0) return;
    if (plans->count < WEFT_PLANS) plans->count++;
}

static int best_device_in(const struct planner *planner, int rank, const struct weft_ip *subnet) {
    for (int device = 0; device < WEFT_OFFER_DEVICES; device++)
        if (is_usable(planner, rank, device) &&
            weft_ip_in_subnet(&planner->offers[rank].devices[device].ip, subnet))
            return device;
    return NONE;
}

/* Returns the cost over all ranks, or NONE if one of them is not on this subnet. */
static int64_t draft_subnet(struct planner *planner, const struct weft_ip *subnet) {
    int64_t cost = 0;
    for (int rank = 0; rank < planner->ranks; rank++) {
        int device = best_device_in(planner, rank, subnet);
        if (device == NONE) return NONE;
        draft(planner)[rank] = (uint8_t)device;
        cost += planner->offers[rank].devices[device].cost;
    }
    return cost;
}

/* A subnet that all ranks share is one of rank 0's. */
static void plan_shared_subnets(struct planner *planner) {
    const struct weft_offered_device *devices = planner->offers[0].devices;
    int64_t costs[WEFT_OFFER_DEVICES];
    for (int i = 0; i < WEFT_OFFER_DEVICES; i++)
        costs[i] = is_usable(planner, 0, i) ? draft_subnet(planner, &devices[i].ip) : NONE;
    for (;;) {
        int best = NONE;
        for (int i = 0; i < WEFT_OFFER_DEVICES; i++)
            if (costs[i] != NONE && (best == NONE || costs[i] < costs[best])) best = i;
        if (best == NONE) return;
        costs[best] = NONE;
        draft_subnet(planner, &devices[best].ip);
        keep_draft_if_new(planner);
    }
}

/* The rank's nth device of this IP version, or its last. The default route's comes first. */
static int nth_routed_device(const struct planner *planner, int rank, uint8_t version, int n) {
    int found = NONE;
    for (int with_route = 1; with_route >= 0; with_route--) {
        for (int i = 0; i < WEFT_OFFER_DEVICES; i++) {
            const struct weft_offered_device *device = &planner->offers[rank].devices[i];
            if (!is_usable(planner, rank, i) || device->ip.version != version ||
                device->has_default_route != with_route)
                continue;
            found = i;
            if (n-- == 0) return found;
        }
    }
    return found;
}

/* For hosts with routers between them. */
static void plan_routed(struct planner *planner, uint8_t version) {
    for (int n = 0; n < WEFT_PLANS; n++) {
        for (int rank = 0; rank < planner->ranks; rank++) {
            int device = nth_routed_device(planner, rank, version, n);
            if (device == NONE) return;
            draft(planner)[rank] = (uint8_t)device;
        }
        keep_draft_if_new(planner);
    }
}

bool weft_plans_make(const struct weft_offer *offers, int ranks, uint8_t medium,
                     struct weft_plans *plans) {
    *plans = (struct weft_plans){.ranks = ranks, .devices = calloc(WEFT_PLANS + 1, (size_t)ranks)};
    struct planner planner = {.offers = offers,
                              .ranks = ranks,
                              .usable = calloc((size_t)ranks, sizeof *planner.usable),
                              .plans = plans};
    bool made = plans->devices && planner.usable && mark_usable(&planner, medium);
    if (made) {
        plan_shared_subnets(&planner);
        plan_routed(&planner, 4);
        plan_routed(&planner, 6);
    } else {
        free(plans->devices);
    }
    free(planner.usable);
    return made;
}
