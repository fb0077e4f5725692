/* Active messages, as the layers above see them. With the worker's lock held, unless noted. */
#ifndef WEFT_AM_AM_H
#define WEFT_AM_AM_H

#include "dispatch/worker.h"

void weft_am_start(struct weft_worker *worker);
void weft_am_stop(struct weft_worker *worker);

bool weft_am_has_handlers(const struct weft_worker *worker);

/* Says that no more handlers will be registered, so a message for an unknown one is an error. */
void weft_am_close(struct weft_worker *worker);

/* Messages of all kinds so far. Finalize repeats its drain until the job's total stands still. */
uint64_t weft_am_sent(const struct weft_worker *worker);

/* This rank's share of the messages that a call of weft_am_quiesce waits for. The two counts only
 * grow, and include those of some earlier calls. */
struct weft_am_tally {
    uint64_t sent;
    uint64_t run;
    size_t backlog;     /* bytes of forwarded requests that have found no room */
    int blocked_source; /* of a message whose handler is not registered here, or -1 */
    unsigned blocked_handler;
};

/* Brackets such a call. The first is false if one is under way. Otherwise it gives the place where
 * the job's sum of `run` is kept from call to call. */
bool weft_am_begin_quiescing(struct weft_worker *worker, uint64_t **run_in_job);
void weft_am_end_quiescing(struct weft_worker *worker, bool succeeded);
struct weft_am_tally weft_am_take_tally(const struct weft_worker *worker);

/* With or without the lock: whether this thread is in a handler. */
bool weft_am_is_in_handler(const struct weft_worker *worker);

/* Jumps out of that handler. One that ends the job never returns, but the poll around it has to. */
__attribute__((noreturn)) void weft_am_abandon_handler(struct weft_worker *worker);

#endif
