#include "spmd/layers.h"

#include "am/am.h"
#include "request/request.h"
#include "rma/rma.h"
#include "team/team.h"

weft_status weft_layers_start(struct weft_worker *worker) {
    weft_requests_start(worker);
    weft_am_start(worker);
    weft_rma_start(worker);
    return weft_teams_start(worker);
}

void weft_layers_stop(struct weft_worker *worker) {
    /* Callbacks come first, since they may call the other layers. */
    weft_requests_run_last_callbacks(worker);
    weft_rma_stop(worker);
    weft_teams_stop(worker);
    weft_am_stop(worker);
    weft_requests_stop(worker);
}
