/* Making progress: one round of sending what waits, reading frames, and running tasks and timers.
 * With the worker's lock held. Nothing that a round runs may wait or start another round; only a
 * callback of the program may, and it runs without the lock. */
#ifndef WEFT_DISPATCH_PROGRESS_H
#define WEFT_DISPATCH_PROGRESS_H

#include "dispatch/worker.h"

/* Each returns whether anything happened. */
bool weft_poll(struct weft_worker *worker);

/* Leaves out the deferred tasks and the program's callbacks. */
bool weft_poll_incoming(struct weft_worker *worker);

/* Runs only the deferred tasks. */
bool weft_poll_deferred(struct weft_worker *worker);

/* For the library's own threads: deferred tasks run only once they are overdue. */
bool weft_poll_in_background(struct weft_worker *worker);

/* Whether something needs polling although no frame may come to say so. */
bool weft_needs_polling(struct weft_worker *worker);

/* Whether a transport still needs this rank to poll for what has been committed. */
bool weft_transports_are_busy(const struct weft_worker *worker);

#endif
