#include "fabric/pacing.h"

#include <dirent.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>

static bool is_same(const union weft_socket_address *a, const union weft_socket_address *b) {
    struct weft_ip ip_a = weft_ip_from_socket(&a->any);
    struct weft_ip ip_b = weft_ip_from_socket(&b->any);
    /* The port is in the same place for both IP versions. */
    return weft_ip_compare(&ip_a, &ip_b) == 0 && a->v4.sin_port == b->v4.sin_port;
}

static bool is_bound_to(int fd, const union weft_socket_address *address) {
    union weft_socket_address own = {0};
    socklen_t length = sizeof own;
    return getsockname(fd, &own.any, &length) == 0 && is_same(&own, address);
}

static bool is_connected_to(int fd, const union weft_socket_address *address) {
    union weft_socket_address peer = {0};
    socklen_t length = sizeof peer;
    return getpeername(fd, &peer.any, &length) == 0 && is_same(&peer, address);
}

static bool set_algorithm(int fd, const char *name) {
    return setsockopt(fd, IPPROTO_TCP, TCP_CONGESTION, name, (socklen_t)strlen(name)) == 0;
}

static bool unpace(int fd) {
    char name[32] = "";
    socklen_t length = sizeof name - 1;
    if (getsockopt(fd, IPPROTO_TCP, TCP_CONGESTION, name, &length) != 0 ||
        strncmp(name, "bbr", 3) != 0)
        return false;
    /* The system may allow an ordinary user only the second. */
    return set_algorithm(fd, "cubic") || set_algorithm(fd, "reno");
}

static bool unpace_matching(bool (*matches)(int fd, const union weft_socket_address *address),
                            const union weft_socket_address *address) {
    DIR *descriptors = opendir("/proc/self/fd");
    if (!descriptors) return false;
    bool changed = false;
    for (const struct dirent *entry; (entry = readdir(descriptors));) {
        char *end;
        int fd = (int)strtol(entry->d_name, &end, 10);
        if (!*end && matches(fd, address)) changed |= unpace(fd);
    }
    closedir(descriptors);
    return changed;
}

bool weft_unpace_listener(const union weft_socket_address *own) {
    return unpace_matching(is_bound_to, own);
}

void weft_unpace_connection(const union weft_socket_address *peer) {
    unpace_matching(is_connected_to, peer);
}
