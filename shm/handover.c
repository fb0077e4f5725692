#include "shm/handover.h"

#include "base/error.h"
#include "base/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

/* A caller that has connected but not asked is dropped after a while, and then calls again. */
enum {
    PATIENCE_MS = 1000,
    CROWDED_PATIENCE_MS = 10, /* when a newer caller needs its place */
    ATTEMPTS = 8
};

struct answer {
    int error;
    struct iovec part;
    struct msghdr message;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static void prepare_answer(struct answer *answer) {
    memset(answer, 0, sizeof *answer);
    answer->part = (struct iovec){&answer->error, sizeof answer->error};
    answer->message.msg_iov = &answer->part;
    answer->message.msg_iovlen = 1;
    answer->message.msg_control = answer->control;
    answer->message.msg_controllen = sizeof answer->control;
}

socklen_t weft_handover_socket_name(const struct weft_handover_address *address,
                                    struct sockaddr_un *name) {
    *name = (struct sockaddr_un){.sun_family = AF_UNIX};
    int length = snprintf(name->sun_path + 1, sizeof name->sun_path - 1, "weft-%016" PRIx64,
                          address->socket);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
}

static bool is_same_user(int connection, pid_t *pid) {
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return false;
    *pid = peer.pid;
    return peer.uid == geteuid();
}

/* Returns 0, or why the answer could not be sent. */
static int send_answer(int connection, int error, int descriptor) {
    struct answer answer;
    prepare_answer(&answer);
    answer.error = error;
    if (error) {
        answer.message.msg_controllen = 0;
    } else {
        struct cmsghdr *header = CMSG_FIRSTHDR(&answer.message);
        header->cmsg_level = SOL_SOCKET;
        header->cmsg_type = SCM_RIGHTS;
        header->cmsg_len = CMSG_LEN(sizeof descriptor);
        memcpy(CMSG_DATA(header), &descriptor, sizeof descriptor);
    }
    return sendmsg(connection, &answer.message, MSG_NOSIGNAL | MSG_DONTWAIT) < 0 ? errno : 0;
}

/* Returns false if the request has yet to come. */
static bool answer_caller(struct weft_handover_server *server, int connection) {
    struct weft_handover_request request;
    ssize_t size = recv(connection, &request, sizeof request, MSG_DONTWAIT | MSG_TRUNC);
    if (size != sizeof request) return size >= 0 || errno != EAGAIN;
    int error = EACCES;
    if (request.secret == server->address.secret) {
        int descriptor = server->find(server->context, request.name);
        error = descriptor < 0 ? ENOENT : send_answer(connection, 0, descriptor);
    }
    if (error) send_answer(connection, error, -1);
    return true;
}

static void drop_caller(struct weft_handover_server *server, size_t index) {
    int *caller = &server->callers[index];
    close(*caller);
    memmove(caller, caller + 1, (--server->caller_count - index) * sizeof *caller);
}

/* Returns false if there is no place or no descriptor for another caller. */
static bool accept_caller(struct weft_handover_server *server) {
    if (server->caller_count == WEFT_HANDOVER_CALLERS) return false;
    int connection = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC);
    if (connection < 0 && errno == EMFILE && server->spare >= 0) {
        close(server->spare);
        server->spare = -1;
        connection = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC);
    }
    if (connection < 0) return errno == EAGAIN;
    pid_t pid;
    if (is_same_user(connection, &pid)) {
        server->callers[server->caller_count++] = connection;
    } else {
        close(connection);
    }
    return true;
}

/* Waits for requests and, unless the server is crowded, for a new caller, and deals with what has
 * come. Returns whether it is crowded now. */
static bool serve_once(struct weft_handover_server *server, bool is_crowded) {
    /* The wait is in poll, because a waiting accept would use up a descriptor of the program. */
    struct pollfd sockets[1 + WEFT_HANDOVER_CALLERS];
    sockets[0] = (struct pollfd){.fd = is_crowded ? -1 : server->listener, .events = POLLIN};
    for (size_t i = 0; i < server->caller_count; i++)
        sockets[1 + i] = (struct pollfd){.fd = server->callers[i], .events = POLLIN};
    int patience = server->caller_count > 0 ? PATIENCE_MS : -1;
    int ready =
        poll(sockets, 1 + server->caller_count, is_crowded ? CROWDED_PATIENCE_MS : patience);

    pthread_mutex_lock(server->lock);
    if (ready == 0 && server->caller_count > 0) drop_caller(server, 0);
    is_crowded = sockets[0].revents && !accept_caller(server);
    for (size_t i = server->caller_count; i-- > 0;)
        if (answer_caller(server, server->callers[i])) drop_caller(server, i);
    if (server->spare < 0) server->spare = fcntl(server->listener, F_DUPFD_CLOEXEC, 0);
    pthread_mutex_unlock(server->lock);
    return is_crowded;
}

