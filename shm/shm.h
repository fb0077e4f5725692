/* Opening the shared-memory transport. */
#ifndef WEFT_SHM_SHM_H
#define WEFT_SHM_SHM_H

#include "transport/transport.h"

/* What a rank publishes so that others on its host can reach it. */
struct weft_shm_address {
    uint8_t bytes[32];
};

/* Starts handing out this rank's segments. `numa_node` is -1 if unknown. */
weft_status weft_shm_open(int rank, int size, int numa_node, struct weft_transport **transport,
                          struct weft_shm_address *address);

/* Names the `count` ranks of this node, this one included, in rising order. Maps their queues,
 * for which the first of them must be running. The transport can be used once this has returned,
 * but a queue's pages lie on the right NUMA node only if its own rank has got here too. */
weft_status weft_shm_connect(struct weft_transport *transport, const int *ranks,
                             const struct weft_shm_address *addresses, int count);

#endif
