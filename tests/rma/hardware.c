/* Windows on a network with RDMA hardware, or with WEFT_STRICT_REGISTRATION: which way operations
 * take, by the counters. Rank 0 is the origin, and rank 1 the target. */
#include "rma/cases.h"
#include "rma/fixture.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { TARGET = 1, LARGEST = 300000, MAPPED = 1 << 16 };

static const size_t sizes[] = {1, 8, 512, 513, 5000, 20000, LARGEST};

struct tally {
    uint64_t fragments;
    uint64_t direct_bytes;
};

static struct tally since(struct tally before) {
    return (struct tally){counter("fragments") - before.fragments,
                          counter("fabric_direct_bytes") - before.direct_bytes};
}

static struct tally now(void) { return since((struct tally){0}); }

static void for_network_kinds(void (*test)(struct fixture *f)) {
    static const enum kind kinds[] = {ALLOCATED, CREATED, DYNAMIC};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        struct fixture f = fixture_open(kinds[i], LARGEST);
        test(&f);
        fixture_close(&f);
    }
}

static void put_flush_and_get(weft_window *window, uint64_t place, size_t bytes, int salt) {
    void *out = new_pattern(bytes, salt), *in = calloc(1, bytes);
    OK(weft_put(window, TARGET, place, out, bytes));
    OK(weft_flush(window, TARGET));
    OK(weft_get(window, TARGET, place, in, bytes));
    OK(weft_flush(window, TARGET));
    CHECK(has_pattern(in, bytes, salt));
    free(out);
    free(in);
}

static void use_every_size(struct fixture *f) {
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        put_flush_and_get(f->window, byte_at(f, TARGET, 0), sizes[i], (int)i);
}

static void count_every_size(struct fixture *f) {
    if (f->rank != 0) return;
    OK(weft_lock(f->window, TARGET, WEFT_LOCK_EXCLUSIVE, WEFT_LOCK_NOW));
    get_word(f, TARGET, 0); /* a dynamic window's directory is read once */
    uint64_t frames = frames_sent(), bytes = 0;
    struct tally before = now();
    use_every_size(f);
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) bytes += 2 * sizes[i];
    CHECK_EQUAL(since(before).direct_bytes, bytes);
    CHECK_EQUAL(since(before).fragments, 0);
    CHECK(frames_sent() - frames <= 1); /* credit for earlier ones */
    OK(weft_unlock(f->window, TARGET));
}

static void every_size_goes_by_rdma(void) { for_network_kinds(count_every_size); }

static void count_short_epoch(struct fixture *f) {
    if (f->rank != 0) return;
    struct tally before = now();
    OK(weft_lock(f->window, TARGET, WEFT_LOCK_EXCLUSIVE, 0));
    put_word(f, TARGET, 0, 5);
    OK(weft_unlock(f->window, TARGET));
    CHECK_EQUAL(since(before).direct_bytes, 0);
    CHECK(since(before).fragments <= 2); /* a progress thread may send the put by itself */
}

static void a_put_still_rides_on_its_lock(void) { for_network_kinds(count_short_epoch); }

static void count_bursts(struct fixture *f) {
    enum { PUTS = 20000 };
    static int64_t values[PUTS];
    if (f->rank == 0) OK(weft_lock_all(f->window, WEFT_NO_CHECK));
    for (size_t spread = 0; f->rank == 0 && spread <= 1; spread++) {
        get_word(f, TARGET, 0);
        struct tally before = now();
        for (size_t i = 0; i < PUTS; i++) {
            values[i] = (int64_t)i;
            OK(weft_put(f->window, TARGET, word_at(f, TARGET, spread * i * 7 % PUTS), &values[i],
                        WORD));
        }
        OK(weft_flush(f->window, TARGET));
        CHECK(since(before).direct_bytes < PUTS / 20 * WORD);
        CHECK(since(before).fragments < PUTS / 50);
        before = now();
        CHECK_EQUAL(get_word(f, TARGET, 0), spread ? 0 : PUTS - 1);
        CHECK_EQUAL(since(before).fragments, 0);
    }
    if (f->rank == 0) OK(weft_unlock_all(f->window));
    sync_ranks(f);
    for (size_t i = 0; f->rank == TARGET && i < PUTS; i++) CHECK_EQUAL(f->words[i * 7 % PUTS], i);
}

static void bursts_go_as_fragments(void) { for_network_kinds(count_bursts); }

static void count_around_threshold(struct fixture *f) {
    if (f->rank != 0) return;
    OK(weft_lock_all(f->window, WEFT_NO_CHECK));
    struct tally before = now();
    put_flush_and_get(f->window, byte_at(f, TARGET, 0), 8, 1);
    put_flush_and_get(f->window, byte_at(f, TARGET, 0), 4095, 2);
    CHECK_EQUAL(since(before).direct_bytes, 0);
    before = now();
    put_flush_and_get(f->window, byte_at(f, TARGET, 0), 4096, 3);
    CHECK_EQUAL(since(before).fragments, 0);
    OK(weft_unlock_all(f->window));
}

/* With WEFT_DIRECT_THRESHOLD=4K. */
static void a_given_threshold_decides(void) { for_network_kinds(count_around_threshold); }

