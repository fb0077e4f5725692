/* Both transports: frames are delayed and sends refused as the seed says. Inside a node a frame is
 * visible at once, and a sleeper wakes only as the interface promises. */
#include "machine.h"

#include "base/bytes.h"
#include "base/clock.h"
#include "base/list.h"
#include "simnet/simnet.h"

#include <stdlib.h>
#include <string.h>

/* A frame, or the completion of a direct transfer. */
struct event {
    struct weft_link link;
    uint64_t time;
    int source;
    struct weft_direct *direct;
    size_t size;
    uint64_t frame[];
};

/* A put that has completed at its origin, and is still on its way. */
struct late_put {
    struct weft_link link;
    uint64_t time;
    int peer;
    struct weft_remote_memory remote;
    size_t bytes;
    char data[];
};

struct port {
    struct weft_transport transport;
    int rank;
    bool is_network;
    struct weft_list events; /* by time */
    struct event *reserved;
    unsigned transfers;
    struct weft_list late_puts; /* in the order of their completions */
};

struct station {
    struct port ends[2];
    _Atomic uint32_t activity;
    bool armed[2];
    uint32_t wakes[2];
    enum weft_sleeper sleeper;
    struct weft_transport *fabric; /* the real one, or null */
    bool sleeps_on_fabric;
};

static struct station *stations;

static struct port *end_of(struct weft_transport *transport) {
    return WEFT_CONTAINER(transport, struct port, transport);
}

static struct event *event_of(struct weft_link *link) {
    return WEFT_CONTAINER(link, struct event, link);
}

bool transport_refuses(void) {
    return sim_world()->refusal_odds > 0 && sim_random(sim_world()->refusal_odds) == 0;
}

static void wake_rank(int rank, enum weft_sleeper who) {
    struct station *station = &stations[rank];
    if (!station->armed[who]) return;
    station->armed[who] = false;
    station->wakes[who]++;
    if (station->sleeper == who) scheduler_wake(rank, sim_now());
}

static bool must_follow(const struct event *event, const struct event *earlier) {
    if (!event->direct || !earlier->direct)
        return !event->direct && !earlier->direct && event->source == earlier->source;
    return event->direct->peer == earlier->direct->peer &&
           (event->direct->kind == WEFT_DIRECT_FLUSH || sim_world()->orders_transfers);
}

/* In any order that the interface allows. */
static void post(struct port *to, struct event *event) {
    event->time = sim_now();
    if (to->is_network) event->time += 500 + sim_random(sim_random(20) == 0 ? 300000 : 8000);
    struct weft_list later = {0};
    for (struct weft_link *last; (last = to->events.last) && event_of(last)->time > event->time;) {
        if (must_follow(event, event_of(last))) {
            event->time = event_of(last)->time;
            break;
        }
        weft_list_remove(&to->events, last);
        weft_list_prepend(&later, last);
    }
    weft_list_append(&to->events, &event->link);
    while (later.first) weft_list_append(&to->events, weft_list_pop(&later));
    if (to->is_network) scheduler_wake(to->rank, event->time);
}

static struct event *new_event(const struct port *from, size_t size) {
    struct event *event = malloc(sizeof *event + size);
    if (!event) sim_fail("the simulator is out of memory");
    *event = (struct event){.source = from->rank, .size = size};
    return event;
}

static void *reserve(struct weft_transport *transport, int peer, size_t size) {
    struct port *end = end_of(transport);
    const int *node_of = sim_world()->node_of;
    if (end->reserved || size > transport->can.max_frame ||
        end->is_network != (node_of[peer] != node_of[end->rank]))
        sim_fail("a reservation of %zu bytes for rank %d breaks the interface", size, peer);
    scheduler_maybe_switch();
    if (transport_refuses()) return NULL;
    end->reserved = new_event(end, size);
    return end->reserved->frame;
}

static void commit(struct weft_transport *transport, int peer, size_t size, bool urgent) {
    struct port *end = end_of(transport);
    end->reserved->size = size;
    post(&stations[peer].ends[end->is_network], end->reserved);
    end->reserved = NULL;
    if (!end->is_network) wake_rank(peer, WEFT_SLEEPER_PROGRAM);
    if (!end->is_network && urgent) wake_rank(peer, WEFT_SLEEPER_PROGRESS);
    scheduler_maybe_switch();
}

