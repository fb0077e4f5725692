/* Getting rid of a connection. libfabric cannot close a single one, so a rail's endpoint is closed
 * and opened again at the same address. To the other peers on the rail that is a reset.
 *
 * A peer that still has a connection which this rank has lost refuses a new one from the same
 * address, and learns nothing while it has nothing to send. So a messenger, an endpoint at another
 * port, brings it an ACK request. The answer goes over the old connection, and that ends it. */
#include "base/bytes.h"
#include "base/log.h"
#include "fabric/descriptors.h"
#include "fabric/sockets.h"
#include "fabric/state.h"

#include <rdma/fi_cm.h>

enum { MESSENGER_TICKS = 3, FIRST_RENEWAL = 8 };

static int open_endpoint_at(struct weft_rail *rail, const union weft_rail_address *address) {
    struct fi_info *info = weft_libfabric.dupinfo(rail->info);
    if (!info) return -FI_ENOMEM;
    if (info->src_addr)
        memcpy(info->src_addr, address, weft_min(info->src_addrlen, sizeof *address));
    int error = weft_rail_open_endpoint(rail, info);
    weft_libfabric.freeinfo(info);
    if (error) weft_rail_close_endpoint(rail);
    return error;
}

/* Lets the provider work, and leaves its completions in the queue. */
static void drive(const struct weft_rail *rail) { fi_cq_read(rail->cq, NULL, 0); }

/* libfabric's tcp corrupts its memory if an endpoint is closed while a connection is half accepted,
 * or a read half received. So the sockets end first, and it is given turns to see that. */
static void close_endpoint(const struct weft_fabric *fabric, struct weft_rail *rail,
                           size_t connections) {
    enum { TURNS = 1000 };
    union weft_rail_address address;
    size_t length = sizeof address;
    if (weft_fabric_is_tcp(fabric) && fi_getname(&rail->ep->fid, &address, &length) == 0) {
        weft_sockets_shut_down(&address.socket);
        for (size_t turn = 0; turn < TURNS + connections; turn++) drive(rail);
    }
    weft_rail_close_endpoint(rail);
}

static union weft_rail_address own_address(const struct weft_fabric *fabric, unsigned rail) {
    struct weft_fabric_contact own;
    weft_network_contact(&fabric->network, fabric->network.rank, &own);
    return own.addresses[rail];
}

void weft_fabric_open_messenger(struct weft_fabric *fabric, unsigned rail) {
    struct weft_rail_state *state = &fabric->rails[rail];
    const struct weft_rail *shared = &fabric->network.rails[rail];
    state->messenger_ticks = MESSENGER_TICKS;
    if (state->messenger.ep || !shared->device.interface.ip.version) return;
    state->messenger = (struct weft_rail){.av = shared->av,
                                          .domain = shared->domain,
                                          .fabric = shared->fabric,
                                          .info = shared->info,
                                          .provider = shared->provider,
                                          .device = shared->device,
                                          .wait_fd = -1};
    union weft_rail_address address = own_address(fabric, rail);
    address.socket.v4.sin_port = 0; /* it is in the same place for both IP versions */
    if (open_endpoint_at(&state->messenger, &address) == 0)
        weft_descriptors_close_on_exec(state->messenger.wait_fd);
}

void weft_fabric_close_messenger(struct weft_fabric *fabric, unsigned rail) {
    struct weft_rail *messenger = &fabric->rails[rail].messenger;
    if (messenger->ep) close_endpoint(fabric, messenger, fabric->rails[rail].connections);
}

void weft_fabric_send_by_messenger(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    struct weft_watch *watch = &peer->watch;
    struct weft_control request = weft_fabric_make_control(peer, WEFT_PACKET_ACK_REQUEST, 0);
    for (unsigned rail = 0; rail < peer->rails; rail++) {
        const struct weft_rail *messenger = &fabric->rails[rail].messenger;
        if (!(watch->needs_messenger >> rail & 1) || !messenger->ep) continue;
        drive(messenger);
        if (fi_inject(messenger->ep, &request, sizeof request, peer->addresses[rail]) != 0)
            continue;
        watch->needs_messenger &= (uint8_t) ~(1U << rail);
        fabric->rails[rail].wants_restart |= weft_path_messenger_arrived(&peer->paths[rail]);
    }
}

