#include "fabric/sockets.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_same(const union weft_socket_address *a, const union weft_socket_address *b) {
    struct weft_ip ip_a = weft_ip_from_socket(&a->any);
    struct weft_ip ip_b = weft_ip_from_socket(&b->any);
    /* The port is in the same place for both IP versions. */
    return weft_ip_compare(&ip_a, &ip_b) == 0 && a->v4.sin_port == b->v4.sin_port;
}

static bool is_bound_to(int fd, const union weft_socket_address *address) {
    int type = 0;
    socklen_t size = sizeof type;
    union weft_socket_address own = {0};
    socklen_t length = sizeof own;
    return getsockname(fd, &own.any, &length) == 0 && is_same(&own, address) &&
           getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &size) == 0 && type == SOCK_STREAM;
}

static bool listens_at(int fd, const union weft_socket_address *address) {
    int listens = 0;
    socklen_t size = sizeof listens;
    return getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &listens, &size) == 0 && listens &&
           is_bound_to(fd, address);
}

static bool is_connected_to(int fd, const union weft_socket_address *address) {
    union weft_socket_address peer = {0};
    socklen_t length = sizeof peer;
    return getpeername(fd, &peer.any, &length) == 0 && is_same(&peer, address);
}

static int find(bool (*matches)(int fd, const union weft_socket_address *address),
                const union weft_socket_address *address) {
    DIR *descriptors = opendir("/proc/self/fd");
    if (!descriptors) return -1;
    int found = -1;
    for (const struct dirent *entry; found < 0 && (entry = readdir(descriptors));) {
        char *end;
        int fd = (int)strtol(entry->d_name, &end, 10);
        if (!*end && matches(fd, address)) found = fd;
    }
    closedir(descriptors);
    return found;
}

int weft_socket_listening_at(const union weft_socket_address *address) {
    return find(listens_at, address);
}

int weft_socket_connected_to(const union weft_socket_address *address) {
    return find(is_connected_to, address);
}

/* It matches none, so that `find` goes through them all. */
static bool shut_down_if_bound_to(int fd, const union weft_socket_address *address) {
    if (is_bound_to(fd, address)) shutdown(fd, SHUT_RDWR);
    return false;
}

void weft_sockets_shut_down(const union weft_socket_address *address) {
    find(shut_down_if_bound_to, address);
}

static bool set_algorithm(int fd, const char *name) {
    return setsockopt(fd, IPPROTO_TCP, TCP_CONGESTION, name, (socklen_t)strlen(name)) == 0;
}

bool weft_socket_unpace(int fd) {
    char name[32] = "";
    socklen_t length = sizeof name - 1;
    if (fd < 0 || getsockopt(fd, IPPROTO_TCP, TCP_CONGESTION, name, &length) != 0 ||
        strncmp(name, "bbr", 3) != 0)
        return false;
    /* The system may allow an ordinary user only the second. */
    return set_algorithm(fd, "cubic") || set_algorithm(fd, "reno");
}

int weft_socket_accept_error(int listener) {
    struct pollfd waiting = {.fd = listener, .events = POLLIN};
    if (poll(&waiting, 1, 0) != 1) return 0;
    int spare = fcntl(listener, F_DUPFD_CLOEXEC, 0);
    if (spare < 0) return errno;
    close(spare);
    return 0;
}
