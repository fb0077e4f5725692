/* Job exit: the program's calls, and the thread that takes a rank out of the job. */
#include "spmd/exit.h"

#include "am/am.h"
#include "base/clock.h"
#include "boot/boot.h"
#include "boot/debugger.h"
#include "dispatch/dispatch.h"
#include "spmd/exit_state.h"

#include <pthread.h>
#include <stdio_ext.h>
#include <unistd.h>

struct weft_ending weft_ending = {.wish = WEFT_NO_STATUS,
                                  .status = WEFT_NO_STATUS,
                                  .straggler = -1,
                                  .callback_lock = PTHREAD_MUTEX_INITIALIZER};

static _Thread_local enum { STAYING, IN_CALLBACK, IN_EXIT_FUNCTION } stage;

void weft_set_exit_callback(void (*callback)(int status, void *context), void *context) {
    pthread_mutex_lock(&weft_ending.callback_lock);
    weft_ending.callback = callback;
    weft_ending.callback_context = context;
    pthread_mutex_unlock(&weft_ending.callback_lock);
}

void weft_set_exit_function(void (*leave)(int status)) { weft_ending.exit_function = leave; }

bool weft_exit_is_leaving(void) { return stage != STAYING; }

void weft_exit_disown(void) {
    pthread_mutex_init(&weft_ending.callback_lock, NULL);
    weft_ending.callback = NULL;
    weft_ending.phase = WEFT_EXIT_CLOSED;
    weft_ending.wish = WEFT_NO_STATUS;
    weft_ending.status = WEFT_NO_STATUS;
    weft_ending.has_exit_thread = false;
    stage = STAYING;
}

void weft_stop_for_good(void) {
    for (;;) pause();
}

static bool job_is_ending(void) { return weft_ending.phase == WEFT_EXIT_ENDING; }

static void announce(void) {
    const struct weft_launcher *launcher = weft_boot.launcher;
    if (launcher->announce_exit) launcher->announce_exit(weft_exit_code(), weft_ending.origin);
}

void weft_ending_abort(void) {
    const struct weft_launcher *launcher = weft_boot.launcher;
    if (launcher->announce_exit) {
        announce();
    } else if (launcher->abort) {
        launcher->abort(weft_exit_code());
    }
}

static void run_callback(int status) {
    pthread_mutex_lock(&weft_ending.callback_lock);
    void (*callback)(int, void *) = weft_ending.callback;
    void *context = weft_ending.callback_context;
    pthread_mutex_unlock(&weft_ending.callback_lock);
    if (callback) callback(status, context);
}

static void flush_streams(void) {
    /* Flushing all streams locks each, and a thread that waits for input holds this one's lock. */
    __fsetlocking(stdin, FSETLOCKING_BYCALLER);
    fflush(stdout);
    fflush(NULL);
    if (weft_settings.exit_sync) sync();
}

static void wait_for_the_others(void) {
    weft_ending.ready = true;
    while (!weft_ending.released) weft_sleep_ns(WEFT_EXIT_POLL_NS);
    if (weft_boot.launcher->announce_exit) return;
    if (weft_ending.must_abort) {
        weft_sleep_ns(weft_exit_limit_ns(WEFT_LIMIT_BEFORE_ABORT));
        weft_ending_abort();
    } else {
        weft_boot_close();
    }
}

__attribute__((noreturn)) static void leave_after_callback(void) {
    flush_streams();
    if (job_is_ending()) wait_for_the_others();
    stage = IN_EXIT_FUNCTION;
    void (*leave)(int) = weft_ending.exit_function;
    if (leave) leave((int)weft_ending.status);
    _exit(weft_exit_code());
}

__attribute__((noreturn)) static void *run_exit_thread(void *unused) {
    (void)unused;
    /* Another rank may end the job while this one is still finishing weft_init. */
    while (weft_ending.status == WEFT_NO_STATUS || (job_is_ending() && !weft_is_running()))
        weft_sleep_ns(WEFT_EXIT_POLL_NS);
    int status = (int)weft_ending.status;
    if (job_is_ending()) announce();
    stage = IN_CALLBACK;
    weft_calls_refuse_this_thread();
    run_callback(status);
    leave_after_callback();
}

void weft_ending_start_exit_thread(void) {
    if (!atomic_exchange(&weft_ending.has_exit_thread, true))
        weft_ending_start_thread(run_exit_thread);
}

void weft_exit(int status) {
    if (stage == IN_CALLBACK) leave_after_callback();
    if (stage == IN_EXIT_FUNCTION) _exit(weft_exit_code());

    if (status != 0 && !job_is_ending()) weft_hold_for_debugger(WEFT_DEBUG_AT_ERROR);
    weft_set_status_once(&weft_ending.wish, status);
    struct weft_worker *worker = weft_call_worker();
    /* That wait will never go on, and the protocol thread needs its lock. */
    if (weft_worker_is_held(worker) && worker->waits.in_condition) {
        worker->waits.in_condition = false;
        weft_worker_leave(worker);
    }
    bool in_handler = weft_am_is_in_handler(worker);
    bool is_exit_thread = !in_handler && !atomic_exchange(&weft_ending.has_exit_thread, true);
    if (!weft_ending_begin()) weft_set_status_once(&weft_ending.status, weft_ending.wish);
    if (is_exit_thread) run_exit_thread(NULL);
    if (!in_handler) weft_stop_for_good();

    /* The poll that called the handler must finish before the protocol thread can have the worker's
     * lock. */
    weft_ending_start_exit_thread();
    weft_am_abandon_handler(worker);
}

void weft_exit_if_ending(void) {
    if (!job_is_ending()) return;
    weft_ending.released = true;
    if (weft_exit_is_leaving()) weft_exit(0);
    weft_stop_for_good();
}
