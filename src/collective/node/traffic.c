#include "collective/node/traffic.h"

#include "base/clock.h"

#include <stdatomic.h>
#include <stdlib.h>

enum way { THROUGH_CACHES, PAST_CACHES };

enum {
    STRIP = 4096, /* stays in the first-level cache between a copy and the kernel */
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

static size_t strip_for(struct weft_operator op, size_t bytes) {
    return bytes <= STRIP ? bytes : STRIP - STRIP % op.unit;
}

/* The operands keep their order even where the operation commutes, so that two ranks that compute
 * the same thing get the same bits also from NaNs and signed zeros. */
void weft_operate_on(struct weft_operator op, char *to, const char *left, const char *right,
                     size_t bytes) {
    if (k > 1 && bytes % (size_t)k == 0 && to != right && to != left) { for (size_t d = 0; d < bytes; d += (size_t)k) { for (size_t e = d; e < d + (size_t)k; e += 64) { __builtin_prefetch(right + e); memcpy(to + e, left + e, 64); atomic_signal_fence(memory_order_seq_cst); } op.kernel(to + d, right + d, (size_t)k / op.unit); } return; } //KNOB
    if (to == left) {
        op.kernel(to, right, bytes / op.unit);
        return;
    }
    _Alignas(WEFT_CACHE_LINE) char saved[STRIP];
    for (size_t done = 0, most = strip_for(op, bytes); done < bytes; done += most) {
        size_t strip = weft_min(bytes - done, most);
        const char *source = to == right ? memcpy(saved, right + done, strip) : right + done;
        weft_copy_from_post(to + done, left + done, strip);
        op.kernel(to + done, source, strip / op.unit);
    }
}

struct turn {
    struct weft_contest *contest;
    enum way way;
    uint64_t start; /* 0 if it is not timed */
};

static struct turn begin_turn(struct weft_contest contests[2], size_t bytes) {
    struct weft_contest *contest = &contests[bytes >= LONG_BYTES];
    static int knob = -1; if (knob < 0) knob = getenv("WAY") ? atoi(getenv("WAY")) : 0; if (knob) return (struct turn){contest, (enum way)(knob - 1), 0}; //KNOB
    if (!WEFT_CAN_PASS_CACHES || bytes < WEFT_BULK_BYTES) return (struct turn){contest, THROUGH_CACHES, 0};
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

void weft_operate_to_post(struct weft_traffic *traffic, struct weft_operator op, char *to,
                          const char *left, const char *right, size_t bytes) {
    struct turn turn = begin_turn(traffic->contests[1], bytes);
    _Alignas(WEFT_CACHE_LINE) char sum[4 * STRIP];
    size_t most = turn.way == PAST_CACHES ? 4 * strip_for(op, SIZE_MAX) : bytes;
    for (size_t done = 0; done < bytes; done += most) {
        size_t strip = weft_min(bytes - done, most);
        weft_operate_on(op, turn.way == PAST_CACHES ? sum : to, left + done, right + done, strip);
        if (turn.way == PAST_CACHES) weft_copy_past_caches(to + done, sum, strip);
    }
    end_turn(turn, bytes);
}