/* A peer with nothing under way connects again when it next has something to send. */
static void break_path(struct weft_fabric *fabric, struct weft_fabric_peer *peer, unsigned rail) {
    struct weft_path *path = &peer->paths[rail];
    path->fences_made = path->fences_owed;
    path->misses = 0;
    path->is_jammed = false;
    if (weft_path_has_posts(path) || (peer->frames.first && peer->frames.rail == rail))
        weft_path_suspect(path, peer->frames.posted);
    path->must_post_request = path->awaits_answer;
    weft_fabric_void_pieces(fabric, peer, rail);
    if (path->state != WEFT_PATH_UP) weft_fabric_retry_later(fabric, peer);
}

/* Whatever is in the queue is dropped, completed or not. It will all be sent again. */
static void close_rail_endpoint(struct weft_fabric *fabric, unsigned rail) {
    struct weft_rail *closed = &fabric->network.rails[rail];
    weft_log(WEFT_LOG_INFO, "closing all connections over %s, to end one of them",
             closed->device.name);
    weft_fabric_close_messenger(fabric, rail);
    if (!closed->ep) return;
    weft_fabric_discard_completions(fabric, rail);
    if (weft_fabric_is_tcp(fabric)) weft_descriptors_shut_down(closed->wait_fd);
    close_endpoint(fabric, closed, fabric->rails[rail].connections);
    fabric->rails[rail].listener = -1;
}

/* The paths go first, since giving a send back may make its owner send again. */
static void void_posts(struct weft_fabric *fabric, unsigned rail) {
    for (size_t number = 0; number < fabric->peer_slots; number++) {
        struct weft_fabric_peer *peer = fabric->peers[number];
        if (peer && rail < peer->rails) break_path(fabric, peer, rail);
    }
    struct weft_list receives = {0}, sends = {0};
    weft_pool_collect(&fabric->rails[rail].receives, rail, &receives);
    weft_pool_collect(&fabric->sends.pool, rail, &sends);
    while (receives.first)
        weft_fabric_return_receive(fabric, weft_buffer_at(weft_list_pop(&receives)));
    while (sends.first) weft_fabric_sent(fabric, weft_buffer_at(weft_list_pop(&sends)));
}

/* The address may be gone for now. The rail then refuses every post, and each tick tries again. */
static void reopen_endpoint(struct weft_fabric *fabric, unsigned rail) {
    struct weft_rail *reopened = &fabric->network.rails[rail];
    union weft_rail_address address = own_address(fabric, rail);
    int error = open_endpoint_at(reopened, &address);
    if (error) {
        weft_log(WEFT_LOG_INFO, "cannot listen on %s again yet: %s", reopened->device.name,
                 weft_libfabric.strerror(-error));
    } else {
        weft_fabric_adopt_listener(fabric, rail);
        /* It waits on the descriptor of the old queue. */
        weft_fabric_wake(&fabric->transport, WEFT_SLEEPER_PROGRESS);
    }
}

/* A messenger's own connection may break in the same way, so a new one takes its place. That grows
 * rarer, since each leaves a connection waiting at a peer that is stopped. */
static void age_messenger(struct weft_fabric *fabric, unsigned rail) {
    struct weft_rail_state *state = &fabric->rails[rail];
    state->messenger_age = --state->messenger_ticks > 0 ? state->messenger_age + 1 : 0;
    if (state->messenger_age == 0 ||
        (state->messenger_age >= FIRST_RENEWAL && weft_is_power_of_two(state->messenger_age)))
        weft_fabric_close_messenger(fabric, rail);
}

void weft_fabric_renew_messengers_soon(struct weft_fabric *fabric) {
    for (unsigned rail = 0; rail < fabric->network.rail_count; rail++) {
        struct weft_rail_state *state = &fabric->rails[rail];
        state->messenger_age = (unsigned)weft_min(state->messenger_age, FIRST_RENEWAL - 1);
    }
}

bool weft_fabric_tend_rail(struct weft_fabric *fabric, unsigned rail) {
    struct weft_rail_state *state = &fabric->rails[rail];
    if (state->wants_restart) {
        state->wants_restart = false;
        close_rail_endpoint(fabric, rail);
        void_posts(fabric, rail);
    }
    if (!fabric->network.rails[rail].ep) reopen_endpoint(fabric, rail);
    if (state->messenger_ticks > 0) age_messenger(fabric, rail);
    return state->messenger_ticks > 0 || !fabric->network.rails[rail].ep;
}
