/* Starting and stopping one-sided communication. With the worker's lock held. */
#ifndef WEFT_RMA_RMA_H
#define WEFT_RMA_RMA_H

#include "dispatch/worker.h"

void weft_rma_start(struct weft_worker *worker);

/* Completes what this rank has issued and gives up its locks, so that no peer waits for them.
 * Returns the errors of those operations, after which finalizing can go on. */
weft_status weft_rma_drain(struct weft_worker *worker);

/* Frees the windows and memory that the program left. No peer may use them any more. */
void weft_rma_stop(struct weft_worker *worker);

#endif
