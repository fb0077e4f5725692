/* Connections: making them, moving packets over them, and closing them. */
#include "base/bytes.h"
#include "base/clock.h"
#include "parts.h"

#include <stdlib.h>
#include <string.h>

enum { PACKETS_PER_BUFFER = 4, DIAL_TICKS = 6 };

/* How long an adapter and a kernel repeat a packet. */
enum { HARDWARE_RETRY_TICKS = 4, TCP_RETRY_TICKS = 2 * SIMNET_TIMEOUT_TICKS };

static bool is_full(const struct weft_list *packets) {
    size_t count = 0;
    for (const struct weft_link *link = packets->first; link; link = link->next)
        if (++count == PACKETS_PER_BUFFER) return true;
    return false;
}

static struct device *remote_device(const struct socket *socket) {
    return device_of(socket->remote_rank, socket->device->rail);
}

static uint64_t down_until(const struct socket *socket) {
    return weft_max(socket->device->down_until, remote_device(socket)->down_until);
}

static bool link_is_up(const struct socket *socket) { return simnet_now() >= down_until(socket); }

static struct socket *find(const struct endpoint *owner, int rank, uint16_t port) {
    for (struct weft_link *link = simnet.sockets.first; link; link = link->next) {
        struct socket *socket = socket_at(link);
        if (socket->owner == owner && socket->remote_rank == rank && socket->remote_port == port)
            return socket;
    }
    return NULL;
}

static struct socket *new_socket(struct endpoint *owner, int rank, uint16_t port) {
    struct socket *socket = simnet_allocate(sizeof *socket);
    *socket = (struct socket){.owner = owner,
                              .device = owner->device,
                              .remote_rank = rank,
                              .remote_port = port,
                              .dialed_at = simnet_now()};
    weft_list_append(&simnet.sockets, &socket->link);
    return socket;
}

struct socket *connection_to(struct endpoint *from, int rank) {
    struct socket *socket = find(from, rank, LISTENING_PORT);
    if (!socket) socket = new_socket(from, rank, LISTENING_PORT);
    return socket->state == OPEN || socket->state == JAMMED ||
                   (socket->state == RESET && socket->other && sim_random(2))
               ? socket
               : NULL;
}

static struct packet *send_packet(struct socket *socket, enum packet_kind kind, size_t size) {
    struct packet *packet = simnet_allocate(sizeof *packet + size);
    uint64_t delay = 500 + sim_random(sim_random(50) == 0 ? 3000000 : 8000);
    *packet = (struct packet){.kind = kind, .time = simnet_now() + delay, .size = size};
    weft_list_append(&socket->wire, &packet->link);
    return packet;
}

static void finish(struct socket *socket, struct weft_list *list, bool has_failed) {
    struct operation *operation = operation_at(weft_list_pop(list));
    if (operation->context) complete(socket->owner, operation->context, 0, has_failed);
    free(operation);
}

static void fail_all(struct socket *socket) {
    while (socket->awaiting.first) finish(socket, &socket->awaiting, true);
    while (socket->queued.first) finish(socket, &socket->queued, true);
}

/* The poster's memory is read only now. */
static void transmit_oldest(struct socket *socket) {
    struct operation *operation = operation_at(socket->queued.first);
    size_t parts = operation->kind == READ ? 0 : operation->part_count, size = 0;
    for (size_t i = 0; i < parts; i++) size += operation->parts[i].iov_len;
    struct packet *packet = send_packet(socket, operation->kind, size);
    for (size_t i = 0, at = 0; i < parts; at += operation->parts[i++].iov_len)
        memcpy(packet->data + at, operation->parts[i].iov_base, operation->parts[i].iov_len);
    packet->remote = operation->remote;
    operation->sent_at = packet->time;
    packet->wants_reply =
        operation->context && (operation->kind != SEND || simnet.config.is_hardware);
    if (packet->wants_reply) {
        weft_list_append(&socket->awaiting, weft_list_pop(&socket->queued));
    } else {
        finish(socket, &socket->queued, false);
    }
}

static bool can_transmit(const struct socket *socket) {
    return socket->state == OPEN && socket->queued.first && !is_full(&socket->wire);
}

static void transmit(struct socket *socket) {
    while (can_transmit(socket)) {
        transmit_oldest(socket);
        maybe_strike(socket);
    }
}

