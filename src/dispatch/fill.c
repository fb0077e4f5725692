#include "dispatch/fill.h"

#include "base/clock.h"

enum way { THROUGH_CACHES, PAST_CACHES };

/* A fence is a good part of a small fill's cost, so small ones have a contest of their own. */
enum { LARGE_FILL = 8192, FILLS_PER_TIMING = 8 };

/* Stores past the caches are quick to issue, but the reader must then go to main memory, which all
 * cores share. So the time of a large such fill counts several times over. That of a small one is
 * mostly its fence, and counts only half as much again. */
enum { HANDICAP = 3 };

static void copy_by(enum way way, void *to, const void *from, size_t bytes) {
    if (way == PAST_CACHES) {
        weft_copy_past_caches(to, from, bytes);
    } else {
        memcpy(to, from, bytes);
    }
}

static uint32_t timed_copy(enum way way, void *to, const void *from, size_t bytes) {
    uint64_t start = weft_clock_ns();
    copy_by(way, to, from, bytes);
    /* Pairs with nothing: the time is to include the stores that are still on their way. */
    atomic_thread_fence(memory_order_seq_cst);
    return weft_cost_of(weft_clock_ns() - start, bytes);
}

struct turn {
    enum way way;
    bool is_timed;
};

static struct turn next_turn(struct weft_contest *contest) {
    enum way way = weft_contest_next(contest);
    if (!WEFT_CAN_PASS_CACHES) way = THROUGH_CACHES;
    return (struct turn){way, way != contest->winner || contest->turn % FILLS_PER_TIMING == 1 ||
                                  contest->costs[way] == 0};
}

static struct weft_contest *contest_for(struct weft_endpoint *endpoint, size_t bytes) {
    return &endpoint->fills[bytes >= LARGE_FILL];
}

bool weft_fill_leave_to_caller(struct weft_endpoint *endpoint, size_t bytes) {
    if (!weft_fill_is_contested(endpoint, bytes)) return true;
    struct weft_contest after = *contest_for(endpoint, bytes);
    struct turn turn = next_turn(&after);
    if (turn.way == PAST_CACHES || turn.is_timed) return false;
    *contest_for(endpoint, bytes) = after;
    return true;
}

void weft_fill_by_contest(struct weft_endpoint *endpoint, void *to, const void *from,
                          size_t bytes) {
    struct weft_contest *contest = contest_for(endpoint, bytes);
    struct turn turn = next_turn(contest);
    if (!turn.is_timed) {
        copy_by(turn.way, to, from, bytes);
        return;
    }
    uint32_t cost = timed_copy(turn.way, to, from, bytes);
    if (turn.way == PAST_CACHES) cost = bytes >= LARGE_FILL ? cost * HANDICAP : cost + cost / 2;
    weft_contest_note(contest, turn.way, cost);
}

uint32_t weft_fill_cost(const struct weft_endpoint *endpoint) {
    const struct weft_contest *contest = &endpoint->fills[1];
    uint32_t cost = contest->costs[contest->winner];
    return contest->winner == PAST_CACHES ? cost / HANDICAP : cost;
}
