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

enum { WEFT_HANDOVER_CALLERS = 16 };

/* A thread that answers requests. It waits for all its callers at once, so a stopped one delays
 * nobody. */
struct weft_handover_server {
    /* Set before the start. The descriptor for a name, or -1; called with `lock` held. */
    int (*find)(void *context, uint64_t name);
    void *context;
    pthread_mutex_t *lock; /* also held whenever the thread opens or closes a descriptor */

    struct weft_handover_address address;
    int listener;
    int spare; /* given up to accept a caller when descriptors have run out */
    int callers[WEFT_HANDOVER_CALLERS]; /* connections that have not asked yet, oldest first */
    size_t caller_count;
    atomic_bool stopping;
    pthread_t thread;
};

weft_status weft_handover_start(struct weft_handover_server *server);

/* The same at the address that the server has been given. Returns 0 or an errno value. */
int weft_handover_start_at(struct weft_handover_server *server);

void weft_handover_stop(struct weft_handover_server *server);

/* Closes the sockets where the thread does not run, as in a forked child. */
void weft_handover_close_sockets(struct weft_handover_server *server);

/* Waits for the server's answer. Returns 0 or an errno value: ECONNREFUSED if nobody is there,
 * EACCES for another user or a wrong secret, ENOENT for an unknown name. */
int weft_handover_fetch(const struct weft_handover_address *address, uint64_t name,
                        int *descriptor);

/* Finds the server's process id in this process's pid namespace, which is 0 if it is hidden. The
 * kernel answers, so the server need not run. Returns 0 or an errno value. */
int weft_handover_identify(const struct weft_handover_address *address, pid_t *pid);

socklen_t weft_handover_socket_name(const struct weft_handover_address *address,
                                    struct sockaddr_un *name);

#endif
