#include "spmd/dynamic/socket.h"

#include "base/error.h"
#include "base/settings.h"
#include "dispatch/dispatch.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

/* In milliseconds. The longer wait leaves other ranks to the progress threads. */
enum { SHORT_WAIT = 1, LONG_WAIT = 50 };

void weft_sockets_wait(struct weft_worker *worker, struct pollfd *sockets, size_t count) {
    bool worked = weft_poll(worker);
    weft_worker_leave(worker);
    poll(sockets, count, worked ? 0 : weft_settings.helper ? LONG_WAIT : SHORT_WAIT);
    weft_worker_enter(worker);
}

/* Adds what a send or a receive has moved. */
static weft_status account(ssize_t count, size_t *done) {
    if (count > 0) *done += (size_t)count;
    if (count > 0 || (count < 0 && (errno == EAGAIN || errno == EINTR))) return WEFT_OK;
    if (count == 0 || errno == ECONNRESET || errno == EPIPE)
        return weft_fail(WEFT_ERR_PORT, "the other side has hung up");
    return weft_fail(WEFT_ERR_PORT, "cannot talk to the other side: %s", strerror(errno));
}

weft_status weft_socket_trade(struct weft_worker *worker, struct weft_trade trade) {
    for (size_t sent = 0, received = 0;;) {
        weft_status status = WEFT_OK;
        if (sent < trade.my_bytes)
            status = account(send(trade.socket, (const char *)trade.mine + sent,
                                  trade.my_bytes - sent, MSG_DONTWAIT | MSG_NOSIGNAL),
                             &sent);
        if (status == WEFT_OK && received < trade.their_bytes)
            status = account(recv(trade.socket, (char *)trade.theirs + received,
                                  trade.their_bytes - received, MSG_DONTWAIT),
                             &received);
        int events =
            (sent < trade.my_bytes ? POLLOUT : 0) | (received < trade.their_bytes ? POLLIN : 0);
        if (status != WEFT_OK || events == 0) return status;
        if (weft_clock_ns() > trade.deadline)
            return weft_fail(WEFT_ERR_PORT, "the other side has not answered in time");
        weft_sockets_wait(worker, &(struct pollfd){trade.socket, (short)events, 0}, 1);
    }
}
