#include "stage.h"

#include "base/clock.h"
#include "base/settings.h"
#include "support/unit.h"

struct weft_worker worker;
struct weft_transport network;
_Atomic uint32_t activity;
struct stage stage;
static struct weft_transport node;

void nap(void) { weft_sleep_ns(100000); }

static unsigned poll_node(struct weft_transport *transport) {
    (void)transport;
    return 0;
}

static unsigned poll_network(struct weft_transport *transport) {
    (void)transport;
    stage.network_polls++;
    return atomic_exchange(&stage.events, 0);
}

static bool is_busy(struct weft_transport *transport) {
    return transport == &network && stage.is_busy;
}

static bool arm(struct weft_transport *transport, enum weft_sleeper who, uint32_t *ticket) {
    (void)transport, (void)who;
    *ticket = 0;
    return true;
}

static void sleep_on(struct weft_transport *transport, enum weft_sleeper who, uint32_t ticket,
                     uint64_t timeout_ns) {
    (void)ticket;
    stage.program_sleeps += who == WEFT_SLEEPER_PROGRAM;
    if (who == WEFT_SLEEPER_PROGRAM) return;
    if (transport == &node) stage.sleep_timeout = timeout_ns;
    while (transport == &node && !stage.is_unparked) nap();
    if (transport == &node) return;
    stage.is_watched = true;
    while (!atomic_exchange(&stage.is_woken, false)) nap();
    stage.is_watched = false;
}

static void wake(struct weft_transport *transport, enum weft_sleeper who) {
    (void)who;
    if (transport == &network) stage.is_woken = true;
}

static void unpark(struct weft_transport *transport, int peer) {
    (void)transport;
    if (peer == NEIGHBOUR) stage.neighbour_unparks++;
    if (peer == 0) stage.own_unparks++;
    if (peer == 0) stage.is_unparked = true;
}

static bool park(struct weft_transport *transport, uint64_t timeout_ns) {
    (void)transport;
    if (timeout_ns > 0) stage.park_timeout = timeout_ns;
    stage.is_parked = timeout_ns > 0;
    while (timeout_ns > 0 && !stage.is_unparked) nap();
    stage.is_parked = false;
    return atomic_exchange(&stage.is_unparked, false);
}

static enum weft_activity activity_of(struct weft_transport *transport, int peer) {
    (void)transport, (void)peer;
    return stage.peers_overlap ? WEFT_COMPUTING_IN_OVERLAP : WEFT_COMPUTING;
}

void start(bool oversubscribed) {
    static const int node_of[RANKS] = {0, 0, 1};
    static const struct weft_node_ops node_ops = {
        .unpark = unpark, .park = park, .activity_of = activity_of};
    static const struct weft_transport_ops node_transport = {
        .poll = poll_node, .busy = is_busy, .arm = arm, .sleep = sleep_on, .wake = wake};
    static const struct weft_transport_ops network_transport = {
        .poll = poll_network, .busy = is_busy, .arm = arm, .sleep = sleep_on, .wake = wake};
    stage = (struct stage){0};
    weft_settings.helper_delay = 3600000000000;
    weft_settings.spin_time = 3600000000000;
    node = (struct weft_transport){&node_transport, &node_ops, .can.maps_memory = true,
                                   .activity = &activity};
    network = (struct weft_transport){.ops = &network_transport};
    struct weft_worker_config config = {
        {0, RANKS, .node_of = node_of}, &node, &network, .oversubscribed = oversubscribed};
    assert_int_equal(weft_worker_start(&worker, &config), WEFT_OK);
    weft_worker_enter(&worker);
}

void start_threads(void) {
    assert_int_equal(weft_progress_threads_start(&worker), WEFT_OK);
    while (!stage.is_parked) nap();
}

int stop(void **state) {
    (void)state;
    if (weft_worker_is_held(&worker)) weft_worker_leave(&worker);
    weft_progress_threads_stop(&worker);
    weft_worker_stop(&worker);
    return 0;
}

static bool count_down(void *rounds) { return --*(int *)rounds < 0; }

void wait_for_rounds(int rounds) {
    assert_int_equal(weft_await(&worker, &(struct weft_waiter){count_down, .context = &rounds}),
                     WEFT_OK);
}
