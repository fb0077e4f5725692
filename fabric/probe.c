#include "fabric/probe.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

void weft_probe_start(struct weft_probe *probe, const struct weft_ip *from,
                      const union weft_socket_address *to) {
    union weft_socket_address source;
    socklen_t length = weft_ip_to_socket(from, 0, &source);
    int fd = socket(source.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    *probe = (struct weft_probe){.started = true, .socket = fd};
    if (fd >= 0 && bind(fd, &source.any, length) == 0 &&
        (connect(fd, &to->any, length) == 0 || errno == EINPROGRESS))
        return;
    probe->error = errno;
    probe->socket = -1;
    if (fd >= 0) close(fd);
}

void weft_probe_advance(struct weft_probe *probe) {
    struct pollfd state = {.fd = probe->socket, .events = POLLIN | POLLOUT};
    if (!probe->started || poll(&state, 1, 0) != 1) return;
    if (probe->has_hung_up) {
        probe->peer_runs = state.revents & POLLIN;
    } else if (!(state.revents & POLLERR)) {
        probe->has_hung_up = shutdown(probe->socket, SHUT_WR) == 0;
    }
}

int weft_probe_finish(struct weft_probe *probe, int wait_ms) {
    probe->started = false;
    if (probe->socket < 0) return probe->error;

    struct pollfd connected = {.fd = probe->socket, .events = POLLOUT};
    int ready;
    do {
        ready = poll(&connected, 1, wait_ms);
    } while (ready < 0 && errno == EINTR);
    int error = ETIMEDOUT;
    socklen_t size = sizeof error;
    if (ready > 0) getsockopt(probe->socket, SOL_SOCKET, SO_ERROR, &error, &size);
    close(probe->socket);
    return error;
}
