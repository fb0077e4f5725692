#include "shm/ring.h"

#include "base/unit.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

enum { CAPACITY = 2048, LINES = CAPACITY / WEFT_CACHE_LINE, WRITERS = 3, FRAMES_EACH = 5000 };

enum { AHEAD = 3 * WEFT_CACHE_LINE };

static _Atomic uint64_t tail;
static _Atomic uint64_t freed;
static struct weft_ring reader;

static struct weft_ring new_view(void) {
    return (struct weft_ring){.tail = &tail,
                              .freed = &freed,
                              .lines = reader.lines,
                              .capacity = CAPACITY,
                              .known_freed = freed,
                              .known_tail = freed};
}

static struct weft_ring start_at(uint64_t position) {
    free(reader.lines);
    reader.lines = calloc(1, weft_ring_bytes(CAPACITY));
    reader = new_view();
    weft_ring_start(&reader, position);
    return new_view();
}

/* Writers other than 0 look ahead for every other frame. */
static bool write_frame(struct weft_ring *ring, unsigned writer, size_t size, unsigned seed) {
    struct weft_ring_slot slot;
    unsigned char *bytes = writer > 0 && seed % 2
                               ? weft_ring_reserve_ahead(ring, size, AHEAD, &slot)
                               : weft_ring_reserve(ring, size, &slot);
    if (!bytes) return false;
    for (size_t i = 0; i < size; i++) bytes[i] = (unsigned char)(seed + i);
    weft_ring_commit(&slot, writer, size);
    return true;
}

static void check_and_consume(const struct weft_ring_frame *frame, size_t size, unsigned seed) {
    assert_true(weft_ring_is_sound(&reader, frame));
    assert_int_equal(frame->size, size);
    for (size_t i = 0; i < size; i++)
        if (((const unsigned char *)frame->bytes)[i] != (unsigned char)(seed + i))
            fail_msg("byte %zu of frame %u is wrong", i, seed);
    weft_ring_consume(&reader, frame);
}

static void read_frame(size_t size, unsigned seed) {
    struct weft_ring_frame frame = {0};
    assert_true(weft_ring_peek(&reader, &frame));
    check_and_consume(&frame, size, seed);
}

static bool is_ready(void) { return weft_ring_peek(&reader, &(struct weft_ring_frame){0}); }

static void up_to_56_bytes_take_one_line(void **state) {
    (void)state;
    struct weft_ring writer = start_at(0);
    write_frame(&writer, 0, 56, 0);
    assert_int_equal(tail, WEFT_CACHE_LINE);
    write_frame(&writer, 0, 57, 0);
    assert_int_equal(tail, 3 * WEFT_CACHE_LINE);
}

static void every_size_passes_every_wrap(void **state) {
    (void)state;
    /* Where the ring, the lap in the mark, and positions of 32 and 64 bits run over. */
    const uint64_t edges[] = {CAPACITY, (uint64_t)CAPACITY << 19, 1ULL << 32, 1ULL << 63, 0};
    for (size_t i = 0; i < COUNT_OF(edges); i++) {
        struct weft_ring writer = start_at(edges[i] - 3 * WEFT_CACHE_LINE);
        for (unsigned size = (unsigned)weft_ring_max_frame(CAPACITY) + 1; size-- > 0;) {
            assert_false(is_ready());
            assert_true(write_frame(&writer, 0, size, size));
            read_frame(size, size);
        }
    }
}

static void room_returns_in_batches(void **state) {
    (void)state;
    struct weft_ring writer = start_at(0);
    for (unsigned i = 0; i < LINES; i++) assert_true(write_frame(&writer, 0, 8, i));
    for (unsigned i = 0; i < LINES / WEFT_RING_BATCHES; i++) {
        assert_false(write_frame(&writer, 0, 8, 0));
        read_frame(8, i);
    }
    assert_true(write_frame(&writer, 0, 8, 0));
}

static void an_open_reservation_holds_back_later_frames(void **state) {
    (void)state;
    struct weft_ring first = start_at(0);
    struct weft_ring second = new_view();
    struct weft_ring_slot slot = {0};
    assert_true(weft_ring_is_idle(&reader));
    assert_non_null(weft_ring_reserve(&first, 300, &slot));
    assert_false(weft_ring_is_idle(&reader));
    write_frame(&second, 1, 8, 5);
    assert_false(is_ready());
    weft_ring_commit(&slot, 0, 0);
    read_frame(0, 0);
    read_frame(8, 5);
    assert_true(weft_ring_is_idle(&reader));
}

