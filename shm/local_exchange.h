/* How the ranks of a node find each other and share data during start-up. The first to take a local
 * socket's name hands the others a file of shared memory, and whoever gets it is on that node. */
#ifndef WEFT_SHM_LOCAL_EXCHANGE_H
#define WEFT_SHM_LOCAL_EXCHANGE_H

#include "shm/handover.h"

enum { WEFT_LOCAL_SLOT = 2048 };

struct weft_local_exchange {
    int count;  /* of the node's ranks, once the exchange is open */
    int index;  /* this rank's place among them */
    int *ranks; /* rising */

    int file; /* -1 for a rank that is on its own */
    struct weft_local_header *header;
    size_t mapped_bytes;
    size_t published_end;
    int *seats; /* by index: the order in which the ranks came, which is that of their slots */
    int seat;
    unsigned round;
    bool is_serving;
    pthread_mutex_t lock;
    struct weft_handover_server server;
};

/* Joins the ranks that give the same address and can be reached. After a failure, and without an
 * address, the rank is on its own and can go on. */
weft_status weft_local_join(struct weft_local_exchange *exchange,
                            const struct weft_handover_address *address);

/* Collective over the node, once all ranks of the job have returned from weft_local_join. */
weft_status weft_local_open(struct weft_local_exchange *exchange, int rank);

/* Collective: gives up to WEFT_LOCAL_SLOT bytes. Until this rank's next call, weft_local_slot then
 * has what each rank gave. */
weft_status weft_local_gather(struct weft_local_exchange *exchange, const void *data, size_t bytes);
const void *weft_local_slot(const struct weft_local_exchange *exchange, int index);

/* Only for the node's first rank: stores data of any size, which all ranks can then map. A mapping
 * is read-only, outlasts the exchange, and is ended by munmap. */
weft_status weft_local_publish(struct weft_local_exchange *exchange, const void *data, size_t bytes,
                               size_t *offset);
weft_status weft_local_map(const struct weft_local_exchange *exchange, size_t offset, size_t bytes,
                           void **mapping);

/* For a rank that cannot go on: those that wait for it fail with this status and this thread's
 * detail. */
void weft_local_abandon(struct weft_local_exchange *exchange, weft_status status);

/* Does nothing to a zeroed or closed exchange. */
void weft_local_close(struct weft_local_exchange *exchange);

#endif
