#include "mock.h"

#include "base/allocate.h"
#include "base/clock.h"
#include "base/settings.h"
#include "data/kernels.h"
#include "spmd/layers.h"
#include "support/unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct mock_process mock[PROCESSES];

struct frame {
    struct weft_link link;
    int source;
    size_t size;
    uint64_t bytes[];
};

static struct frame *reserved;

static struct mock_process *process_of(const struct weft_transport *transport) {
    struct mock_process *process = mock;
    while (transport != &process->node && transport != &process->network) process++;
    return process;
}

static void *reserve(struct weft_transport *transport, int peer, size_t size) {
    struct mock_process *self = process_of(transport);
    assert_null(reserved);
    assert_null(self->worker->endpoints[peer]->loss);
    if (self->has_no_room) return NULL;
    reserved = weft_allocate_or_die(sizeof *reserved + size, "a frame");
    return reserved->bytes;
}

static void commit(struct weft_transport *transport, int peer, size_t size, bool urgent) {
    (void)urgent;
    struct mock_process *self = process_of(transport), *target = &mock[self->process_of[peer]];
    reserved->source = self->known_as[peer];
    reserved->size = size;
    weft_list_append(target == self ? &self->own_frames : &target->frames, &reserved->link);
    reserved = NULL;
}

static unsigned deliver_all(struct weft_transport *transport, struct weft_list *frames) {
    unsigned count = 0;
    for (struct weft_link *link; (link = weft_list_pop(frames)); count++) {
        struct frame *frame = WEFT_CONTAINER(link, struct frame, link);
        if (!weft_endpoint_to(transport->owner, frame->source)->loss)
            transport->deliver(transport->owner, frame->source, frame->bytes, frame->size);
        free(frame);
    }
    return count;
}

static unsigned poll_node(struct weft_transport *transport) {
    struct mock_process *self = process_of(transport);
    unsigned events = deliver_all(transport, &self->own_frames);
    for (int other = 1; self == mock && other < PROCESSES; other++)
        if (!mock[other].is_stopped) events += weft_poll(mock[other].worker);
    return events;
}

static unsigned finish_transfer(struct mock_process *self) {
    struct weft_direct *direct = self->transfer;
    bool is_lost = direct && self->worker->endpoints[direct->peer]->loss;
    if (!direct || (self->holds_transfers && !is_lost)) return 0;
    self->transfer = NULL;
    assert_int_equal(direct->kind, WEFT_DIRECT_GET);
    if (!is_lost) memcpy(direct->local.base, (void *)direct->remote.address, direct->local.bytes);
    direct->done(direct, is_lost ? WEFT_ERR_NETWORK : WEFT_OK);
    return 1;
}

static unsigned poll_network(struct weft_transport *transport) {
    struct mock_process *self = process_of(transport);
    unsigned events = deliver_all(transport, &self->frames);
    if (self->peer_to_lose) {
        char message[64];
        snprintf(message, sizeof message, "the cable to rank %d is cut", self->peer_to_lose);
        transport->lose(transport->owner, self->peer_to_lose, message);
        self->peer_to_lose = 0;
        events++;
    }
    return events + finish_transfer(self);
}

static bool is_busy(struct weft_transport *transport) {
    (void)transport;
    return false;
}

static bool has_unsent(struct weft_transport *transport, int peer) {
    (void)peer;
    return process_of(transport)->holds_frames;
}

static bool arm(struct weft_transport *transport, enum weft_sleeper who, uint32_t *ticket) {
    (void)transport, (void)who;
    *ticket = 0;
    return true;
}

static void sleep_for(struct weft_transport *transport, enum weft_sleeper who, uint32_t ticket,
                      uint64_t timeout_ns) {
    (void)transport, (void)who, (void)ticket;
    weft_sleep_ns(timeout_ns);
}

static void wake(struct weft_transport *transport, enum weft_sleeper who) {
    (void)transport, (void)who;
}

