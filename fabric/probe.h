/* Asking a peer's kernel whether its TCP port can be reached. The peer itself may be stopped. */
#ifndef WEFT_FABRIC_PROBE_H
#define WEFT_FABRIC_PROBE_H

#include "fabric/address.h"

struct weft_probe {
    bool started;
    bool has_hung_up;
    bool peer_runs; /* its process has hung up in turn */
    int socket;     /* -1 once `error` is known */
    int error;
};

void weft_probe_start(struct weft_probe *probe, const struct weft_ip *from,
                      const union weft_socket_address *to);

/* Hangs up once the probe is through. A later call sets `peer_runs`, unless the peer stands still.
 * Does nothing for a probe that has not been started. */
void weft_probe_advance(struct weft_probe *probe);

/* Waits up to `wait_ms` and ends the probe. Returns 0 if it got through, or an errno. */
int weft_probe_finish(struct weft_probe *probe, int wait_ms);

#endif
