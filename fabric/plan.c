#include "fabric/plan.h"

#include "transport/transport.h"

#include <stdlib.h>
#include <string.h>

enum { NONE = -1 };

struct planner {
    const struct weft_offer *offers;
    int ranks;
    uint16_t *usable; /* for each rank, bit n: its device n can serve */
    int *turns;       /* for each rank, its weft_plans_turn */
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

static int compare_offers(const struct weft_offer *a, const struct weft_offer *b) {
    if (a->network_stack != b->network_stack) return a->network_stack < b->network_stack ? -1 : 1;
    for (int i = 0; i < WEFT_OFFER_DEVICES; i++) {
        const struct weft_offered_device *left = &a->devices[i], *right = &b->devices[i];
        if (left->link != right->link) return left->link < right->link ? -1 : 1;
        if (left->cost != right->cost) return left->cost - right->cost;
    }
    return 0;
}

static int compare_ranks(const void *a, const void *b, void *offers) {
    int left = *(const int *)a, right = *(const int *)b;
    const struct weft_offer *all = offers;
    int order = compare_offers(&all[left], &all[right]);
    return order ? order : left - right;
}

static bool count_turns(struct planner *planner) {
    int *ranks = malloc((size_t)planner->ranks * sizeof *ranks);
    if (!ranks) return false;
    for (int rank = 0; rank < planner->ranks; rank++) ranks[rank] = rank;
    qsort_r(ranks, (size_t)planner->ranks, sizeof *ranks, compare_ranks, (void *)planner->offers);
    for (int i = 1; i < planner->ranks; i++)
        if (compare_offers(&planner->offers[ranks[i - 1]], &planner->offers[ranks[i]]) == 0)
            planner->turns[ranks[i]] = planner->turns[ranks[i - 1]] + 1;
    free(ranks);
    return true;
}

/* Where the next plan is drafted. */
static uint8_t *draft(const struct planner *planner) {
    return weft_plan(planner->plans, planner->plans->count);
}

static void keep_draft_if_new(struct planner *planner, bool is_routed) {
    struct weft_plans *plans = planner->plans;
    for (int plan = 0; plan < plans->count; plan++)
        if (memcmp(weft_plan(plans, plan), draft(planner), (size_t)plans->ranks) == 0) return;
    if (plans->count < WEFT_PLANS) plans->is_routed[plans->count++] = is_routed;
}

/* Lists the rank's devices on the subnet by rising cost, with one address of each. */
static int list_devices_in(const struct planner *planner, int rank, const struct weft_ip *subnet,
                           int list[WEFT_OFFER_DEVICES]) {
    const struct weft_offered_device *devices = planner->offers[rank].devices;
    int count = 0;
    for (int i = 0; i < WEFT_OFFER_DEVICES; i++) {
        bool is_new = is_usable(planner, rank, i) && weft_ip_in_subnet(&devices[i].ip, subnet);
        for (int k = 0; k < count; k++) is_new &= devices[list[k]].link != devices[i].link;
        if (is_new) list[count++] = i;
    }
    return count;
}

/* The rank's nth choice on the subnet. Among devices of one cost, ranks start by turns. */
static int nth_device_in(const struct planner *planner, int rank, const struct weft_ip *subnet,
                         int n) {
    const struct weft_offered_device *devices = planner->offers[rank].devices;
    int list[WEFT_OFFER_DEVICES];
    int count = list_devices_in(planner, rank, subnet, list);
    if (n >= count) return NONE;
    int first = n, end = n + 1;
    while (first > 0 && devices[list[first - 1]].cost == devices[list[n]].cost) first--;
    while (end < count && devices[list[end]].cost == devices[list[n]].cost) end++;
    return list[first + (n - first + planner->turns[rank]) % (end - first)];
}

/* Returns the cost over all ranks, or NONE if one of them has no nth device on this subnet. */
static int64_t draft_subnet(struct planner *planner, const struct weft_ip *subnet, int n) {
    int64_t cost = 0;
    for (int rank = 0; rank < planner->ranks; rank++) {
        int device = nth_device_in(planner, rank, subnet, n);
        if (device == NONE) return NONE;
        draft(planner)[rank] = (uint8_t)device;
        cost += planner->offers[rank].devices[device].cost;
    }
    return cost;
}

/* A subnet that all ranks share is one of rank 0's. */
static void plan_shared_subnets(struct planner *planner, int n) {
    const struct weft_offered_device *devices = planner->offers[0].devices;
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
        keep_draft_if_new(planner, true);
    }
}

bool weft_plans_make(const struct weft_offer *offers, int ranks, uint8_t medium,
                     struct weft_plans *plans) {
    *plans = (struct weft_plans){
        .ranks = ranks, .offers = offers, .devices = calloc(WEFT_PLANS + 1, (size_t)ranks)};
    struct planner planner = {.offers = offers,
                              .ranks = ranks,
                              .usable = calloc((size_t)ranks, sizeof *planner.usable),
                              .turns = calloc((size_t)ranks, sizeof *planner.turns),
                              .plans = plans};
    bool made = plans->devices && planner.usable && planner.turns && count_turns(&planner) &&
                mark_usable(&planner, medium);
    if (made) {
        for (int n = 0; n < WEFT_MAX_RAILS; n++) plan_shared_subnets(&planner, n);
        plan_routed(&planner, 4);
        plan_routed(&planner, 6);
    } else {
        free(plans->devices);
    }
    free(planner.usable);
    free(planner.turns);
    return made;
}

static const struct weft_offered_device *device_of(const struct weft_plans *plans, int plan,
                                                   int rank) {
    return &plans->offers[rank].devices[weft_plan(plans, plan)[rank]];
}

static bool can_be_one_of_several(const struct weft_offered_device *device) {
    return device->has_carrier && !weft_ip_is_loopback(&device->ip);
}

bool weft_plans_pair(const struct weft_plans *plans, int first, int second) {
    if (plans->is_routed[first] != plans->is_routed[second]) return false;
    for (int rank = 0; rank < plans->ranks; rank++) {
        const struct weft_offered_device *a = device_of(plans, first, rank);
        const struct weft_offered_device *b = device_of(plans, second, rank);
        if (a->link == b->link || a->megabits != b->megabits || a->ip.version != b->ip.version ||
            !can_be_one_of_several(a) || !can_be_one_of_several(b))
            return false;
    }
    return true;
}

int weft_plans_turn(const struct weft_plans *plans, int rank) {
    int turn = 0;
    for (int lower = 0; lower < rank; lower++)
        turn += compare_offers(&plans->offers[lower], &plans->offers[rank]) == 0;
    return turn;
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
    int round = weft_plans_turn(plans, rank) / count_equals(&plans->offers[rank], best);
    return nearest[round % choices];
}