static void old_payload_is_not_taken_for_a_mark(void **state) {
    (void)state;
    for (uint64_t laps_ahead = 1; laps_ahead <= 2; laps_ahead++) {
        struct weft_ring writer = start_at(0);
        struct weft_ring_slot slot = {0};
        struct weft_ring_frame frame = {0};
        size_t size = weft_ring_max_frame(CAPACITY);
        uint64_t *words = weft_ring_reserve(&writer, size, &slot);
        for (size_t i = 0; i < size / sizeof *words; i++)
            words[i] = weft_ring_lap(&writer, laps_ahead * CAPACITY) << WEFT_RING_LAP_SHIFT;
        /* Until the lap that the payload imitates, frames leave their bytes unwritten. */
        while (tail < laps_ahead * CAPACITY + 1) {
            weft_ring_commit(&slot, 0, 0);
            assert_true(weft_ring_peek(&reader, &frame));
            weft_ring_consume(&reader, &frame);
            weft_ring_reserve(&writer, tail < laps_ahead * CAPACITY ? size : 0, &slot);
        }
        weft_ring_commit(&slot, 0, 0);
        read_frame(0, 0);
        for (unsigned i = 0; i < LINES; i++) {
            assert_false(is_ready());
            write_frame(&writer, 0, 8, i);
            read_frame(8, i);
        }
    }
}

static void looking_ahead_takes_no_room(void **state) {
    (void)state;
    struct weft_ring writer = start_at(CAPACITY - 2 * WEFT_CACHE_LINE);
    *weft_ring_mark_at(&reader, CAPACITY) = 7;
    for (unsigned i = 0; i < LINES; i++) {
        assert_true(write_frame(&writer, 1, 8, 1));
        if (i == 0) assert_int_equal(*weft_ring_mark_at(&reader, CAPACITY), 0);
    }
    assert_false(write_frame(&writer, 1, 8, 1));
    for (unsigned i = 0; i < LINES; i++) read_frame(8, 1);
    assert_true(weft_ring_is_idle(&reader));
}

/* Its guess comes from another writer's look ahead. */
static void a_guess_beyond_the_tail_is_put_right(void **state) {
    (void)state;
    struct weft_ring writer = start_at(0);
    writer.known_tail = AHEAD;
    assert_true(write_frame(&writer, 0, 8, 0));
    read_frame(8, 0);
}

static void a_mark_that_overruns_its_slot_is_unsound(void **state) {
    (void)state;
    start_at(0);
    assert_false(weft_ring_is_sound(&reader, &(struct weft_ring_frame){.size = 57, .span = 64}));
    assert_false(weft_ring_is_sound(&reader, &(struct weft_ring_frame){.span = 0}));
    assert_false(weft_ring_is_sound(&reader, &(struct weft_ring_frame){.span = CAPACITY / 2}));
}

static size_t size_of(unsigned number) { return number * 37 % 200; }

static void *write_many(void *argument) {
    struct weft_ring writer = new_view();
    for (unsigned i = 0; i < FRAMES_EACH; i++)
        while (!write_frame(&writer, (unsigned)(uintptr_t)argument, size_of(i), i)) sched_yield();
    return NULL;
}

static void racing_writers_keep_their_order(void **state) {
    (void)state;
    start_at(0);
    pthread_t threads[WRITERS];
    unsigned next[WRITERS] = {0};
    for (uintptr_t i = 0; i < WRITERS; i++)
        pthread_create(&threads[i], NULL, write_many, (void *)i);
    for (unsigned i = 0; i < WRITERS * FRAMES_EACH; i++) {
        struct weft_ring_frame frame;
        while (!weft_ring_peek(&reader, &frame)) sched_yield();
        assert_true(frame.writer < WRITERS);
        unsigned number = next[frame.writer]++;
        check_and_consume(&frame, size_of(number), number);
    }
    for (size_t i = 0; i < WRITERS; i++) pthread_join(threads[i], NULL);
    assert_true(weft_ring_is_idle(&reader));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(up_to_56_bytes_take_one_line),
        cmocka_unit_test(every_size_passes_every_wrap),
        cmocka_unit_test(room_returns_in_batches),
        cmocka_unit_test(an_open_reservation_holds_back_later_frames),
        cmocka_unit_test(old_payload_is_not_taken_for_a_mark),
        cmocka_unit_test(looking_ahead_takes_no_room),
        cmocka_unit_test(a_guess_beyond_the_tail_is_put_right),
        cmocka_unit_test(a_mark_that_overruns_its_slot_is_unsound),
        cmocka_unit_test(racing_writers_keep_their_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