static void *serve(void *argument) {
    struct weft_handover_server *server = argument;
    pthread_setname_np(pthread_self(), "weft-segments");
    for (bool is_crowded = false; !server->stopping;) is_crowded = serve_once(server, is_crowded);
    return NULL;
}

static int listen_and_serve(struct weft_handover_server *server) {
    struct sockaddr_un name;
    socklen_t length = weft_handover_socket_name(&server->address, &name);
    if (bind(server->listener, (struct sockaddr *)&name, length) != 0 ||
        listen(server->listener, SOMAXCONN) != 0)
        return errno;
    server->spare = fcntl(server->listener, F_DUPFD_CLOEXEC, 0);
    if (server->spare < 0) return errno;
    int error = weft_thread_create(&server->thread, serve, server);
    if (error) close(server->spare);
    return error;
}

int weft_handover_start_at(struct weft_handover_server *server) {
    server->stopping = false;
    server->listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    int error = server->listener < 0 ? errno : listen_and_serve(server);
    if (error && server->listener >= 0) close(server->listener);
    return error;
}

weft_status weft_handover_start(struct weft_handover_server *server) {
    if (getrandom(&server->address, sizeof server->address, 0) != sizeof server->address)
        return weft_fail_errno(errno, "cannot get random bytes");
    int error = weft_handover_start_at(server);
    return error ? weft_fail_errno(error, "cannot offer shared memory on a local socket") : WEFT_OK;
}

void weft_handover_stop(struct weft_handover_server *server) {
    server->stopping = true;
    shutdown(server->listener, SHUT_RDWR);
    pthread_join(server->thread, NULL);
    weft_handover_close_sockets(server);
}

void weft_handover_close_sockets(struct weft_handover_server *server) {
    while (server->caller_count > 0) drop_caller(server, 0);
    if (server->spare >= 0) close(server->spare);
    close(server->listener);
}

static int receive_answer(int connection, int *descriptor) {
    struct answer answer;
    prepare_answer(&answer);
    ssize_t size;
    do {
        size = recvmsg(connection, &answer.message, MSG_CMSG_CLOEXEC);
    } while (size < 0 && errno == EINTR);
    if (size <= 0) return size < 0 ? errno : ECONNRESET;
    if (answer.error) return answer.error;
    /* The kernel drops a descriptor for which the receiver has no room. */
    if (answer.message.msg_flags & MSG_CTRUNC) return EMFILE;
    struct cmsghdr *header = CMSG_FIRSTHDR(&answer.message);
    if (!header || header->cmsg_type != SCM_RIGHTS) return EPROTO;
    memcpy(descriptor, CMSG_DATA(header), sizeof *descriptor);
    return 0;
}

static int call(int connection, const struct weft_handover_address *address, pid_t *pid) {
    struct sockaddr_un name;
    socklen_t length = weft_handover_socket_name(address, &name);
    while (connect(connection, (struct sockaddr *)&name, length) != 0)
        if (errno != EINTR) return errno;
    return is_same_user(connection, pid) ? 0 : EACCES;
}

static int ask(int connection, const struct weft_handover_address *address, uint64_t name,
               int *descriptor) {
    pid_t pid;
    int error = call(connection, address, &pid);
    if (error) return error;
    struct weft_handover_request request = {.secret = address->secret, .name = name};
    if (send(connection, &request, sizeof request, MSG_NOSIGNAL) < 0) return errno;
    return receive_answer(connection, descriptor);
}

int weft_handover_fetch(const struct weft_handover_address *address, uint64_t name,
                        int *descriptor) {
    int error = ECONNRESET;
    for (int i = 0; i < ATTEMPTS && (error == ECONNRESET || error == EPIPE); i++) {
        int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
        if (connection < 0) return errno;
        error = ask(connection, address, name, descriptor);
        close(connection);
    }
    return error;
}

int weft_handover_identify(const struct weft_handover_address *address, pid_t *pid) {
    int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (connection < 0) return errno;
    int error = call(connection, address, pid);
    close(connection);
    return error;
}
