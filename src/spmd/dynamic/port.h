/* Ports: TCP sockets on which the leaders of two teams find each other. With the worker's lock
 * held. Deadlines are by weft_clock_ns, or WEFT_FOREVER.
 *
 * A client says its secret. When the server accepts, it answers with its own. The client confirms
 * with one byte, since it may have given up in the meantime. */
#ifndef WEFT_SPMD_DYNAMIC_PORT_H
#define WEFT_SPMD_DYNAMIC_PORT_H

#include "spmd/dynamic/port_name.h"
#include "spmd/dynamic/socket.h"

/* port_server.c. With `is_local`, only this machine needs to reach the port. */
weft_status weft_port_listen(bool is_local, char name[WEFT_PORT_NAME_SIZE]);
weft_status weft_port_stop_listening(const char *name);
weft_status weft_port_admit(struct weft_worker *worker, const char *name, uint64_t deadline,
                            int *socket);

/* port_client.c. The first joins the port's queue, and the second waits for its turn. Each leaves
 * -1 in `socket` if it fails. */
weft_status weft_port_dial(struct weft_worker *worker, const struct weft_port_name *name,
                           uint64_t deadline, int *socket);
weft_status weft_port_await_turn(struct weft_worker *worker, const struct weft_port_name *name,
                                 uint64_t deadline, int *socket);

uint64_t weft_own_network_stack(void);

/* The leaders take turns with small messages. */
void weft_socket_send_at_once(int socket);

/* Takes as long wherever they differ. */
bool weft_secrets_match(const uint8_t *one, const uint8_t *other);

#endif
