/* The gate's decisions, by hand and under seeded random schedules. */
#include "rma/lock/gate.h"
#include "support/unit.h"

#include <stdlib.h>
#include <string.h>

enum { RANKS = 6, MS = 1000000, TIMEOUT = 1000 * MS };

/* The gate, and what its ranks know from its news. */
struct world {
    struct weft_gate *gate;
    uint64_t now;
    uint64_t timeout;
    unsigned seed;
    bool is_open;
    bool is_inside[RANKS];
    bool is_waiting[RANKS];
    bool is_idle[RANKS];
    enum weft_gate_side side[RANKS];
};

static bool is_remote(uint32_t rank) { return rank % 2; }

static void check_sides_apart(const struct world *w) {
    bool inside[WEFT_GATE_SIDES] = {false, false};
    for (int rank = 0; rank < RANKS; rank++) inside[w->side[rank]] |= w->is_inside[rank];
    assert_true(w->is_open || !(inside[WEFT_GATE_EXCLUSIVE] && inside[WEFT_GATE_LOCK_ALL]));
}

static void deliver(struct world *w) {
    for (int remote = 0; remote < 2; remote++) {
        uint32_t rank;
        for (unsigned news; (news = weft_gate_take_news(w->gate, remote, &rank));) {
            assert_int_equal(is_remote(rank), remote);
            w->is_open |= (news & WEFT_GATE_OPENED) != 0;
            if (news & (WEFT_GATE_ADMITTED | WEFT_GATE_OPENED)) {
                assert_true(w->is_waiting[rank]);
                w->is_waiting[rank] = false;
                w->is_inside[rank] = true;
            }
            if (news & WEFT_GATE_PROBE && w->is_idle[rank]) weft_gate_note_idle(w->gate, rank);
        }
    }
    check_sides_apart(w);
}

static bool enter(struct world *w, uint32_t rank, enum weft_gate_side side) {
    w->side[rank] = side;
    w->is_waiting[rank] = true;
    bool is_first = weft_gate_enter(w->gate, rank, is_remote(rank), side, w->now);
    deliver(w);
    return is_first;
}

static void leave(struct world *w, uint32_t rank) {
    w->is_inside[rank] = false;
    weft_gate_leave(w->gate, rank, w->now);
    deliver(w);
}

/* Ticks only when the gate says that it is due. */
static void pass_time(struct world *w, uint64_t time) {
    uint64_t end = w->now + time;
    for (uint64_t due; (due = weft_gate_deadline(w->gate, w->timeout)) <= end;) {
        if (due > w->now) w->now = due;
        weft_gate_tick(w->gate, RANKS, w->timeout, w->now);
        deliver(w);
    }
    w->now = end;
}

static struct world unused_gate(uint64_t timeout, unsigned seed) {
    return (struct world){calloc(1, weft_gate_size(RANKS)), .timeout = timeout, .seed = seed};
}

static struct world gate_in_use(uint64_t timeout, unsigned seed) {
    struct world w = unused_gate(timeout, seed);
    assert_true(enter(&w, 0, WEFT_GATE_LOCK_ALL));
    weft_gate_end_switch(w.gate, w.now);
    deliver(&w);
    leave(&w, 0);
    return w;
}

static void the_first_lock_all_waits_for_the_switch_and_for_earlier_locks(void **state) {
    (void)state;
    struct world w = unused_gate(TIMEOUT, 0);
    assert_true(enter(&w, 0, WEFT_GATE_LOCK_ALL));
    assert_false(enter(&w, 1, WEFT_GATE_LOCK_ALL));
    for (uint32_t rank = 2; rank < 4; rank++) weft_gate_count_in(w.gate, rank, is_remote(rank));
    leave(&w, 2);
    weft_gate_end_switch(w.gate, w.now);
    deliver(&w);
    assert_false(w.is_inside[0] || w.is_inside[1]);
    leave(&w, 3);
    assert_true(w.is_inside[0] && w.is_inside[1]);
    /* From a rank that unlocked, and so let the switch end, before these arrived. */
    weft_gate_count_in(w.gate, 4, false);
    leave(&w, 4);
    assert_int_equal(w.gate->holders, 2);
    free(w.gate);
}

