#include "base/error.h"
#include "base/settings.h"
#include "fabric/interface.h"
#include "spmd/dynamic/port.h"
#include "spmd/job.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

/* Connections that have not said a secret yet. The oldest makes room for another, so that silent
 * ones cannot keep a client out. */
enum { MOST_CALLERS = 64 };

struct caller {
    int socket;
    size_t received;
    uint8_t secret[WEFT_SECRET_BYTES];
};

struct port {
    struct weft_link link;
    struct weft_port_name name;
    int listeners[WEFT_PORT_ADDRESSES]; /* one for each address of the name */
    struct caller callers[MOST_CALLERS];
    size_t caller_count;
};

/* Returns the socket, or -1 with errno set. */
static int listen_at(struct weft_port_address *address) {
    union weft_socket_address bound;
    socklen_t length = weft_ip_to_socket(&address->ip, address->port, &bound);
    int fd = socket(bound.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0) return -1;
    if (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(fd, &bound.any, length) == 0 && listen(fd, SOMAXCONN) == 0 &&
        getsockname(fd, &bound.any, &length) == 0) {
        address->port = ntohs(address->ip.version == 4 ? bound.v4.sin_port : bound.v6.sin6_port);
        return fd;
    }
    int error = errno;
    close(fd);
    errno = error;
    return -1;
}

/* Returns 0 or an errno. An address for which the name has no room is left out. */
static int add_address(struct port *port, const struct weft_ip *ip) {
    struct weft_port_name *name = &port->name;
    if (name->count == WEFT_PORT_ADDRESSES) return 0;
    struct weft_port_range range = weft_settings.port_range;
    int fd = -1;
    errno = EADDRINUSE;
    /* From the top of the range, since the ranks' own ports start at its bottom. */
    for (int number = range.high; fd < 0 && errno == EADDRINUSE && number >= range.low; number--) {
        name->addresses[name->count] = (struct weft_port_address){*ip, (uint16_t)number};
        fd = listen_at(&name->addresses[name->count]);
    }
    if (fd < 0) return errno;
    port->listeners[name->count++] = fd;
    char text[WEFT_PORT_NAME_SIZE];
    if (!weft_port_name_format(name, text)) close(port->listeners[--name->count]);
    return 0;
}

static bool is_wanted(const struct weft_interface *interface, const char *setting, bool is_local) {
    if (weft_ip_needs_scope(&interface->ip)) return false;
    if (*setting) return weft_interface_matches(interface, setting);
    return !is_local || weft_ip_is_loopback(&interface->ip);
}

static weft_status listen_on_interfaces(struct port *port, bool is_local) {
    struct weft_interface *interfaces;
    size_t count;
    weft_status status = weft_interfaces_list(&interfaces, &count);
    if (status != WEFT_OK) return status;
    /* WEFT_INTERFACE may name an RDMA device, which TCP cannot use. */
    const char *setting = "";
    for (size_t i = 0; i < count; i++)
        if (weft_interface_matches(&interfaces[i], weft_settings.interface))
            setting = weft_settings.interface;
    int error = EADDRNOTAVAIL;
    for (int version = 4; version <= 6; version += 2)
        for (size_t i = 0; i < count; i++)
            if (interfaces[i].ip.version == version && is_wanted(&interfaces[i], setting, is_local))
                error = add_address(port, &interfaces[i].ip);
    free(interfaces);
    if (port->name.count > 0) return WEFT_OK;
    if (error != EADDRINUSE) return weft_fail_errno(error, "cannot open a port");
    return weft_fail(WEFT_ERR_LIMIT, "cannot open a port: none of WEFT_PORT_RANGE is free");
}

weft_status weft_port_listen(bool is_local, char name[WEFT_PORT_NAME_SIZE]) {
    struct port *port = calloc(1, sizeof *port);
    if (!port) return weft_fail(WEFT_ERR_NO_MEMORY, "no memory for a port");
    port->name.network_stack = weft_own_network_stack();
    weft_status status = getrandom(&port->name.secrets, sizeof port->name.secrets, 0) < 0
                             ? weft_fail_errno(errno, "cannot draw a port's secret")
                             : listen_on_interfaces(port, is_local);
    if (status != WEFT_OK) {
        free(port);
        return status;
    }
    weft_port_name_format(&port->name, name);
    weft_list_append(&weft_runtime.dynamic.ports, &port->link);
    return WEFT_OK;
}

