#include "fabric/plan.h"

#include "base/allocate.h"
#include "transport/transport.h"

#include <stdlib.h>
#include <string.h>

enum { NONE = -1 };

static const char what[] = "choosing a network";

struct planner {
    const struct weft_offers *offers;
    int ranks;
    uint16_t *usable; /* for each distinct offer, bit n: its device n can serve */
    struct weft_plans *plans;
};

/* An offer's hold on an address. */
struct claim {
    const struct weft_distinct_offer *holder;
    int device;
};

static const struct weft_ip *address_of(const struct claim *claim) {
    return &claim->holder->offer.devices[claim->device].ip;
}

static int compare_claims(const void *a, const void *b) {
    return weft_ip_compare(address_of(a), address_of(b));
}

static bool is_usable(const struct planner *planner, int rank, int device) {
    return planner->usable[planner->offers->by_rank[rank]->number] >> device & 1;
}

/* With null `claims` it only counts them. */
static size_t list_claims(const struct planner *planner, uint8_t medium, struct claim *claims) {
    size_t count = 0;
    for (const struct weft_distinct_offer *at = planner->offers->latest; at; at = at->earlier) {
        for (int device = 0; device < at->offer.count; device++) {
            if (at->offer.devices[device].medium != medium) continue;
            if (claims) claims[count] = (struct claim){at, device};
            count++;
        }
    }
    return count;
}

/* An address that two hosts both have, such as docker0's, leads each of them back to itself. */
static void mark_usable(struct planner *planner, uint8_t medium) {
    size_t count = list_claims(planner, medium, NULL);
    struct claim *claims = weft_allocate_or_die((count + 1) * sizeof *claims, what);
    list_claims(planner, medium, claims);
    qsort(claims, count, sizeof *claims, compare_claims);

    for (size_t first = 0, end = 0; first < count; first = end) {
        const struct weft_ip *ip = address_of(&claims[first]);
        uint64_t host = claims[first].holder->offer.network_stack;
        bool ambiguous = planner->offers->spans_hosts && weft_ip_is_loopback(ip);
        for (; end < count && compare_claims(&claims[first], &claims[end]) == 0; end++)
            ambiguous |= claims[end].holder->offer.network_stack != host;
        if (ambiguous && ip->version) continue;
        for (size_t i = first; i < end; i++)
            planner->usable[claims[i].holder->number] |= (uint16_t)(1U << claims[i].device);
    }
    free(claims);
}

/* Where the next plan is drafted. */
static uint8_t *draft(const struct planner *planner) {
    return weft_plan(planner->plans, planner->plans->count);
}

static void keep_draft_if_new(struct planner *planner, bool is_routed) {
    struct weft_plans *plans = planner->plans;
    for (int plan = 0; plan < plans->count; plan++)
        if (memcmp(weft_plan(plans, plan), draft(planner), (size_t)planner->ranks) == 0) return;
    if (plans->count < WEFT_PLANS) plans->is_routed[plans->count++] = is_routed;
}

/* Lists the rank's devices on the subnet by rising cost, with one address of each. */
static int list_devices_in(const struct planner *planner, int rank, const struct weft_ip *subnet,
                           int list[WEFT_OFFER_DEVICES]) {
    const struct weft_offer *offer = weft_offer_of(planner->offers, rank);
    const struct weft_offered_device *devices = offer->devices;
    int count = 0;
    for (int i = 0; i < offer->count; i++) {
        bool is_new = is_usable(planner, rank, i) && weft_ip_in_subnet(&devices[i].ip, subnet);
        for (int k = 0; k < count; k++) is_new &= devices[list[k]].link != devices[i].link;
        if (is_new) list[count++] = i;
    }
    return count;
}

/* The rank's nth choice on the subnet. Among devices of one cost, ranks start by turns. */
static int nth_device_in(const struct planner *planner, int rank, const struct weft_ip *subnet,
                         int n) {
    const struct weft_offered_device *devices = weft_offer_of(planner->offers, rank)->devices;
    int list[WEFT_OFFER_DEVICES];
    int count = list_devices_in(planner, rank, subnet, list);
    if (n >= count) return NONE;
    int first = n, end = n + 1;
    while (first > 0 && devices[list[first - 1]].cost == devices[list[n]].cost) first--;
    while (end < count && devices[list[end]].cost == devices[list[n]].cost) end++;
    return list[first + (n - first + planner->offers->turns[rank]) % (end - first)];
}

/* Returns the cost over all ranks, or NONE if one of them has no nth device on this subnet. */
static int64_t draft_subnet(struct planner *planner, const struct weft_ip *subnet, int n) {
    int64_t cost = 0;
    for (int rank = 0; rank < planner->ranks; rank++) {
        int device = nth_device_in(planner, rank, subnet, n);
        if (device == NONE) return NONE;
        draft(planner)[rank] = (uint8_t)device;
        cost += weft_offer_of(planner->offers, rank)->devices[device].cost;
    }
    return cost;
}

