#include "bench/connect.h"

#include "base/settings.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_ADDRESSES = 32, CONNECT_MS = 5000 };

struct host {
    char name[256];
    uint32_t count;
    struct {
        in_addr_t address, mask;
    } interfaces[MAX_ADDRESSES];
};

/* Whether WEFT_INTERFACE, which is a name or a subnet, allows this interface. */
static bool is_allowed(const char *name, in_addr_t address) {
    char subnet[INET_ADDRSTRLEN] = "";
    const char *wanted = weft_settings.interface, *slash = strchr(wanted, '/');
    size_t length = slash ? (size_t)(slash - wanted) : strlen(wanted);
    struct in_addr prefix;
    if (length < sizeof subnet) snprintf(subnet, sizeof subnet, "%.*s", (int)length, wanted);
    if (inet_pton(AF_INET, subnet, &prefix) != 1) return !*wanted || strcmp(wanted, name) == 0;
    unsigned long bits = slash ? strtoul(slash + 1, NULL, 10) : 32;
    return bits == 0 || (bits <= 32 && ntohl(address ^ prefix.s_addr) >> (32 - bits) == 0);
}

static void describe_host(struct host *host) {
    struct ifaddrs *all = NULL;
    gethostname(host->name, sizeof host->name - 1);
    if (getifaddrs(&all) != 0) return;
    for (struct ifaddrs *one = all; one && host->count < MAX_ADDRESSES; one = one->ifa_next) {
        if (!one->ifa_addr || one->ifa_addr->sa_family != AF_INET) continue;
        if (!(one->ifa_flags & IFF_UP) || (one->ifa_flags & IFF_LOOPBACK)) continue;
        in_addr_t address = ((struct sockaddr_in *)one->ifa_addr)->sin_addr.s_addr;
        if (!is_allowed(one->ifa_name, address)) continue;
        host->interfaces[host->count].address = address;
        host->interfaces[host->count++].mask =
            ((struct sockaddr_in *)one->ifa_netmask)->sin_addr.s_addr;
    }
    freeifaddrs(all);
}

/* Prefers an address on one of the origin's subnets, and never takes one that the origin has too,
 * such as that of a container bridge. Returns 0 if none is left. */
static in_addr_t choose_address(const struct host *origin, const struct host *target) {
    if (memcmp(origin, target, sizeof *origin) == 0) return htonl(INADDR_LOOPBACK);
    in_addr_t routed = 0;
    for (uint32_t t = 0; t < target->count; t++) {
        in_addr_t address = target->interfaces[t].address;
        bool is_shared = false, is_near = false;
        for (uint32_t o = 0; o < origin->count; o++) {
            in_addr_t difference = address ^ origin->interfaces[o].address;
            is_shared |= difference == 0;
            is_near |= (difference & origin->interfaces[o].mask) == 0;
        }
        if (!is_shared && is_near) return address;
        if (!is_shared && !routed) routed = address;
    }
    return routed;
}

static int new_socket(void) {
    return socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

/* Listens on a port of WEFT_PORT_RANGE and stores it in `place`, which keeps port 0 on failure. */
static int listen_at(struct sockaddr_in *place) {
    int listener = new_socket(), on = 1;
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    struct weft_port_range range = weft_settings.port_range;
    for (unsigned port = range.low; port <= (range.low ? range.high : 0U); port++) {
        struct sockaddr_in attempt = *place;
        socklen_t length = sizeof attempt;
        attempt.sin_port = htons((uint16_t)port);
        if (bind(listener, (struct sockaddr *)&attempt, length) != 0) continue;
        if (listen(listener, 1) == 0) getsockname(listener, (struct sockaddr *)place, &length);
        break;
    }
    return listener;
}

static bool is_ready(int descriptor, short event) {
    struct pollfd wait = {descriptor, event, 0};
    return poll(&wait, 1, CONNECT_MS) == 1 && wait.revents == event;
}

static int connect_to(const struct sockaddr_in *place) {
    int connection = new_socket();
    (void)connect(connection, (const struct sockaddr *)place, sizeof *place);
    if (is_ready(connection, POLLOUT)) return connection;
    close(connection);
    return -1;
}

int connect_pair(weft_team *pair) {
    struct host mine = {0}, hosts[2];
    describe_host(&mine);
    must(weft_allgather(pair, &mine, hosts, sizeof mine));
    struct sockaddr_in place = {.sin_family = AF_INET,
                                .sin_addr = {choose_address(&hosts[ORIGIN], &hosts[TARGET])}};
    if (!place.sin_addr.s_addr) return -1;

    bool is_target = weft_team_rank(pair) == TARGET;
    int listener = is_target ? listen_at(&place) : -1, connection = -1, lowest, on = 1;
    must(weft_broadcast(pair, TARGET, &place, sizeof place));
    must(weft_barrier(pair));
    if (place.sin_port && !is_target) connection = connect_to(&place);
    if (place.sin_port && is_target && is_ready(listener, POLLIN))
        connection = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (listener >= 0) close(listener);

    must(weft_allreduce(pair, &connection, &lowest, 1, WEFT_INT32, WEFT_MIN));
    if (lowest < 0 && connection >= 0) close(connection);
    if (lowest < 0) return -1;
    setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    return connection;
}
