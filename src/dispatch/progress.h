/* Making progress and waiting. All with the engine held, unless noted. */
#ifndef WEFT_DISPATCH_PROGRESS_H
#define WEFT_DISPATCH_PROGRESS_H

#include "base/list.h"
#include "weft/common.h"

/* Work that an upper layer wants done from progress. */
struct weft_task {
    struct weft_link link;
    /* Returns whether it got anything done. A task stays until it is removed; while any is
     * there, sleeps are short. */
    bool (*run)(struct weft_task *task);
    /* Runs only on the program's threads, outside any handler, and may leave the engine and enter
     * it again, to call the program. Such a task must not be freed while Weft runs. */
    bool calls_program;
};

/* Each does nothing if it has been done already. A task may remove itself while it runs. */
void weft_task_add(struct weft_task *task);
void weft_task_remove(struct weft_task *task);

/* Runs a task once: at the program's next poll or wait, or else after WEFT_HELPER_DELAY or a few
 * times that. This is how something that waits for company gets sent. */
void weft_task_defer(struct weft_task *task);
void weft_task_cancel(struct weft_task *task);

/* Like weft_poll, but leaves deferred tasks waiting. */
bool weft_poll_incoming(void);

/* Sends what waits, reads frames and runs tasks, once. Returns whether anything happened. */
bool weft_poll(void);

/* A helper's poll: deferred tasks run only once they are overdue. */
bool weft_poll_as_helper(void);

/* Whether something needs polling although no frame may come. */
bool weft_has_timed_work(void);

struct weft_waiter {
    /* Asked with the engine held: first, and after anything that may have changed the answer. */
    bool (*done)(void *context);
    /* Completes "waiting for ...", for the report of a long wait. */
    void (*describe)(void *context, char *text, size_t size);
    void *context;
    /* If not null, the rank whose library must act; its helper is roused if it does not. */
    const int *peer;
};

/* Makes progress until `done`: spins or yields for WEFT_SPIN_TIME, then sleeps. Other threads get
 * the engine meanwhile. A sleeper wakes for any frame, a finished transfer, weft_notify or
 * weft_wake_peer. */
void weft_await(const struct weft_waiter *waiter);

/* Wakes this rank's waiting threads after a change that no frame brought. From any thread, with
 * or without the engine. */
void weft_notify(void);

/* Wakes the waiting threads of a rank on this node after a change in shared memory. The caller
 * has made a full fence since the change. */
void weft_wake_peer(int peer);

/* Has every waiting thread report what it waits for. Safe in a signal handler. */
void weft_request_wait_report(void);

#endif