static bool register_memory(struct weft_transport *transport, struct weft_memory memory,
                            struct weft_remote_memory *remote,
                            struct weft_registration **registration) {
    process_of(transport)->registrations++;
    *remote = (struct weft_remote_memory){.address = (uintptr_t)memory.base};
    *registration = NULL;
    return true;
}

static void deregister_memory(struct weft_transport *transport,
                              struct weft_registration *registration) {
    (void)registration;
    process_of(transport)->deregistrations++;
}

static bool start_transfer(struct weft_transport *transport, struct weft_direct *direct) {
    struct mock_process *self = process_of(transport);
    if (self->transfer) return false;
    self->transfer = direct;
    return true;
}

static void make_address(struct weft_transport *transport, int peer, struct weft_address *address) {
    *address = (struct weft_address){{(uint8_t)(process_of(transport) - mock), (uint8_t)peer}};
}

static weft_status connect_to(struct weft_transport *transport, int peer,
                              const struct weft_address *address) {
    process_of(transport)->process_of[peer] = address->bytes[0];
    process_of(transport)->known_as[peer] = address->bytes[1];
    return WEFT_OK;
}

static void count_loss(const struct weft_endpoint *endpoint) {
    process_of(endpoint->transport)->losses++;
}

static void open_transports(struct mock_process *self) {
    static const struct weft_transport_ops node = {.reserve = reserve,
                                                   .commit = commit,
                                                   .poll = poll_node,
                                                   .busy = is_busy,
                                                   .arm = arm,
                                                   .sleep = sleep_for,
                                                   .wake = wake};
    static const struct weft_transport_ops network = {.reserve = reserve,
                                                      .commit = commit,
                                                      .poll = poll_network,
                                                      .busy = is_busy,
                                                      .has_unsent = has_unsent,
                                                      .register_memory = register_memory,
                                                      .deregister_memory = deregister_memory,
                                                      .direct = start_transfer,
                                                      .address = make_address,
                                                      .connect = connect_to};
    struct weft_capabilities can = {.rails = 1, .max_frame = 8192, .direct_threshold = SIZE_MAX};
    self->node = (struct weft_transport){&node, .can = can, .activity = &self->activity};
    can.rdma = can.prefers_batches = true;
    can.direct_threshold = DIRECT_THRESHOLD;
    self->network = (struct weft_transport){&network, .can = can};
}

int mock_start(void **state) {
    (void)state;
    static const int node_of[RANKS] = {0, 1, 2};
    static struct weft_worker workers[PROCESSES];
    weft_kernels_select();
    for (int i = 0; i < PROCESSES; i++) {
        struct mock_process *self = &mock[i];
        struct weft_job job = {i % RANKS, i == OUTSIDER ? 1 : RANKS, .node_of = node_of};
        *self = (struct mock_process){.worker = i == 0 ? weft_call_worker() : &workers[i]};
        for (int peer = 0; peer < job.size; peer++) {
            self->process_of[peer] = i == OUTSIDER ? OUTSIDER : peer;
            self->known_as[peer] = job.rank;
        }
        open_transports(self);
        struct weft_worker_config config = {job, &self->node, &self->network,
                                            .on_loss = count_loss};
        assert_int_equal(weft_worker_start(self->worker, &config), WEFT_OK);
        weft_worker_enter(self->worker);
        assert_int_equal(weft_layers_start(self->worker), WEFT_OK);
    }
    weft_worker_leave(mock[0].worker);
    return 0;
}

void mock_settle(void) {
    weft_worker_enter(mock[0].worker);
    while (weft_poll(mock[0].worker)) continue;
    weft_worker_leave(mock[0].worker);
}

int mock_stop(void **state) {
    (void)state;
    weft_worker_enter(mock[0].worker);
    for (struct mock_process *self = mock; self < mock + PROCESSES; self++) {
        weft_layers_stop(self->worker);
        weft_worker_leave(self->worker);
        weft_worker_stop(self->worker);
        assert_int_equal(self->registrations, self->deregistrations);
        while (self->frames.first)
            free(WEFT_CONTAINER(weft_list_pop(&self->frames), struct frame, link));
    }
    weft_settings.helper = true;
    return 0;
}