void connection_post(struct socket *socket, struct operation *operation) {
    weft_list_append(&socket->queued, &operation->link);
    if (socket->state == JAMMED) fail_all(socket);
    transmit(socket);
}

static void write_oldest_unseen(struct socket *socket) {
    struct packet *packet = packet_at(weft_list_pop(&socket->unseen));
    void *memory = registered_memory(socket->device, packet->remote);
    if (!memory)
        sim_fail("a put has reached rank %d after its memory's release", socket->device->rank);
    memcpy(memory, packet->data, packet->size);
    free(packet);
}

static void write_all_unseen(struct socket *socket) {
    while (socket->unseen.first) write_oldest_unseen(socket);
}

void connection_close(struct socket *socket, bool reports_errors, bool hangs_up) {
    if (reports_errors) fail_all(socket);
    simnet_free_all(&socket->awaiting);
    simnet_free_all(&socket->queued);
    simnet_free_all(&socket->inbox);
    write_all_unseen(socket);
    if (hangs_up && socket->other) send_packet(socket, HANG_UP, 0);
    socket->owner = NULL;
    socket->state = CLOSED;
}

void connection_fail(struct socket *socket) {
    socket->state = simnet.config.jams ? JAMMED : RESET;
    fail_all(socket);
}

static void receive(struct socket *socket, const struct packet *packet) {
    struct operation *posted = operation_at(weft_list_pop(&socket->owner->receives));
    if (packet->size > posted->parts[0].iov_len) sim_fail("a packet is larger than its buffer");
    memcpy(posted->parts[0].iov_base, packet->data, packet->size);
    complete(socket->owner, posted->context, packet->size, false);
    free(posted);
}

/* A read that is late does no harm, but may find its memory gone. */
static void answer_read(struct socket *socket, const struct packet *packet) {
    write_all_unseen(socket);
    const void *memory = registered_memory(socket->device, packet->remote);
    if (memory) {
        memcpy(send_packet(socket, DATA, packet->remote.len)->data, memory, packet->remote.len);
    } else {
        socket->state = RESET;
    }
}

static void take_reply(struct socket *socket, const struct packet *packet) {
    memcpy(operation_at(socket->awaiting.first)->parts[0].iov_base, packet->data, packet->size);
    finish(socket, &socket->awaiting, false);
}

/* A send without a posted receive holds up all that follows it. */
static bool can_serve(const struct socket *socket) {
    return socket->state == OPEN && socket->inbox.first &&
           (packet_at(socket->inbox.first)->kind != SEND || socket->owner->receives.first);
}

static void serve_oldest(struct socket *socket) {
    struct packet *packet = packet_at(weft_list_pop(&socket->inbox));
    if (packet->wants_reply && packet->kind != READ) send_packet(socket, DONE, 0);
    if (packet->kind == WRITE) {
        packet->time = simnet_now() + sim_random(100000);
        weft_list_append(&socket->unseen, &packet->link);
        if (!simnet.config.is_hardware) write_all_unseen(socket);
        return;
    }
    if (packet->kind == SEND) receive(socket, packet);
    if (packet->kind == READ) answer_read(socket, packet);
    if (packet->kind == DONE || packet->kind == DATA) take_reply(socket, packet);
    if (packet->kind == HANG_UP) socket->state = RESET;
    free(packet);
}

static bool is_dialing(const struct socket *socket, const struct endpoint *to) {
    return socket->state == DIALING && remote_device(socket)->listener == to && link_is_up(socket);
}

/* As in libfabric: a connection that stands keeps a new one out, and of two that are being made at
 * once, the addresses choose. */
static void accept_or_refuse(struct endpoint *listener, struct socket *dialer) {
    int rank = dialer->device->rank;
    struct socket *existing = find(listener, rank, dialer->owner->port);
    bool gives_way = existing && (existing->state == RESET ||
                                  (existing->state <= FORSAKEN && rank > listener->device->rank));
    if (existing && !gives_way) {
        dialer->state = RESET;
        return;
    }
    if (existing) connection_close(existing, true, false);
    struct socket *accepted = new_socket(listener, rank, dialer->owner->port);
    accepted->state = OPEN;
    accepted->other = dialer;
    dialer->state = ACCEPTED;
    dialer->other = accepted;
    maybe_lose_acceptance(accepted);
}

