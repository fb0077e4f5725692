#include "base/bulk_stores.h"

#include "base/bytes.h"
#include "base/clock.h"

#include <stdatomic.h>

enum way { THROUGH_CACHES, PAST_CACHES };

enum { LARGE = 8192, TURNS_PER_TIMING = 8 };

/* Stores past the caches are quick to issue, but the reader must then go to main memory, which all
 * cores share. So the time of a large such turn counts several times over. That of a small one is
 * mostly its fence, and counts only half as much again. */
enum { HANDICAP = 3 };

static struct weft_contest *contest_for(struct weft_bulk_stores *stores, size_t bytes) {
    return bytes >= LARGE ? &stores->large : &stores->small;
}

static enum way next_way(struct weft_contest *contest, bool *is_timed) {
    enum way way = weft_contest_next(contest);
    if (!WEFT_CAN_PASS_CACHES) way = THROUGH_CACHES;
    *is_timed =
        way != contest->winner || contest->turn % TURNS_PER_TIMING == 1 || contest->costs[way] == 0;
    return way;
}

struct weft_bulk_turn weft_bulk_begin(struct weft_bulk_stores *stores, size_t bytes) {
    if (bytes < WEFT_BULK_BYTES) return (struct weft_bulk_turn){0};
    struct weft_contest *contest = contest_for(stores, bytes);
    bool is_timed, passes_caches = next_way(contest, &is_timed) == PAST_CACHES;
    return (struct weft_bulk_turn){contest, passes_caches, is_timed ? weft_clock_ns() : 0};
}

void weft_bulk_end(struct weft_bulk_turn turn, size_t bytes) {
    if (turn.start == 0) return;
    /* Pairs with nothing: the time is to include the stores that are still on their way. */
    atomic_thread_fence(memory_order_seq_cst);
    uint32_t cost = weft_cost_of(weft_clock_ns() - turn.start, bytes);
    if (turn.passes_caches) cost = bytes >= LARGE ? cost * HANDICAP : cost + cost / 2;
    weft_contest_note(turn.contest, turn.passes_caches ? PAST_CACHES : THROUGH_CACHES, cost);
}

void weft_bulk_copy(struct weft_bulk_stores *stores, void *to, const void *from, size_t bytes) {
    struct weft_bulk_turn turn = weft_bulk_begin(stores, bytes);
    if (turn.passes_caches) {
        weft_copy_past_caches(to, from, bytes);
    } else {
        weft_copy_to_shared(to, from, bytes);
    }
    weft_bulk_end(turn, bytes);
}

bool weft_bulk_take_plain_turn(struct weft_bulk_stores *stores, size_t bytes) {
    struct weft_contest after = *contest_for(stores, bytes);
    bool is_timed;
    if (next_way(&after, &is_timed) == PAST_CACHES || is_timed) return false;
    *contest_for(stores, bytes) = after;
    return true;
}

uint32_t weft_bulk_cost(const struct weft_bulk_stores *stores) {
    uint32_t cost = stores->large.costs[stores->large.winner];
    return stores->large.winner == PAST_CACHES ? cost / HANDICAP : cost;
}