static weft_status find_port(const char *text, struct port **port) {
    struct weft_port_name name;
    weft_status status = weft_port_name_parse(text, &name);
    if (status != WEFT_OK) return status;
    for (struct weft_link *link = weft_runtime.dynamic.ports.first; link; link = link->next) {
        *port = WEFT_CONTAINER(link, struct port, link);
        if (weft_secrets_match((*port)->name.secrets.client, name.secrets.client)) return WEFT_OK;
    }
    weft_fail(WEFT_ERR_PORT, "the port has been closed, or is not one of this process");
    return WEFT_ERR_PORT;
}

static void close_port(struct port *port) {
    for (size_t i = 0; i < port->name.count; i++) close(port->listeners[i]);
    for (size_t i = 0; i < port->caller_count; i++) close(port->callers[i].socket);
    weft_list_remove(&weft_runtime.dynamic.ports, &port->link);
    free(port);
}

weft_status weft_port_stop_listening(const char *name) {
    struct port *port;
    weft_status status = find_port(name, &port);
    if (status == WEFT_OK) close_port(port);
    return status;
}

void weft_ports_stop(void) {
    while (weft_runtime.dynamic.ports.first)
        close_port(WEFT_CONTAINER(weft_runtime.dynamic.ports.first, struct port, link));
}

/* Returns the caller's socket. */
static int remove_caller(struct port *port, size_t index) {
    int fd = port->callers[index].socket;
    port->caller_count--;
    memmove(&port->callers[index], &port->callers[index + 1],
            (port->caller_count - index) * sizeof *port->callers);
    return fd;
}

/* Hangs up on strangers. Returns the socket of the first caller that has said the secret, or -1. */
static int hear_callers(struct port *port) {
    for (size_t i = 0; i < port->caller_count;) {
        struct caller *caller = &port->callers[i];
        ssize_t count = recv(caller->socket, caller->secret + caller->received,
                             sizeof caller->secret - caller->received, 0);
        if (count > 0) caller->received += (size_t)count;
        bool is_whole = caller->received == sizeof caller->secret;
        if (is_whole && weft_secrets_match(caller->secret, port->name.secrets.client))
            return remove_caller(port, i);
        if (is_whole || count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) {
            close(remove_caller(port, i));
        } else {
            i++;
        }
    }
    return -1;
}

/* One at a time, so that clients wait in the kernel's queue, where none can be pushed out. */
static weft_status take_callers(struct port *port) {
    for (size_t i = 0; i < port->name.count; i++) {
        int fd = accept4(port->listeners[i], NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (fd < 0 && (errno == EMFILE || errno == ENFILE))
            return weft_fail_errno(errno, "cannot accept a connection to a port");
        if (fd < 0) continue;
        if (port->caller_count == MOST_CALLERS) close(remove_caller(port, 0));
        port->callers[port->caller_count++] = (struct caller){.socket = fd};
    }
    return WEFT_OK;
}

/* Another thread may close the port meanwhile. */
static void wait_for_callers(struct weft_worker *worker, const struct port *port) {
    struct pollfd sockets[WEFT_PORT_ADDRESSES + MOST_CALLERS];
    size_t count = 0;
    for (size_t i = 0; i < port->name.count; i++)
        sockets[count++] = (struct pollfd){.fd = port->listeners[i], .events = POLLIN};
    for (size_t i = 0; i < port->caller_count; i++)
        sockets[count++] = (struct pollfd){.fd = port->callers[i].socket, .events = POLLIN};
    weft_sockets_wait(worker, sockets, count);
}

static bool is_still_there(struct weft_worker *worker, struct weft_port_name name, int fd) {
    char confirmation;
    weft_socket_send_at_once(fd);
    struct weft_trade trade = {fd,
                               name.secrets.server,
                               WEFT_SECRET_BYTES,
                               &confirmation,
                               1,
                               weft_clock_ns() + weft_settings.connect_timeout};
    return weft_socket_trade(worker, trade) == WEFT_OK;
}

weft_status weft_port_admit(struct weft_worker *worker, const char *name, uint64_t deadline,
                            int *socket) {
    for (;;) {
        struct port *port;
        weft_status status = find_port(name, &port);
        if (status != WEFT_OK) return status;
        int fd = hear_callers(port);
        if (fd >= 0 && is_still_there(worker, port->name, fd)) {
            *socket = fd;
            return WEFT_OK;
        }
        if (fd >= 0) {
            close(fd);
            continue;
        }
        if (weft_clock_ns() > deadline)
            return weft_fail(WEFT_ERR_PORT, "nobody has connected to the port in time");
        status = take_callers(port);
        if (status != WEFT_OK) return status;
        wait_for_callers(worker, port);
    }
}
