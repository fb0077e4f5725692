/* Active messages, as start-up and shutdown see them. With the worker's lock held, unless noted. */
#ifndef WEFT_AM_AM_H
#define WEFT_AM_AM_H

#include "dispatch/worker.h"

void weft_am_start(struct weft_worker *worker);
void weft_am_stop(struct weft_worker *worker);

/* Says that no more handlers will be registered, so a message for an unknown one is an error. */
void weft_am_close(struct weft_worker *worker);

/* Requests and replies so far. Finalize repeats its drain until the job's total stands still. */
uint64_t weft_am_sent(const struct weft_worker *worker);

/* With or without the lock: whether this thread is in a handler. */
bool weft_am_is_in_handler(const struct weft_worker *worker);

/* Jumps out of that handler. One that ends the job never returns, but the poll around it has to. */
__attribute__((noreturn)) void weft_am_abandon_handler(struct weft_worker *worker);

#endif
