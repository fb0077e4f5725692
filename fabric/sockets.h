/* The TCP providers' sockets. libfabric does not give them out, so they are found by address. */
#ifndef WEFT_FABRIC_SOCKETS_H
#define WEFT_FABRIC_SOCKETS_H

#include "fabric/address.h"

/* This process's listener at an address, and its connection to one. Each is -1 if there is none. */
int weft_socket_listening_at(const union weft_socket_address *address);
int weft_socket_connected_to(const union weft_socket_address *address);

/* Shuts down the listener at an address and the connections that it has accepted. Their descriptors
 * stay open, for the provider to close. */
void weft_sockets_shut_down(const union weft_socket_address *address);

/* Takes a socket, and those that it will accept, off BBR, and returns whether it was on it. BBR
 * paces packets for long paths, which inside a cluster halves the rate of large transfers. */
bool weft_socket_unpace(int fd);

/* EMFILE if a connection waits that there is no descriptor for, otherwise 0. The
 * providers go on trying to accept it, and tell nobody. */
int weft_socket_accept_error(int listener);

#endif
