/* The layers between dispatch and job control, started and stopped in their order. With the
 * worker's lock held. */
#ifndef WEFT_SPMD_LAYERS_H
#define WEFT_SPMD_LAYERS_H

#include "dispatch/worker.h"

/* Sends nothing, and must be undone by the second even if it fails. Once every rank has started,
 * weft_teams_connect completes the work. */
weft_status weft_layers_start(struct weft_worker *worker);
void weft_layers_stop(struct weft_worker *worker);

#endif