static void a_holder_that_stays_keeps_the_patience_short(void **state) {
    (void)state;
    struct world w = gate_in_use(0, 0);
    enter(&w, 0, WEFT_GATE_LOCK_ALL);
    enter(&w, 1, WEFT_GATE_EXCLUSIVE);
    for (int round = 0; round < 100; round++) {
        enter(&w, 2, WEFT_GATE_LOCK_ALL);
        pass_time(&w, WEFT_GATE_FIRST_PATIENCE_NS - 1);
        assert_false(w.is_inside[2]);
        pass_time(&w, 1);
        assert_true(w.is_inside[2]);
        leave(&w, 2);
    }
    leave(&w, 0);
    assert_true(w.is_inside[1]);
    free(w.gate);
}

static unsigned news_of_watch(struct world *w, uint32_t rank) {
    weft_gate_watch(w->gate, rank);
    return weft_gate_take_news(w->gate, is_remote(rank), &(uint32_t){0});
}

static void a_holder_that_watches_is_told_once_for_each_request(void **state) {
    (void)state;
    struct world w = gate_in_use(0, 0);
    for (uint32_t rank = 0; rank < RANKS; rank += 2) enter(&w, rank, WEFT_GATE_EXCLUSIVE);
    for (int i = 0; i < 2; i++) assert_int_equal(news_of_watch(&w, 0) | news_of_watch(&w, 2), 0);
    leave(&w, 0);
    weft_gate_enter(w.gate, 1, true, WEFT_GATE_LOCK_ALL, w.now);
    uint32_t rank;
    assert_int_equal(weft_gate_take_news(w.gate, false, &rank), WEFT_GATE_WANTED);
    assert_int_equal(rank, 2);
    weft_gate_enter(w.gate, 3, true, WEFT_GATE_LOCK_ALL, w.now);
    assert_int_equal(news_of_watch(&w, 0), 0);
    assert_int_equal(news_of_watch(&w, 2), WEFT_GATE_WANTED);
    weft_gate_open(w.gate);
    assert_int_equal(news_of_watch(&w, 4), WEFT_GATE_OPENED);
    free(w.gate);
}

/* How many timeouts pass before the gate opens, or `limit`. */
static int timeouts_until_open(uint64_t timeout, bool both_idle, int limit) {
    struct world w = gate_in_use(timeout, 0);
    enter(&w, 0, WEFT_GATE_EXCLUSIVE);
    enter(&w, 1, WEFT_GATE_EXCLUSIVE);
    enter(&w, 2, WEFT_GATE_LOCK_ALL);
    w.is_idle[0] = true;
    w.is_idle[1] = both_idle;
    int count = 0;
    for (; count < limit && !w.is_inside[2]; count++) pass_time(&w, TIMEOUT);
    assert_int_equal(w.is_open, count < limit);
    free(w.gate);
    return count;
}

static void a_stall_opens_the_gate(void **state) {
    (void)state;
    assert_int_equal(timeouts_until_open(TIMEOUT, true, 50), 1);
    assert_int_equal(timeouts_until_open(TIMEOUT, false, 50), WEFT_GATE_TIMEOUTS_WHILE_COMPUTING);
    assert_int_equal(timeouts_until_open(0, true, 50), 50);
}

static void brief_waits_and_slow_progress_are_no_stall(void **state) {
    (void)state;
    struct world w = gate_in_use(TIMEOUT, 0);
    for (uint32_t rank = 1; rank < RANKS; rank++) enter(&w, rank, WEFT_GATE_EXCLUSIVE);
    enter(&w, 0, WEFT_GATE_LOCK_ALL);
    for (int half = 0; half < 10; half++) {
        memset(w.is_idle, half % 2, sizeof w.is_idle);
        pass_time(&w, TIMEOUT / 2);
    }
    for (uint32_t rank = 1; rank < RANKS; rank++) {
        leave(&w, rank);
        pass_time(&w, TIMEOUT - 1);
    }
    assert_true(w.is_inside[0] && !w.is_open);
    free(w.gate);
}