void connections_progress(struct endpoint *endpoint) {
    for (struct weft_link *link = simnet.sockets.first; link; link = link->next) {
        struct socket *socket = socket_at(link);
        if (is_dialing(socket, endpoint)) accept_or_refuse(endpoint, socket);
        if (socket->owner != endpoint) continue;
        if (socket->state == ACCEPTED) socket->state = OPEN;
        for (uint64_t most = 1 + sim_random(4); most > 0 && can_serve(socket); most--)
            serve_oldest(socket);
        transmit(socket);
        if (socket->state == RESET) connection_close(socket, true, false);
    }
}

bool connections_have_work(const struct endpoint *endpoint) {
    for (struct weft_link *link = simnet.sockets.first; link; link = link->next) {
        const struct socket *socket = socket_at(link);
        if (is_dialing(socket, endpoint)) return true;
        if (socket->owner == endpoint && (socket->state == ACCEPTED || socket->state == RESET ||
                                          can_serve(socket) || can_transmit(socket)))
            return true;
    }
    return false;
}

/* A packet that finds the other end gone brings a reset back. */
static bool move_packet(struct socket *socket) {
    if (!socket->wire.first || packet_at(socket->wire.first)->time > simnet_now() ||
        !link_is_up(socket))
        return false;
    struct socket *other = socket->other;
    if (is_receiving(other)) {
        if (is_full(&other->inbox)) return false;
        weft_list_append(&other->inbox, weft_list_pop(&socket->wire));
        return true;
    }
    free(packet_at(weft_list_pop(&socket->wire)));
    if (socket->state == OPEN && !socket->hears_no_reset) socket->state = RESET;
    return true;
}

static void time_out(struct socket *socket) {
    const struct operation *awaited =
        socket->awaiting.first ? operation_at(socket->awaiting.first) : NULL;
    uint64_t since = socket->wire.first ? packet_at(socket->wire.first)->time : WEFT_FOREVER;
    if (awaited && simnet.config.is_hardware) since = weft_min(since, awaited->sent_at);
    uint64_t limit = ticks(simnet.config.is_hardware ? HARDWARE_RETRY_TICKS : TCP_RETRY_TICKS);
    if (since == WEFT_FOREVER || simnet_now() < since + limit) return;
    simnet_free_all(&socket->wire);
    if (socket->state == OPEN) connection_fail(socket);
    sim_tally("timeouts", 1);
}

static bool advance_socket(struct socket *socket) {
    bool moved = false;
    while (move_packet(socket)) moved = true;
    if (!link_is_up(socket)) time_out(socket);
    if (socket->state == DIALING && !link_is_up(socket) &&
        simnet_now() - socket->dialed_at > ticks(DIAL_TICKS))
        socket->state = RESET;
    if (!simnet.config.is_hardware) return moved;
    for (; can_serve(socket); moved = true) serve_oldest(socket);
    transmit(socket);
    while (socket->unseen.first && packet_at(socket->unseen.first)->time <= simnet_now())
        write_oldest_unseen(socket);
    return moved;
}

bool simnet_advance(void) {
    bool moved = false;
    for (struct weft_link *link = simnet.sockets.first, *next; link; link = next) {
        struct socket *socket = socket_at(link);
        moved |= advance_socket(socket);
        next = link->next;
        if (socket->state != CLOSED || socket->wire.first) continue;
        weft_list_remove(&simnet.sockets, link);
        weft_list_append(&simnet.dead_sockets, link);
    }
    return moved;
}

static uint64_t next_event_of(const struct socket *socket) {
    uint64_t next = socket->unseen.first ? packet_at(socket->unseen.first)->time : WEFT_FOREVER;
    if (!link_is_up(socket)) return weft_min(next, simnet_now() + ticks(1));
    if (simnet.config.is_hardware && (can_serve(socket) || can_transmit(socket)))
        return simnet_now();
    bool is_held_up = socket->wire.first && is_full(&socket->other->inbox);
    return socket->wire.first && !is_held_up ? weft_min(next, packet_at(socket->wire.first)->time)
                                             : next;
}

uint64_t simnet_next_event(void) {
    uint64_t next = WEFT_FOREVER;
    for (struct weft_link *link = simnet.sockets.first; link; link = link->next)
        next = weft_min(next, next_event_of(socket_at(link)));
    return next;
}