static void copy_directly(struct weft_direct *direct) {
    void *remote = registration_reach(direct->peer, direct->remote, direct->local.bytes,
                                      direct->kind == WEFT_DIRECT_PUT);
    if (direct->kind == WEFT_DIRECT_PUT) memcpy(remote, direct->local.base, direct->local.bytes);
    if (direct->kind == WEFT_DIRECT_GET) memcpy(direct->local.base, remote, direct->local.bytes);
    direct->done(direct, WEFT_OK);
}

/* Makes visible the late puts that are due, and all of those to `peer`, which may be -1. */
static void finish_late_puts(struct port *end, int peer) {
    for (struct weft_link *link = end->late_puts.first, *next; link; link = next) {
        struct late_put *put = WEFT_CONTAINER(link, struct late_put, link);
        next = link->next;
        if (put->peer != peer && put->time > sim_now()) continue;
        memcpy(registration_reach(put->peer, put->remote, put->bytes, true), put->data, put->bytes);
        weft_list_remove(&end->late_puts, link);
        free(put);
    }
}

static void complete_transfer(struct port *end, struct weft_direct *direct) {
    const struct sim_world *world = sim_world();
    end->transfers--;
    if (direct->kind == WEFT_DIRECT_FLUSH || world->orders_transfers)
        finish_late_puts(end, direct->peer);
    if (direct->kind != WEFT_DIRECT_PUT || world->puts_complete_remotely) {
        copy_directly(direct);
        return;
    }
    struct late_put *put = malloc(sizeof *put + direct->local.bytes);
    if (!put) sim_fail("the simulator is out of memory");
    *put = (struct late_put){.time = sim_now() + sim_random(sim_random(2) ? 1000000 : 10000),
                             .peer = direct->peer,
                             .remote = direct->remote,
                             .bytes = direct->local.bytes};
    memcpy(put->data, direct->local.base, put->bytes);
    weft_list_append(&end->late_puts, &put->link);
    sim_tally("late_puts", 1);
    direct->done(direct, WEFT_OK);
}

static unsigned poll_events(struct weft_transport *transport) {
    struct port *end = end_of(transport);
    scheduler_maybe_switch();
    finish_late_puts(end, -1);
    unsigned seen = 0;
    for (uint64_t most = 1 + sim_random(4); seen < most && end->events.first; seen++) {
        if (event_of(end->events.first)->time > sim_now()) break;
        struct event *event = event_of(weft_list_pop(&end->events));
        if (event->direct) {
            complete_transfer(end, event->direct);
        } else {
            transport->deliver(transport->owner, event->source, event->frame, event->size);
        }
        free(event);
    }
    return seen;
}

static bool busy(struct weft_transport *transport) { return end_of(transport)->transfers > 0; }

static bool arm(struct weft_transport *transport, enum weft_sleeper who, uint32_t *ticket) {
    struct port *end = end_of(transport);
    scheduler_maybe_switch();
    stations[end->rank].armed[who] = true;
    *ticket = stations[end->rank].wakes[who];
    return !end->events.first;
}

/* When the network's progress thread would wake by itself. */
static uint64_t arm_fabric(struct weft_transport *fabric) {
    uint32_t milliseconds;
    if (!fabric->ops->arm(fabric, WEFT_SLEEPER_PROGRESS, &milliseconds)) return sim_now() + 200;
    return milliseconds ? sim_now() + milliseconds * UINT64_C(1000000) : WEFT_FOREVER;
}

/* The fabric's events end it too, as they would through the network's progress thread. */
static void sleep_on(struct weft_transport *transport, enum weft_sleeper who, uint32_t ticket,
                     uint64_t timeout) {
    struct station *station = &stations[end_of(transport)->rank];
    scheduler_maybe_switch();
    if (station->wakes[who] != ticket) return;
    uint64_t until = timeout == WEFT_FOREVER ? timeout : sim_now() + timeout;
    struct weft_link *next = station->ends[true].events.first;
    if (next && event_of(next)->time < until) until = event_of(next)->time;
    if (station->fabric) until = weft_min(until, arm_fabric(station->fabric));
    station->sleeper = who;
    station->sleeps_on_fabric = station->fabric;
    scheduler_sleep_until(until);
    station->sleeps_on_fabric = false;
}

void transports_advance(void) {
    simnet_advance();
    for (int rank = 0; rank < sim_world()->size; rank++) {
        if (!stations[rank].sleeps_on_fabric || !simnet_has_work(rank)) continue;
        stations[rank].sleeps_on_fabric = false;
        scheduler_wake(rank, sim_now());
    }
}