/* Other pages each time, at the same address, within one epoch. */
static void keys_end_with_their_attachment(void) {
    struct fixture f = fixture_open(DYNAMIC, WORD);
    int flags = MAP_PRIVATE | MAP_ANONYMOUS;
    char *memory = mmap(NULL, MAPPED, PROT_NONE, flags, -1, 0);
    uint64_t place = (uintptr_t)memory;
    OK(weft_broadcast(f.team, TARGET, &place, sizeof place));
    OK(weft_lock_all(f.window, WEFT_NO_CHECK));
    for (int round = 0; round < 5; round++) {
        CHECK(mmap(memory, MAPPED, PROT_READ | PROT_WRITE, flags | MAP_FIXED, -1, 0) == memory);
        OK(weft_window_attach(f.window, memory, MAPPED));
        sync_ranks(&f);
        struct tally before = now();
        if (f.rank == 0) put_flush_and_get(f.window, place, MAPPED, round);
        CHECK_EQUAL(since(before).fragments, 0);
        sync_ranks(&f);
        OK(weft_window_detach(f.window, memory));
        sync_ranks(&f);
        if (f.rank == 0) {
            OK(weft_put(f.window, TARGET, place, &place, WORD));
            FAILS(weft_flush(f.window, TARGET), WEFT_ERR_RANGE, "not attached");
        }
        sync_ranks(&f);
        if (f.rank == TARGET) CHECK(has_pattern(memory, MAPPED, round));
    }
    OK(weft_unlock_all(f.window));
    fixture_close(&f);
    munmap(memory, MAPPED);
}

/* The origin makes no call of Weft until the detach has returned. */
static void a_detach_needs_no_call_of_the_origin(void) {
    struct fixture f = fixture_open(DYNAMIC, WORD);
    OK(weft_lock_all(f.window, WEFT_NO_CHECK));
    if (f.rank == 0) {
        put_flush_and_get(f.window, byte_at(&f, TARGET, 0), WORD, 1);
        nudge(&f, TARGET);
        OK(weft_progress());
        while (atomic_load((_Atomic int64_t *)f.words) == 0) usleep(1000);
    } else {
        await_nudge(&f, 0);
        OK(weft_window_detach(f.window, f.memory));
        OK(weft_window_attach(f.window, f.memory, WORD));
        OK(weft_put_signal(f.window, 0, word_at(&f, 0, 0), NULL, 0, word_at(&f, 0, 0), 1,
                           WEFT_REPLACE));
    }
    OK(weft_unlock_all(f.window));
    fixture_close(&f);
}

/* With WEFT_HELPER=no. */
static void an_origin_that_could_hold_up_a_detach_takes_no_keys(void) {
    struct fixture f = fixture_open(DYNAMIC, WORD);
    OK(weft_lock_all(f.window, WEFT_NO_CHECK));
    struct tally before = now();
    if (f.rank == 0) put_flush_and_get(f.window, byte_at(&f, TARGET, 0), WORD, 1);
    CHECK_EQUAL(since(before).direct_bytes, 0);
    OK(weft_unlock_all(f.window));
    fixture_close(&f);
}

static void regions_beyond_the_directory_take_fragments(void) {
    enum { REGIONS = 70, LISTED = 64, BYTES = 1000 };
    struct fixture f = fixture_open(DYNAMIC, REGIONS * BYTES);
    OK(weft_window_detach(f.window, f.memory));
    for (size_t i = 0; i < REGIONS; i++)
        OK(weft_window_attach(f.window, f.memory + i * BYTES, BYTES));
    OK(weft_lock_all(f.window, WEFT_NO_CHECK));
    sync_ranks(&f);
    for (int i = 0; f.rank == 0 && i < REGIONS; i++) {
        struct tally before = now();
        put_flush_and_get(f.window, byte_at(&f, TARGET, (size_t)i * BYTES), BYTES, i);
        CHECK_EQUAL(since(before).fragments > 0, i >= LISTED);
    }
    if (f.rank == 0) put_flush_and_get(f.window, byte_at(&f, TARGET, BYTES / 2), BYTES, 1);
    OK(weft_unlock_all(f.window));
    fixture_close(&f);
}

static bool is_stopped(pid_t process) {
    char path[64], state = 0;
    snprintf(path, sizeof path, "/proc/%d/stat", (int)process);
    FILE *file = fopen(path, "r");
    CHECK(file && fscanf(file, "%*s %*s %c", &state) == 1);
    if (file) fclose(file);
    return state == 'T';
}

static void use_stopped_target(struct fixture *f) {
    pid_t target = getpid();
    OK(weft_broadcast(f->team, TARGET, &target, sizeof target));
    if (f->rank == 0) {
        OK(weft_lock(f->window, TARGET, WEFT_LOCK_EXCLUSIVE, WEFT_LOCK_NOW));
        CHECK(kill(target, SIGSTOP) == 0);
        while (!is_stopped(target)) usleep(1000);
        use_every_size(f);
        CHECK(is_stopped(target));
        CHECK(kill(target, SIGCONT) == 0);
        OK(weft_unlock(f->window, TARGET));
    }
    sync_ranks(f);
    if (f->rank == TARGET) CHECK(has_pattern(f->memory, LARGEST, sizeof sizes / sizeof *sizes - 1));
}

/* Needs a real RDMA device, and both ranks on one machine. */
static void a_stopped_target_is_reached(void) { for_network_kinds(use_stopped_target); }

int main(int argc, char **argv) {
    static const struct rank_case cases[] = {
        CASE(every_size_goes_by_rdma),
        CASE(a_put_still_rides_on_its_lock),
        CASE(bursts_go_as_fragments),
        CASE(a_given_threshold_decides),
        CASE(keys_end_with_their_attachment),
        CASE(regions_beyond_the_directory_take_fragments),
        CASE(a_stopped_target_is_reached),
        CASE(a_detach_needs_no_call_of_the_origin),
        CASE(an_origin_that_could_hold_up_a_detach_takes_no_keys),
        {NULL, NULL},
    };
    return run_rank_cases(argc, argv, cases, WEFT_THREAD_SINGLE);
}
