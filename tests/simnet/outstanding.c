/* What the network may yet do to memory. Asking finds a fault even where the timing hides it. */
#include "parts.h"

static bool lies_in(uint64_t address, struct iovec range) {
    return address - (uintptr_t)range.iov_base < range.iov_len;
}

static bool has_operation_on(const struct weft_list *operations, struct iovec range) {
    for (struct weft_link *link = operations->first; link; link = link->next) {
        const struct operation *operation = operation_at(link);
        if (operation->kind == WRITE && lies_in(operation->remote.addr, range)) return true;
        for (size_t i = 0; i < operation->part_count; i++)
            if (lies_in((uintptr_t)operation->parts[i].iov_base, range)) return true;
    }
    return false;
}

static bool has_write_to(const struct weft_list *packets, struct iovec range) {
    for (struct weft_link *link = packets->first; link; link = link->next)
        if (packet_at(link)->kind == WRITE && lies_in(packet_at(link)->remote.addr, range))
            return true;
    return false;
}

bool simnet_may_touch(const void *memory, size_t bytes) {
    struct iovec range = {(void *)memory, bytes};
    for (struct weft_link *link = simnet.sockets.first; link; link = link->next) {
        const struct socket *socket = socket_at(link);
        if (has_operation_on(&socket->queued, range) ||
            has_operation_on(&socket->awaiting, range) || has_write_to(&socket->unseen, range) ||
            (is_receiving(socket) && has_write_to(&socket->inbox, range)) ||
            (has_write_to(&socket->wire, range) && is_receiving(socket->other)))
            return true;
    }
    return false;
}
