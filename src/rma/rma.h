/* Starting and stopping one-sided communication. With the engine held. */
#ifndef WEFT_RMA_RMA_H
#define WEFT_RMA_RMA_H

void weft_rma_start(void);

/* Completes what this rank has issued and gives up its locks, so that no peer waits for them. */
void weft_rma_drain(void);

/* Frees the windows and memory that the program left. No peer may use them any more. */
void weft_rma_stop(void);

#endif
