/* Steps of start-up that succeed on all ranks or on none. */
#ifndef WEFT_FABRIC_CONSENSUS_H
#define WEFT_FABRIC_CONSENSUS_H

#include "fabric/fabric.h"

/* Gathers `bytes` from every rank into `all`. If any rank brings a failure as its `status`, all
 * return the first such rank's status and detail. */
weft_status weft_fabric_gather(const struct weft_fabric_config *config, weft_status status,
                               const void *mine, void *all, size_t bytes);

#endif
