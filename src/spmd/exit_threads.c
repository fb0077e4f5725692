/* Job exit: the protocol's records, and the threads that carry them and keep the time limits. */
#include "base/clock.h"
#include "base/error.h"
#include "base/log.h"
#include "base/thread.h"
#include "boot/boot.h"
#include "dispatch/dispatch.h"
#include "spmd/dynamic/dynamic.h"
#include "spmd/exit.h"
#include "spmd/exit_protocol.h"
#include "spmd/exit_state.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { KIND_EXIT = WEFT_KINDS_JOB, LONGEST_LINGER_NS = 100000000 };

static bool stop_program_thread(struct weft_task *task) {
    (void)task;
    weft_worker_leave(weft_ending.worker);
    weft_stop_for_good();
}

/* Passes on to the other threads what the protocol has learnt. */
static void publish(void) {
    weft_task_add(weft_ending.worker, &weft_ending.program_stopper);
    if (!weft_ending.protocol.decided) return;
    weft_ending.origin = weft_ending.protocol.origin;
    weft_set_status_once(&weft_ending.status, weft_ending.protocol.status);
    weft_jobs_announce_exit(weft_ending.worker, (int)weft_ending.status);
    if (!weft_ending.protocol.released) return;
    /* A decider stays until its last word is on its way. */
    if (!weft_ending.released_at) weft_ending.released_at = weft_clock_ns();
    if (weft_ending.protocol.decider != weft_ending.protocol.rank ||
        !weft_needs_polling(weft_ending.worker) ||
        weft_clock_ns() - weft_ending.released_at > LONGEST_LINGER_NS)
        weft_ending.released = true;
}

static void take_turn(void) {
    if (weft_ending.wish != WEFT_NO_STATUS)
        weft_exit_ask(&weft_ending.protocol, (int)weft_ending.wish);
    if (weft_ending.status != WEFT_NO_STATUS)
        weft_exit_decide(&weft_ending.protocol, (int)weft_ending.status);
    if (weft_ending.ready) weft_exit_ready(&weft_ending.protocol);
    if (weft_ending.overdue) weft_exit_release(&weft_ending.protocol);
    weft_poll_in_background(weft_ending.worker);
    weft_ending.straggler = weft_exit_straggler(&weft_ending.protocol);
    publish();
}

__attribute__((noreturn)) static void *run_protocol_thread(void *unused) {
    (void)unused;
    for (;; weft_sleep_ns(WEFT_EXIT_POLL_NS)) {
        if (!weft_worker_try_claim(weft_ending.worker)) continue;
        take_turn();
        weft_worker_unclaim(weft_ending.worker);
    }
}

static void sleep_until(uint64_t start, enum weft_exit_limit limit) {
    uint64_t end = start + weft_exit_limit_ns(limit);
    for (uint64_t now; (now = weft_clock_ns()) < end;) weft_sleep_ns(end - now);
}

static void give_up_waiting(void) {
    int rank = weft_ending.straggler;
    if (rank >= 0 && !weft_ending.released) {
        weft_log(WEFT_LOG_WARNING,
                 "rank %d has not followed the job's exit in time (WEFT_EXIT_TIMEOUT)", rank);
        weft_ending.must_abort = true;
    }
    weft_ending.overdue = true;
}

__attribute__((noreturn)) static void *run_timer(void *unused) {
    (void)unused;
    uint64_t end = weft_clock_ns() + weft_exit_limit_ns(WEFT_LIMIT_DECISION);
    while (weft_ending.status == WEFT_NO_STATUS) {
        if (weft_clock_ns() > end) weft_set_status_once(&weft_ending.status, weft_ending.wish);
        weft_sleep_ns(WEFT_EXIT_POLL_NS);
    }
    uint64_t decided_at = weft_clock_ns();
    sleep_until(decided_at, WEFT_LIMIT_READY);
    give_up_waiting();
    sleep_until(decided_at, WEFT_LIMIT_RELEASE);
    if (!weft_ending.released) weft_ending.must_abort = true;
    weft_ending.released = true;
    sleep_until(decided_at, WEFT_LIMIT_KILL);
    weft_ending_abort();
    _exit(weft_exit_code());
}

void weft_ending_start_thread(void *(*run)(void *)) {
    pthread_t thread;
    int error = weft_thread_create(&thread, run, NULL);
    if (!error) {
        pthread_detach(thread);
        return;
    }
    weft_fail_errno(error, "cannot start a thread to end the job in order");
    weft_report("fatal: %s", weft_error_detail());
    weft_set_status_once(&weft_ending.status, weft_ending.wish);
    _exit(weft_exit_code());
}

/* A thread that reaches the end of main meanwhile must not leave with a status of its own. */
static void hold_exiting_thread(void) {
    if (weft_ending.phase == WEFT_EXIT_ENDING && !weft_exit_is_leaving()) weft_stop_for_good();
}

bool weft_ending_begin(void) {
    enum weft_exit_phase phase = WEFT_EXIT_OPEN;
    if (!atomic_compare_exchange_strong(&weft_ending.phase, &phase, WEFT_EXIT_ENDING))
        return phase == WEFT_EXIT_ENDING;
    weft_mute_fatal();
    atexit(hold_exiting_thread);
    weft_ending_start_thread(run_timer);
    weft_ending_start_thread(run_protocol_thread);
    return true;
}

static void send_message(int peer, struct weft_exit_message message) {
    weft_record_send(weft_endpoint_to(weft_ending.worker, peer), KIND_EXIT, &message,
                     sizeof message);
}

static enum weft_verdict receive_message(struct weft_endpoint *source, const void *data,
                                         size_t size) {
    if (!weft_exit_receive(&weft_ending.protocol, source->peer, data, size)) return WEFT_MALFORMED;
    publish();
    weft_ending_begin();
    weft_ending_start_exit_thread();
    return WEFT_HANDLED;
}

bool weft_exit_follow(int status) {
    if (weft_ending.phase != WEFT_EXIT_OPEN) return false;
    weft_set_status_once(&weft_ending.wish, status);
    publish();
    weft_ending_begin();
    weft_ending_start_exit_thread();
    return true;
}

weft_status weft_exit_start(struct weft_worker *worker) {
    weft_ending.worker = worker;
    weft_ending.program_stopper =
        (struct weft_task){.run = stop_program_thread, .calls_program = true};
    weft_ending.protocol =
        (struct weft_exit_protocol){.rank = weft_boot.rank,
                                    .size = weft_boot.size,
                                    .send = send_message,
                                    .is_ready = calloc((size_t)weft_boot.size, sizeof(bool))};
    if (!weft_ending.protocol.is_ready)
        return weft_fail(WEFT_ERR_NO_MEMORY, "no memory for a table of %d ranks", weft_boot.size);
    weft_record_register(worker, KIND_EXIT,
                         (struct weft_record_kind){WEFT_LANE_CONTROL, true, receive_message});
    weft_ending.origin = weft_boot.rank;
    weft_ending.phase = WEFT_EXIT_OPEN;
    return WEFT_OK;
}

void weft_exit_stop(void) {
    enum weft_exit_phase phase = WEFT_EXIT_OPEN;
    if (!atomic_compare_exchange_strong(&weft_ending.phase, &phase, WEFT_EXIT_CLOSED) &&
        phase == WEFT_EXIT_ENDING)
        stop_program_thread(NULL);
    free(weft_ending.protocol.is_ready);
    weft_ending.protocol = (struct weft_exit_protocol){0};
}
