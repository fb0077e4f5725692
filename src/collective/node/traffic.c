#include "collective/node/traffic.h"

#include "base/clock.h"

#include <stdatomic.h>

enum way { THROUGH_CACHES, PAST_CACHES };

enum {
    STRIP = 8192, /* stays in the first-level cache between the kernel and the stores */
    LONG_BYTES = 16384,
    TURNS_PER_TIMING = 8
};

/* memcpy would use the processor's string instructions, which can be half as fast as plain loads on
 * data from another cache or from main memory. */
void weft_copy_from_post(void *to, const void *from, size_t bytes) {
    size_t done = 0;
    for (; bytes >= WEFT_BULK_BYTES && bytes - done >= WEFT_CACHE_LINE; done += WEFT_CACHE_LINE) {
        memcpy((char *)to + done, (const char *)from + done, WEFT_CACHE_LINE);
        /* Pairs with nothing: it keeps the compiler from turning the loop into one memcpy. */
        atomic_signal_fence(memory_order_seq_cst);
    }
    weft_copy((char *)to + done, (const char *)from + done, bytes - done);
}

struct turn {
    struct weft_contest *contest;
    enum way way;
    uint64_t start; /* 0 if it is not timed */
};

static struct turn begin_turn(struct weft_contest contests[2], size_t bytes) {
    struct weft_contest *contest = &contests[bytes >= LONG_BYTES];
    if (!WEFT_CAN_PASS_CACHES || bytes < WEFT_BULK_BYTES)
        return (struct turn){contest, THROUGH_CACHES, 0};
    enum way way = weft_contest_next(contest);
    bool is_timed = way != contest->winner || contest->turn % TURNS_PER_TIMING == 1;
    return (struct turn){contest, way, is_timed ? weft_clock_ns() : 0};
}

static void end_turn(struct turn turn, size_t bytes) {
    if (turn.start == 0) return;
    /* Pairs with nothing: the time is to include the stores that are still on their way. */
    atomic_thread_fence(memory_order_seq_cst);
    uint32_t cost = weft_cost_of(weft_clock_ns() - turn.start, bytes);
    /* The readers then pay more too, and all cores share the way to main memory. */
    if (turn.way == PAST_CACHES) cost += cost / 2;
    weft_contest_note(turn.contest, turn.way, cost);
}

void weft_copy_to_post(struct weft_traffic *traffic, void *to, const void *from, size_t bytes) {
    struct turn turn = begin_turn(traffic->contests[0], bytes);
    if (turn.way == PAST_CACHES) {
        weft_copy_past_caches(to, from, bytes);
    } else {
        weft_copy(to, from, bytes);
    }
    end_turn(turn, bytes);
}

static void combine_past_caches(weft_kernel kernel, size_t unit, char *to, const char *left,
                                const char *right, size_t bytes) {
    _Alignas(WEFT_CACHE_LINE) char strip[STRIP];
    for (size_t done = 0, count; done < bytes; done += count * unit) {
        count = weft_min(bytes - done, STRIP) / unit;
        kernel(strip, left + done, right + done, count);
        weft_copy_past_caches(to + done, strip, count * unit);
    }
}

void weft_combine_to_post(struct weft_traffic *traffic, weft_kernel kernel, size_t unit, char *to,
                          const char *left, const char *right, size_t bytes) {
    struct turn turn = begin_turn(traffic->contests[1], bytes);
    if (turn.way == PAST_CACHES) {
        combine_past_caches(kernel, unit, to, left, right, bytes);
    } else {
        kernel(to, left, right, bytes / unit);
    }
    end_turn(turn, bytes);
}
