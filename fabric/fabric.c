/* Opening and closing the transport. */
#include "base/allocate.h"
#include "base/bytes.h"
#include "base/settings.h"
#include "fabric/descriptors.h"
#include "fabric/sockets.h"
#include "fabric/state.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { SHORTEST_TICK_NS = 1000 * 1000, LONGEST_TICK_NS = 500 * SHORTEST_TICK_NS };

/* So that the peers stop waiting for acknowledgements. Nothing waits for it to arrive. Only over
 * TCP would they take the silence for a loss, and over verbs, libfabric 1.17 crashes if a packet
 * arrives while it closes a connection. */
static void announce_close(struct weft_fabric *fabric) {
    /* Closing a socket with unread data resets it, and its peer may then miss the last packets. */
    for (unsigned rail = 0; rail < fabric->network.rail_count; rail++)
        if (fabric->rails[rail].connections > 0) weft_fabric_discard_completions(fabric, rail);
    if (!weft_fabric_is_tcp(fabric)) return;
    for (size_t number = 0; number < fabric->peer_slots; number++) {
        struct weft_fabric_peer *peer = fabric->peers[number];
        if (!peer || peer->closed || peer->state != WEFT_PEER_USABLE) continue;
        for (unsigned rail = 0; rail < peer->rails; rail++)
            if (peer->paths[rail].is_connected)
                weft_fabric_send_control(fabric, peer, rail, WEFT_PACKET_CLOSE, 0);
    }
}

static void close_fabric(struct weft_transport *transport) {
    struct weft_fabric *fabric = weft_fabric_of(transport);
    announce_close(fabric);
    for (unsigned rail = 0; rail < WEFT_MAX_RAILS; rail++)
        weft_fabric_close_messenger(fabric, rail);
    weft_network_close(&fabric->network);
    weft_fabric_free_registrations(fabric);
    weft_fabric_free_peers(fabric);
    for (unsigned rail = 0; rail < WEFT_MAX_RAILS; rail++)
        weft_pool_free(&fabric->rails[rail].receives);
    weft_sends_close(fabric);
    weft_transfers_close(fabric);
    if (fabric->wake_fd >= 0) close(fabric->wake_fd);
    free(fabric->whole_failure.message);
    free(fabric);
}

static const struct weft_transport_ops operations = {
    .reserve = weft_fabric_reserve,
    .commit = weft_fabric_commit,
    .lend = weft_fabric_lend,
    .poll = weft_fabric_poll,
    .busy = weft_fabric_busy,
    .has_unsent = weft_fabric_has_unsent,
    .linger = weft_fabric_linger,
    .arm = weft_fabric_arm,
    .sleep = weft_fabric_sleep,
    .wake = weft_fabric_wake,
    .register_memory = weft_fabric_register,
    .deregister_memory = weft_fabric_deregister,
    .direct = weft_fabric_direct,
    .address = weft_fabric_address,
    .connect = weft_fabric_connect,
    .close = close_fabric,
};

/* A throttle stops no message that has its credit already. So those of all peers together should
 * fit the memory for unmatched messages. */
static size_t largest_eager(const struct weft_fabric *fabric) {
    enum { ALWAYS_EAGER = 32 << 10 };
    if (weft_setting_given(&weft_settings.eager_threshold)) return 0;
    size_t in_flight = weft_settings.network_depth * (size_t)fabric->network.size;
    return weft_max(weft_settings.unmatched_memory / in_flight, ALWAYS_EAGER);
}

/* Registering the data would cost more than copying them. */
static size_t loan_threshold(const struct weft_fabric *fabric) {
    const struct weft_rail *rail = &fabric->network.rails[0];
    bool can_lend =
        !rail->registers_local && rail->info->tx_attr->iov_limit >= WEFT_LENT_FRAME_PARTS;
    return can_lend ? rail->provider->loan_threshold : 0;
}

static void set_capabilities(struct weft_fabric *fabric) {
    const struct weft_rail *rail = &fabric->network.rails[0];
    bool confirms_puts = rail->provider->confirm_puts || weft_settings.strict_registration;
    fabric->inject_bytes = weft_min(rail->info->tx_attr->inject_size, WEFT_INJECT_BYTES);
    fabric->transport.name = rail->info->fabric_attr->prov_name;
    fabric->transport.can = (struct weft_capabilities){
        .rdma = true,
        .puts_complete_remotely = !confirms_puts,
        .hardware_rdma = rail->provider->has_hardware_rdma || weft_settings.strict_registration,
        .prefers_batches = true,
        .rails = fabric->network.rail_count,
        .max_frame = weft_provider_frame(rail->provider, fabric->network.size),
        .max_outside_frame = weft_provider_frame(rail->provider, INT_MAX),
        .largest_eager = largest_eager(fabric),
        .direct_threshold = weft_setting_given(&weft_settings.direct_threshold)
                                ? weft_settings.direct_threshold
                                : rail->provider->direct_threshold,
        .loan_threshold = loan_threshold(fabric)};
}

void weft_fabric_adopt_listener(struct weft_fabric *fabric, unsigned rail) {
    struct weft_fabric_contact own;
    weft_network_contact(&fabric->network, fabric->network.rank, &own);
    int listener =
        weft_fabric_is_tcp(fabric) ? weft_socket_listening_at(&own.addresses[rail].socket) : -1;
    fabric->rails[rail].listener = listener;
    fabric->unpaces |= !weft_settings.tcp_pacing && weft_socket_unpace(listener);
    weft_descriptors_close_on_exec(listener);
    weft_descriptors_close_on_exec(fabric->network.rails[rail].wait_fd);
}

static weft_status prepare(struct weft_fabric *fabric) {
    set_capabilities(fabric);
    fabric->tick_ns =
        weft_max(SHORTEST_TICK_NS, weft_min(weft_settings.connect_timeout / 32, LONGEST_TICK_NS));
    fabric->peers = calloc((size_t)fabric->network.size, sizeof *fabric->peers);
    if (!fabric->peers) return weft_fail_errno(ENOMEM, "cannot allocate the table of peers");
    fabric->peer_slots = (size_t)fabric->network.size;
    fabric->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (fabric->wake_fd < 0) return weft_fail_errno(errno, "cannot make an event descriptor");

    weft_status status = weft_sends_open(fabric);
    if (!status) status = weft_transfers_open(fabric);
    for (unsigned rail = 0; !status && rail < fabric->network.rail_count; rail++) {
        weft_fabric_adopt_listener(fabric, rail);
        status = weft_receives_open(fabric, rail);
    }
    return status;
}

weft_status weft_fabric_start(struct weft_network *network, struct weft_transport **transport) {
    struct weft_fabric *fabric = weft_allocate_or_die(sizeof *fabric, "the network transport");
    fabric->transport.ops = &operations;
    fabric->network = *network;
    fabric->wake_fd = -1;
    fabric->provider = network->rails[0].provider;
    weft_status status = prepare(fabric);
    if (status) {
        close_fabric(&fabric->transport);
    } else {
        *transport = &fabric->transport;
    }
    return status;
}

const struct weft_network *weft_fabric_network(struct weft_transport *transport) {
    return &weft_fabric_of(transport)->network;
}