static int draw(struct world *w, int limit) { return rand_r(&w->seed) % limit; }

/* Rank 0 is alone on its side. The others stay for up to `longest` steps of a millisecond, and come
 * straight back. Returns the longest wait of any rank. */
static int crowd(struct world *w, int longest) {
    enum weft_gate_side lone = (enum weft_gate_side)draw(w, 2);
    int stay[RANKS] = {0}, waited[RANKS] = {0}, longest_wait = 0;
    for (int step = 0; step < 60 * longest; step++) {
        for (uint32_t i = 0, first = (uint32_t)draw(w, RANKS); i < RANKS; i++) {
            uint32_t rank = (first + i) % RANKS;
            waited[rank] = w->is_waiting[rank] ? waited[rank] + 1 : 0;
            if (waited[rank] > longest_wait) longest_wait = waited[rank];
            if (w->is_inside[rank] && --stay[rank] == 0) leave(w, rank);
            if (w->is_inside[rank] || w->is_waiting[rank]) continue;
            stay[rank] = 1 + draw(w, longest);
            enter(w, rank, rank == 0 ? lone : (enum weft_gate_side) !lone);
        }
        pass_time(w, MS);
    }
    return longest_wait;
}

/* A generation lasts one stay at most, and 8 doublings outlast a stay of 200. */
static void nobody_starves_in_a_crowd(void **state) {
    (void)state;
    for (unsigned seed = 1; seed <= 200; seed++) {
        struct world w = gate_in_use(TIMEOUT, seed);
        int longest = 1 + draw(&w, 200);
        assert_in_range(crowd(&w, longest), 1, 12 * (longest + 1));
        assert_false(w.is_open);
        free(w.gate);
    }
}

static void random_step(struct world *w) {
    uint32_t rank = (uint32_t)draw(w, RANKS);
    w->is_idle[rank] = draw(w, 2);
    if (draw(w, 4) == 0) {
        pass_time(w, (uint64_t)draw(w, draw(w, 50) ? 5 : 2000) * MS);
    } else if (w->is_inside[rank]) {
        leave(w, rank);
    } else if (!w->is_waiting[rank]) {
        enter(w, rank, (enum weft_gate_side)draw(w, 2));
    }
}

static void random_schedules_keep_the_sides_apart_and_end(void **state) {
    (void)state;
    int opened = 0;
    for (unsigned seed = 1; seed <= 2000; seed++) {
        struct world w = gate_in_use(seed % 2 ? TIMEOUT : 0, seed);
        for (int step = 0; step < 500; step++) random_step(&w);
        /* Two phases serve all who wait, with no help from the clock. */
        for (uint32_t i = 0; i < 3 * RANKS; i++)
            if (w.is_inside[i % RANKS]) leave(&w, i % RANKS);
        for (int rank = 0; rank < RANKS; rank++) assert_false(w.is_waiting[rank]);
        assert_true(w.is_open ? w.timeout > 0 : w.gate->holders == 0);
        opened += w.is_open;
        free(w.gate);
    }
    assert_in_range(opened, 1, 999);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_lock_all_waits_for_the_switch_and_for_earlier_locks),
        cmocka_unit_test(a_holder_that_stays_keeps_the_patience_short),
        cmocka_unit_test(a_holder_that_watches_is_told_once_for_each_request),
        cmocka_unit_test(a_stall_opens_the_gate),
        cmocka_unit_test(brief_waits_and_slow_progress_are_no_stall),
        cmocka_unit_test(nobody_starves_in_a_crowd),
        cmocka_unit_test(random_schedules_keep_the_sides_apart_and_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
