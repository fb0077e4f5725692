/* Passing descriptors between processes of one user, over an abstract local socket. */
#ifndef WEFT_SHM_HANDOVER_H
#define WEFT_SHM_HANDOVER_H

#include "weft/common.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <sys/types.h>
#include <sys/un.h>

/* Both random. Anyone can list socket names, but only the job learns the secret. */
struct weft_handover_address {
    uint64_t socket;
    uint64_t secret;
};

/* Answered by an int, 0 or an errno value, and with 0 a descriptor. */
struct weft_handover_request {
    uint64_t secret;
    uint64_t name;
};

struct weft_handover_server {
    /* Set by the caller. The descriptor for a name, or -1; called with `lock` held. */
    int (*find)(void *context, uint64_t name);
    void *context;
    pthread_mutex_t *lock;

    struct weft_handover_address address;
    int listener;
    int spare; /* given up to accept a caller when descriptors have run out */
    atomic_bool stopping;
    pthread_t thread;
};

weft_status weft_handover_start(struct weft_handover_server *server);
void weft_handover_stop(struct weft_handover_server *server);

/* Returns 0 or an errno value: ECONNREFUSED if nobody is there, EACCES for another user or a wrong
 * secret, ENOENT for an unknown name. `pid` is the server's as seen from here, 0 if hidden. */
int weft_handover_fetch(const struct weft_handover_address *address, uint64_t name, int *descriptor,
                        pid_t *pid);

socklen_t weft_handover_socket_name(const struct weft_handover_address *address,
                                    struct sockaddr_un *name);

#endif