/* A subnet that all ranks share is one of rank 0's. */
static void plan_shared_subnets(struct planner *planner, int n) {
    const struct weft_offered_device *devices = weft_offer_of(planner->offers, 0)->devices;
    int64_t costs[WEFT_OFFER_DEVICES];
    for (int i = 0; i < WEFT_OFFER_DEVICES; i++)
        costs[i] = is_usable(planner, 0, i) ? draft_subnet(planner, &devices[i].ip, n) : NONE;
    for (;;) {
        int best = NONE;
        for (int i = 0; i < WEFT_OFFER_DEVICES; i++)
            if (costs[i] != NONE && (best == NONE || costs[i] < costs[best])) best = i;
        if (best == NONE) return;
        costs[best] = NONE;
        draft_subnet(planner, &devices[best].ip, n);
        keep_draft_if_new(planner, false);
    }
}

/* The rank's nth device of this IP version, or its last. The default route's comes first. */
static int nth_routed_device(const struct planner *planner, int rank, uint8_t version, int n) {
    const struct weft_offer *offer = weft_offer_of(planner->offers, rank);
    int found = NONE;
    for (int with_route = 1; with_route >= 0; with_route--) {
        for (int i = 0; i < offer->count; i++) {
            const struct weft_offered_device *device = &offer->devices[i];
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
    const struct weft_distinct_offer *const *by_rank = planner->offers->by_rank;
    for (int n = 0; n < WEFT_PLANS; n++) {
        for (int rank = 0, device = NONE; rank < planner->ranks; rank++) {
            if (rank == 0 || by_rank[rank] != by_rank[rank - 1])
                device = nth_routed_device(planner, rank, version, n);
            if (device == NONE) return;
            draft(planner)[rank] = (uint8_t)device;
        }
        keep_draft_if_new(planner, true);
    }
}

void weft_plans_make(const struct weft_offers *offers, uint8_t medium, struct weft_plans *plans) {
    size_t distinct = (size_t)offers->latest->number + 1;
    *plans = (struct weft_plans){
        .offers = offers,
        .devices = weft_allocate_or_die((WEFT_PLANS + 1) * (size_t)offers->ranks, what)};
    struct planner planner = {offers, offers->ranks,
                              weft_allocate_or_die(distinct * sizeof *planner.usable, what), plans};
    mark_usable(&planner, medium);
    for (int n = 0; n < WEFT_MAX_RAILS; n++) plan_shared_subnets(&planner, n);
    plan_routed(&planner, 4);
    plan_routed(&planner, 6);
    free(planner.usable);
}

static const struct weft_offered_device *device_of(const struct weft_plans *plans, int plan,
                                                   int rank) {
    return &weft_offer_of(plans->offers, rank)->devices[weft_plan(plans, plan)[rank]];
}

static bool can_be_one_of_several(const struct weft_offered_device *device) {
    return device->has_carrier && !weft_ip_is_loopback(&device->ip);
}

bool weft_plans_pair(const struct weft_plans *plans, int first, int second) {
    if (plans->is_routed[first] != plans->is_routed[second]) return false;
    for (int rank = 0; rank < plans->offers->ranks; rank++) {
        const struct weft_offered_device *a = device_of(plans, first, rank);
        const struct weft_offered_device *b = device_of(plans, second, rank);
        if (a->link == b->link || a->megabits != b->megabits || a->ip.version != b->ip.version ||
            !can_be_one_of_several(a) || !can_be_one_of_several(b))
            return false;
    }
    return true;
}

/* How many of the offer's addresses are on the device's subnet and as near. */
static int count_equals(const struct weft_offer *offer, const struct weft_offered_device *device) {
    int count = 1;
    for (const struct weft_offered_device *other = offer->devices;
         other < offer->devices + offer->count; other++)
        count += other->link != device->link && other->medium == device->medium &&
                 other->cost == device->cost && weft_ip_in_subnet(&other->ip, &device->ip);
    return count;
}

/* Within a subnet the plans have spread the ranks already, so only its first rail counts. */
unsigned weft_plans_home_rail(const struct weft_plans *plans, int rank, const int *rails,
                              unsigned count) {
    unsigned nearest[WEFT_MAX_RAILS] = {0};
    int choices = 1;
    const struct weft_offered_device *best = device_of(plans, rails[0], rank);
    for (unsigned rail = 1; rail < count; rail++) {
        const struct weft_offered_device *device = device_of(plans, rails[rail], rank);
        if (device->cost < best->cost) {
            best = device;
            choices = 0;
        }
        bool is_choice = device->cost == best->cost;
        for (int i = 0; i < choices; i++)
            is_choice &=
                !weft_ip_in_subnet(&device->ip, &device_of(plans, rails[nearest[i]], rank)->ip);
        if (is_choice) nearest[choices++] = rail;
    }
    int round = plans->offers->turns[rank] / count_equals(weft_offer_of(plans->offers, rank), best);
    return nearest[round % choices];
}
