#include "collective/node/area.h"

#include "dispatch/dispatch.h"

/* The watchers' word has this many bits for the program's threads, and as many for progress
 * threads. Members whose numbers are the same modulo this share a bit. */
enum { WATCHER_BITS = 32 };

static uint64_t own_bit(const struct weft_area *area) {
    int half = area->worker->lock.in_background ? WATCHER_BITS : 0;
    return (uint64_t)1 << (half + area->hierarchy.me % WATCHER_BITS);
}

static void wake_bit(const struct weft_area *area, int bit) {
    struct weft_transport *node = area->worker->node;
    enum weft_sleeper who = bit < WATCHER_BITS ? WEFT_SLEEPER_PROGRAM : WEFT_SLEEPER_PROGRESS;
    for (int member = bit % WATCHER_BITS; member < area->hierarchy.count; member += WATCHER_BITS)
        node->node_ops->wake_peer(node, area->members[member].peer, who);
}

void weft_area_wake_watchers(struct weft_area *area) {
    /* Sequentially consistent, and followed by a fence that pairs with a sleeper's in `arm`: a
     * watcher either finds its bit cleared and sets it again, or is found armed. */
    uint64_t watchers = atomic_exchange(&area->own->watchers, 0);
    atomic_thread_fence(memory_order_seq_cst);
    for (; watchers != 0; watchers &= watchers - 1) wake_bit(area, __builtin_ctzll(watchers));
}

/* Never further than the member really is. */
static struct weft_mark progress_of(const struct weft_area *area, int member) {
    const struct weft_member_page *page = area->members[member].page;
    /* These pair with the releases in weft_area_end and weft_area_pass. A round that belongs to a
     * later collective does no harm, since the member has then passed all of this one. */
    uint64_t serial = atomic_load_explicit(&page->serial, memory_order_acquire);
    return (struct weft_mark){serial, atomic_load_explicit(&page->round, memory_order_acquire),
                              member};
}

int weft_area_find_laggard(struct weft_area *area, struct weft_mark occupant) {
    if (occupant.member != WEFT_EVERY_MEMBER) {
        if (area->one_passed.member != occupant.member ||
            !weft_mark_precedes(occupant, area->one_passed))
            area->one_passed = progress_of(area, occupant.member);
        return weft_mark_precedes(occupant, area->one_passed) ? -1 : occupant.member;
    }
    /* From the last laggard on, so that a wait for it reads only its line. */
    struct weft_mark least = {.serial = UINT64_MAX};
    for (int i = 0; i < area->hierarchy.count; i++) {
        int member = (area->last_laggard + i) % area->hierarchy.count;
        if (member == area->hierarchy.me) continue;
        struct weft_mark progress = progress_of(area, member);
        if (!weft_mark_precedes(occupant, progress)) return area->last_laggard = member;
        if (weft_mark_precedes(progress, least)) least = progress;
    }
    area->all_passed = least;
    return -1;
}

static uint64_t call_of(const struct weft_area *area, int member) {
    /* Relaxed, as in weft_area_begin. */
    return atomic_load_explicit(&area->members[member].page->call, memory_order_relaxed);
}

weft_status weft_area_watch(struct weft_area *area, int member) {
    struct weft_member_page *page = area->members[member].page;
    uint64_t bit = own_bit(area);
    /* A member that went to sleep before this one began may have to see that the two disagree. */
    if (!area->has_watched) weft_area_wake(area);
    area->has_watched = true;
    /* Relaxed: the fence pairs with the one in weft_area_wake. */
    if (!(atomic_load_explicit(&page->watchers, memory_order_relaxed) & bit))
        atomic_fetch_or_explicit(&page->watchers, bit, memory_order_relaxed);
    atomic_thread_fence(memory_order_seq_cst);
    /* Pairs with the release in weft_area_end, after which the member posts nothing more. */
    if (atomic_load_explicit(&page->serial, memory_order_acquire) > area->serial) {
        uint64_t failure = atomic_load_explicit(&page->failure, memory_order_relaxed);
        return failure >> 8 == area->serial ? (weft_status)(failure & 0xff) : WEFT_ERR_MISMATCH;
    }
    uint64_t call = call_of(area, member);
    bool disagrees = call >> 32 == (uint32_t)area->serial && (uint32_t)call != area->signature;
    return disagrees ? WEFT_ERR_MISMATCH : WEFT_OK;
}

bool weft_area_has_begun(const struct weft_area *area, int member) {
    return (int32_t)((uint32_t)(call_of(area, member) >> 32) - (uint32_t)area->serial) >= 0;
}
