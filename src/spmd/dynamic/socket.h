/* Waiting for sockets while making progress. With the worker's lock held, which is let go of
 * meanwhile. */
#ifndef WEFT_SPMD_DYNAMIC_SOCKET_H
#define WEFT_SPMD_DYNAMIC_SOCKET_H

#include "base/clock.h"
#include "dispatch/worker.h"

#include <poll.h>

/* Polls the worker once, and then waits for these descriptors for a few milliseconds at most. */
void weft_sockets_wait(struct weft_worker *worker, struct pollfd *sockets, size_t count);

struct weft_trade {
    int socket;
    const void *mine;
    size_t my_bytes;
    void *theirs;
    size_t their_bytes;
    uint64_t deadline; /* by weft_clock_ns, or WEFT_FOREVER */
};

/* Sends and receives at once, and reads not a byte more. Fails with WEFT_ERR_PORT. */
weft_status weft_socket_trade(struct weft_worker *worker, struct weft_trade trade);

#endif
