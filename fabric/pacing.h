/* Keeping BBR off the job's own TCP connections. It paces packets for long paths, which inside a
 * cluster halves the rate of large transfers. libfabric has no option for this, so its sockets are
 * found by their addresses. */
#ifndef WEFT_FABRIC_PACING_H
#define WEFT_FABRIC_PACING_H

#include "fabric/address.h"

/* Acts on the listener at this address, and so on the connections that it will accept. Returns
 * whether it was paced, in which case outgoing connections will be too. */
bool weft_unpace_listener(const union weft_socket_address *own);

/* Acts on this process's connection to that listener, if it has made one. */
void weft_unpace_connection(const union weft_socket_address *peer);

#endif
