/* Prints how often each thread of rank 0 loses its core, in several kinds of program on two ranks.
 * The argument is the length of each in milliseconds. A thread that sleeps and is woken switches
 * once voluntarily; where it shares the program's core, the program then switches involuntarily. */
#include "support/ranks.h"

#include <glob.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum column { PROGRAM, NODE, NETWORK, WATCHDOG, OTHERS, PREEMPTED, COLUMNS };
enum { ROUND_TRIPS_PER_MS = 50, ACCUMULATES = 100 };

static const char *const headings[COLUMNS] = {"program",       "weft-node", "weft-network",
                                              "weft-watchdog", "others",    "preempted"};
static int length_ms = 2000;
static weft_window *window;
static _Atomic int64_t *total;

static enum column column_of(const char *name) {
    for (enum column column = NODE; column < OTHERS; column++)
        if (strcmp(name, headings[column]) == 0) return column;
    return OTHERS;
}

static void add_thread(const char *path, int64_t sign, int64_t *counts) {
    FILE *file = fopen(path, "r");
    if (!file) return; /* the thread has ended */
    enum column column = OTHERS;
    char line[256];
    while (fgets(line, sizeof line, file)) {
        char *rest, *key = strtok_r(line, ":", &rest), *value = strtok_r(NULL, "\t\n", &rest);
        if (!value) continue;
        int64_t number = strtoll(value, NULL, 10);
        if (strcmp(key, "Name") == 0) column = column_of(value);
        if (strcmp(key, "Pid") == 0 && number == getpid()) column = PROGRAM;
        if (strcmp(key, "voluntary_ctxt_switches") == 0) counts[column] += sign * number;
        if (strcmp(key, "nonvoluntary_ctxt_switches") == 0 && column == PROGRAM)
            counts[PREEMPTED] += sign * number;
    }
    fclose(file);
}

static void add_switches(int64_t sign, int64_t *counts) {
    glob_t threads;
    CHECK_EQUAL(glob("/proc/self/task/*/status", 0, NULL, &threads), 0);
    for (size_t i = 0; i < threads.gl_pathc; i++) add_thread(threads.gl_pathv[i], sign, counts);
    globfree(&threads);
}

static void compute(int milliseconds) {
    for (double end = weft_time() + 1e-3 * milliseconds; weft_time() < end;) continue;
}

static void wait_for_late_peer(int milliseconds) {
    if (weft_rank() == 0) {
        OK(weft_receive(weft_world(), 1, 0, NULL, 0, NULL));
    } else {
        compute(milliseconds);
        OK(weft_send(weft_world(), 0, 0, NULL, 0));
    }
}

static void ping_pong(int round_trips) {
    for (int turn = 0; turn < 2 * round_trips; turn++) {
        int value = turn % 2 == weft_rank() ? turn : -1, peer = 1 - weft_rank();
        OK(value >= 0 ? weft_send(weft_world(), peer, 0, &value, sizeof value)
                      : weft_receive(weft_world(), peer, 0, &value, sizeof value, NULL));
        CHECK_EQUAL(value, turn);
    }
}

static void alternate(int step_ms) {
    for (int64_t step = 0, sum; step < length_ms / step_ms; step++) {
        compute(step_ms);
        OK(weft_allreduce(weft_world(), &step, &sum, 1, WEFT_INT64, WEFT_SUM));
        CHECK_EQUAL(sum, 2 * step);
    }
}

/* Rank 0 makes no call, so this ends only if its progress threads serve. */
static void be_accumulated_to(int times) {
    while (weft_rank() == 0 && atomic_load(total) < times) continue;
    for (int i = 0; weft_rank() == 1 && i < times; i++) {
        compute(length_ms / times);
        OK(weft_lock(window, 0, WEFT_LOCK_EXCLUSIVE, 0));
        OK(weft_accumulate(window, 0, 0, &(int64_t){1}, 1, WEFT_INT64, WEFT_SUM));
        OK(weft_unlock(window, 0));
    }
}

static void print_row(const char *name, void (*run)(int), int argument) {
    int64_t counts[COLUMNS] = {0};
    OK(weft_barrier(weft_world()));
    add_switches(-1, counts);
    run(argument);
    add_switches(1, counts);
    if (weft_rank() != 0) return;
    printf("%-32s", name);
    for (int column = 0; column < COLUMNS; column++) printf("%14" PRId64, counts[column]);
    putchar('\n');
}

int main(int argc, char **argv) {
    if (argc > 1) length_ms = (int)strtol(argv[1], NULL, 10);
    OK(weft_init(NULL));
    CHECK(weft_size() == 2 && length_ms >= 100);
    OK(weft_window_allocate(weft_world(), sizeof *total, NULL, &total, &window));
    *total = 0;
    if (weft_rank() == 0) {
        printf("%-32s", "");
        for (int column = 0; column < COLUMNS; column++) printf("%14s", headings[column]);
        putchar('\n');
    }
    print_row("waits for a late peer", wait_for_late_peer, length_ms);
    print_row("ping-pong", ping_pong, ROUND_TRIPS_PER_MS * length_ms);
    print_row("computes", compute, length_ms);
    print_row("allreduce every 1 ms", alternate, 1);
    print_row("allreduce every 10 ms", alternate, 10);
    print_row("allreduce every 100 ms", alternate, 100);
    print_row("target of 100 accumulates", be_accumulated_to, ACCUMULATES);
    OK(weft_window_free(&window));
    OK(weft_finalize());
    return 0;
}
