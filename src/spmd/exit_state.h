/* What the threads of a job exit share on one rank.
 *
 * The exit thread runs the program's callback and exit function; it is the caller of weft_exit, or
 * else a new thread. The protocol thread talks to the other ranks. Either may get stuck, so a third
 * thread keeps the time limits. The program's other threads stop for good at their next wait. */
#ifndef WEFT_SPMD_EXIT_STATE_H
#define WEFT_SPMD_EXIT_STATE_H

#include "base/settings.h"
#include "dispatch/task.h"
#include "spmd/exit_protocol.h"

#include <stdatomic.h>

#define WEFT_NO_STATUS INT64_MAX

enum { WEFT_EXIT_POLL_NS = 500000 };

/* The time limits, in sixteenths of WEFT_EXIT_TIMEOUT. */
enum weft_exit_limit {
    WEFT_LIMIT_DECISION = 4,     /* for rank 0 to answer; the others count from the decision */
    WEFT_LIMIT_READY = 11,       /* for all ranks to run their callbacks */
    WEFT_LIMIT_RELEASE = 12,     /* for the protocol thread to release this rank */
    WEFT_LIMIT_BEFORE_ABORT = 2, /* then, for released ranks to leave by themselves */
    WEFT_LIMIT_KILL = 16
};

enum weft_exit_phase { WEFT_EXIT_CLOSED, WEFT_EXIT_OPEN, WEFT_EXIT_ENDING };

/* One for each process. All atomic accesses are sequentially consistent. */
struct weft_ending {
    _Atomic enum weft_exit_phase phase;
    _Atomic int64_t wish;   /* the first status that this rank asked for */
    _Atomic int64_t status; /* the job's */
    atomic_int origin;      /* the rank that asked for it */
    atomic_bool ready;      /* the callback has run and the streams are flushed */
    atomic_bool overdue;    /* WEFT_LIMIT_READY has passed */
    atomic_bool released;
    atomic_bool must_abort; /* some rank may not leave by itself */
    atomic_bool has_exit_thread;
    atomic_int straggler; /* from the protocol thread to the timer: whom a decider waits for */

    /* What the program has set */
    pthread_mutex_t callback_lock;
    void (*callback)(int status, void *context);
    void *callback_context;
    void (*_Atomic exit_function)(int status);

    /* Guarded by the worker's lock */
    struct weft_worker *worker;
    struct weft_exit_protocol protocol;
    struct weft_task program_stopper;
    uint64_t released_at;
};

extern struct weft_ending weft_ending __attribute__((visibility("hidden")));

static inline uint64_t weft_exit_limit_ns(enum weft_exit_limit limit) {
    return weft_settings.exit_timeout / WEFT_LIMIT_KILL * limit;
}

static inline void weft_set_status_once(_Atomic int64_t *status, int64_t value) {
    int64_t unset = WEFT_NO_STATUS;
    atomic_compare_exchange_strong(status, &unset, value);
}

/* The job's status in the eight bits of a process's, in which 256 must not become success. */
static inline int weft_exit_code(void) {
    int64_t status = weft_ending.status;
    return status != 0 && (status & 0xff) == 0 ? 1 : (int)(status & 0xff);
}

/* exit_threads.c: starts the protocol thread and the timer, once. False if Weft is not running. */
bool weft_ending_begin(void);
void weft_ending_start_thread(void *(*run)(void *));

/* exit.c */
void weft_ending_start_exit_thread(void);
/* Has the launcher kill the ranks that stay, and return the job's status. */
void weft_ending_abort(void);
__attribute__((noreturn)) void weft_stop_for_good(void);

#endif