void sim_use_fabric(struct weft_transport *fabric) {
    stations[scheduler_current()].fabric = fabric;
}

static void wake(struct weft_transport *transport, enum weft_sleeper who) {
    wake_rank(end_of(transport)->rank, who);
}

static void wake_peer(struct weft_transport *transport, int peer, enum weft_sleeper who) {
    (void)transport;
    scheduler_maybe_switch();
    wake_rank(peer, who);
}

static void unpark(struct weft_transport *transport, int peer) {
    wake_peer(transport, peer, WEFT_SLEEPER_PROGRESS);
}

static enum weft_activity activity_of(struct weft_transport *transport, int peer) {
    (void)transport;
    return (enum weft_activity)stations[peer].activity;
}

static bool start_direct(struct weft_transport *transport, struct weft_direct *direct) {
    struct port *end = end_of(transport);
    scheduler_maybe_switch();
    if (direct->kind != WEFT_DIRECT_FLUSH && transport_refuses()) return false;
    sim_tally("direct_transfers", 1);
    if (!end->is_network) {
        copy_directly(direct);
        return true;
    }
    struct event *event = new_event(end, 0);
    event->direct = direct;
    end->transfers++;
    post(end, event);
    return true;
}

static const struct weft_transport_ops ops = {
    .reserve = reserve,
    .commit = commit,
    .poll = poll_events,
    .busy = busy,
    .arm = arm,
    .sleep = sleep_on,
    .wake = wake,
    .register_memory = registration_open,
    .deregister_memory = registration_close,
    .direct = start_direct,
};

static const struct weft_node_ops node_ops = {
    .wake_peer = wake_peer,
    .unpark = unpark,
    .activity_of = activity_of,
    .create = segment_create,
    .attach = segment_attach,
    .seal = segment_seal,
    .release = segment_release,
    .place = segment_place,
    .discard = segment_discard,
};

struct weft_transport *sim_transport(int rank, bool is_network) {
    return &stations[rank].ends[is_network].transport;
}

static struct weft_capabilities capabilities(const struct sim_world *world, bool is_network) {
    const struct weft_settings *settings = &world->settings;
    return (struct weft_capabilities){
        .maps_memory = !is_network,
        .copies_directly = !is_network,
        .rdma = is_network,
        .hardware_rdma = is_network && world->hardware_rdma,
        .puts_complete_remotely = !is_network || world->puts_complete_remotely,
        .orders_transfers = !is_network || world->orders_transfers,
        .prefers_batches = is_network,
        .rails = 1,
        .max_frame = world->max_frame,
        .direct_threshold =
            is_network ? settings->direct_threshold : settings->single_copy_threshold,
    };
}

/* The program's transfers are small, and are still to have several pieces. */
static void open_faulty_network(const struct sim_world *world) {
    struct simnet_config config = simnet_choose(world->size, world->max_frame, SIM_TICK_NS);
    config.max_piece = 1024;
    config.direct_threshold = world->settings.direct_threshold;
    simnet_open(&config);
    sim_tally("faulty_schedules", 1);
}

void transports_open(void) {
    const struct sim_world *world = sim_world();
    if (world->is_faulty) open_faulty_network(world);
    stations = calloc((size_t)world->size, sizeof *stations);
    if (!stations) sim_fail("the simulator is out of memory");
    for (int rank = 0; rank < world->size; rank++) {
        for (int is_network = 0; is_network < 2; is_network++) {
            struct weft_transport transport = {.ops = &ops,
                                               .node_ops = is_network ? NULL : &node_ops,
                                               .name = "simulated",
                                               .can = capabilities(world, is_network),
                                               .activity = &stations[rank].activity};
            stations[rank].ends[is_network] =
                (struct port){transport, rank, is_network, .transfers = 0};
        }
    }
}

void transports_close(void) {
    for (int rank = 0; rank < sim_world()->size; rank++)
        if (stations[rank].ends[true].late_puts.first)
            sim_fail("rank %d never flushed one of its puts", rank);
    for (int rank = 0; rank < sim_world()->size; rank++)
        for (int is_network = 0; is_network < 2; is_network++)
            for (struct weft_link *link;
                 (link = weft_list_pop(&stations[rank].ends[is_network].events));)
                free(event_of(link));
    free(stations);
    if (sim_world()->is_faulty) simnet_close();
    registrations_check_none_left();
}
