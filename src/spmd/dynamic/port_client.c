#include "base/bytes.h"
#include "base/error.h"
#include "base/settings.h"
#include "boot/card.h"
#include "fabric/interface.h"
#include "spmd/dynamic/port.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <string.h>
#include <unistd.h>

uint64_t weft_own_network_stack(void) {
    char host[WEFT_HOST_SIZE] = "";
    gethostname(host, sizeof host - 1);
    return weft_network_stack_id(host);
}

void weft_socket_send_at_once(int socket) {
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
}

bool weft_secrets_match(const uint8_t *one, const uint8_t *other) {
    unsigned difference = 0;
    for (size_t i = 0; i < WEFT_SECRET_BYTES; i++) difference |= one[i] ^ other[i];
    return difference == 0;
}

static void hang_up(int *socket) {
    if (*socket >= 0) close(*socket);
    *socket = -1;
}

/* Returns 0 or an errno. */
static int connect_to(struct weft_worker *worker, const union weft_socket_address *address,
                      socklen_t length, uint64_t deadline, int *fd) {
    *fd = socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (*fd < 0 || (connect(*fd, &address->any, length) != 0 && errno != EINPROGRESS)) return errno;
    struct pollfd state = {.fd = *fd, .events = POLLOUT};
    while (!state.revents && weft_clock_ns() <= deadline) weft_sockets_wait(worker, &state, 1);
    int error = ETIMEDOUT;
    if (state.revents) getsockopt(*fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error});
    return error;
}

/* On the server's machine, its first loopback address if it has one. Otherwise all the others. */
static struct weft_port_name addresses_to_try(const struct weft_port_name *name) {
    struct weft_port_name tried = {0};
    bool is_here = name->network_stack == weft_own_network_stack();
    for (size_t i = 0; i < name->count; i++) {
        if (!weft_ip_is_loopback(&name->addresses[i].ip)) {
            tried.addresses[tried.count++] = name->addresses[i];
        } else if (is_here) {
            return (struct weft_port_name){.count = 1, .addresses = {name->addresses[i]}};
        }
    }
    return tried;
}

weft_status weft_port_dial(struct weft_worker *worker, const struct weft_port_name *name,
                           uint64_t deadline, int *socket) {
    struct weft_port_name tried = addresses_to_try(name);
    weft_status status =
        weft_fail(WEFT_ERR_PORT, "the port is on another machine, and open only on its loopback");
    *socket = -1;
    for (size_t i = 0; i < tried.count && status != WEFT_OK; i++) {
        union weft_socket_address address;
        socklen_t length =
            weft_ip_to_socket(&tried.addresses[i].ip, tried.addresses[i].port, &address);
        uint64_t end =
            weft_min(deadline, weft_clock_ns() + weft_settings.connect_timeout / tried.count);
        int error = connect_to(worker, &address, length, end, socket);
        char text[WEFT_ADDRESS_TEXT];
        status = error ? weft_fail(WEFT_ERR_PORT, "cannot reach the port at %s: %s%s",
                                   weft_socket_address_format(&address, text), strerror(error),
                                   error == ECONNREFUSED ? "; has it been closed?" : "")
                       : weft_socket_trade(
                             worker, (struct weft_trade){*socket, name->secrets.client,
                                                         WEFT_SECRET_BYTES, .deadline = deadline});
        if (status != WEFT_OK) hang_up(socket);
    }
    return status;
}

weft_status weft_port_await_turn(struct weft_worker *worker, const struct weft_port_name *name,
                                 uint64_t deadline, int *socket) {
    uint8_t secret[WEFT_SECRET_BYTES];
    weft_socket_send_at_once(*socket);
    weft_status status = weft_socket_trade(
        worker, (struct weft_trade){*socket, NULL, 0, secret, sizeof secret, deadline});
    if (status != WEFT_OK && weft_clock_ns() > deadline) {
        status = weft_fail(WEFT_ERR_PORT,
                           "the port's owner has not accepted in time (WEFT_PORT_TIMEOUT)");
    } else if (status != WEFT_OK || !weft_secrets_match(secret, name->secrets.server)) {
        status = weft_fail(WEFT_ERR_PORT, "the port has been closed, or its name is wrong");
    } else {
        status = weft_socket_trade(worker,
                                   (struct weft_trade){*socket, "", 1, .deadline = WEFT_FOREVER});
    }
    if (status != WEFT_OK) hang_up(socket);
    return status;
}
