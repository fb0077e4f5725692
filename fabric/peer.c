/* The table of peers: the job's ranks, and processes outside it that have been connected. */
#include "base/allocate.h"
#include "base/bytes.h"
#include "fabric/descriptors.h"
#include "fabric/sockets.h"
#include "fabric/state.h"

#include <assert.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>

/* Finding a new socket takes a look at all of them. Beyond this many, one look a tick serves. */
enum { FEW_CONNECTIONS = 32 };

/* The contents of a weft_address. */
struct invitation {
    char format[8];
    char provider[64];
    uint32_t address_format;
    int32_t rank;    /* of the inviting process, in its own job */
    uint32_t source; /* its number for rank 0 of the invited job */
    uint64_t key;
    union weft_rail_address address; /* on the first rail; other jobs use no other */
    char host[WEFT_CONTACT_HOST];
};

static_assert(sizeof(struct invitation) <= sizeof(struct weft_address), "it must fit");

/* Changes whenever this struct or the packets do. */
static const char invitation_format[8] = "weftfi4";

/* Returns 0 or libfabric's negative error. */
static int enter_addresses(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    for (unsigned rail = 0; rail < peer->rails; rail++) {
        int entered = fi_av_insert(fabric->network.rails[rail].av, &peer->contact.addresses[rail],
                                   1, &peer->addresses[rail], 0, NULL);
        if (entered != 1) return entered < 0 ? entered : -FI_EADDRNOTAVAIL;
    }
    return 0;
}

static void add_rank(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    const struct weft_network *network = &fabric->network;
    peer->state = WEFT_PEER_USABLE;
    peer->rank = peer->number;
    peer->send_key = network->job_key;
    peer->our_number = (uint32_t)network->rank;
    peer->rails = network->rail_count;
    peer->frames.rail = network->home_rail;
    weft_network_contact(network, peer->number, &peer->contact);
    int error = enter_addresses(fabric, peer);
    if (!error || fabric->is_lost) return;
    char reason[WEFT_DETAIL_SIZE];
    snprintf(reason, sizeof reason, "libfabric does not take its address: %s",
             weft_libfabric.strerror(-error));
    weft_fabric_fail_connection(fabric, peer, reason);
    peer->rails = 0; /* so that not even a control message goes to it */
}

struct weft_fabric_peer *weft_fabric_add_peer(struct weft_fabric *fabric, int number) {
    struct weft_fabric_peer *peer = weft_allocate_or_die(sizeof *peer, "a network connection");
    peer->number = number;
    fabric->peers[number] = peer;
    if (number < fabric->network.size) add_rank(fabric, peer);
    if (fabric->is_lost) peer->state = WEFT_PEER_LOST;
    return peer;
}

void weft_fabric_adopt_socket(struct weft_fabric *fabric, struct weft_fabric_peer *peer,
                              unsigned rail) {
    if (!weft_fabric_is_tcp(fabric)) return;
    if (fabric->unpaces)
        weft_socket_unpace(weft_socket_connected_to(&peer->contact.addresses[rail].socket));
    if (fabric->rails[rail].connections <= FEW_CONNECTIONS) {
        weft_descriptors_close_on_exec(fabric->network.rails[rail].wait_fd);
    } else {
        fabric->has_new_sockets = true;
        weft_fabric_start_timer(fabric);
    }
}

void weft_fabric_connected(struct weft_fabric *fabric, struct weft_fabric_peer *peer,
                           unsigned rail) {
    peer->connected = peer->paths[rail].is_connected = true;
    peer->watch.refused_ticks = 0;
    weft_fabric_end_probes(peer);
    fabric->rails[rail].connections++;
    weft_receives_fit_connections(fabric, rail);
    weft_fabric_adopt_socket(fabric, peer, rail);
}

void weft_fabric_free_peers(struct weft_fabric *fabric) {
    for (size_t number = 0; number < fabric->peer_slots; number++) {
        struct weft_fabric_peer *peer = fabric->peers[number];
        if (!peer) continue;
        weft_fabric_end_probes(peer);
        weft_fabric_free_frames(peer);
        weft_fabric_free_transfers(peer);
        weft_order_clear(&peer->order);
        free(peer->watch.reason);
        free(peer->failure.message);
        free(peer);
    }
    free(fabric->peers);
}

static void make_slot(struct weft_fabric *fabric, size_t number) {
    if (number < fabric->peer_slots) return;
    size_t slots = weft_max(number + 1, 2 * fabric->peer_slots);
    struct weft_fabric_peer **peers = weft_allocate_or_die(slots * sizeof *peers, "the peers");
    memcpy(peers, fabric->peers, fabric->peer_slots * sizeof *peers);
    free(fabric->peers);
    fabric->peers = peers;
    fabric->peer_slots = slots;
}

/* Each other job gets a key of its own, so that it cannot pose as a rank of this one or of a third.
 * The peer that stands for its rank 0 keeps the key. */
void weft_fabric_address(struct weft_transport *transport, int number,
                         struct weft_address *address) {
    struct weft_fabric *fabric = weft_fabric_of(transport);
    assert(number >= fabric->network.size && number <= WEFT_LAST_PEER);
    make_slot(fabric, (size_t)number);
    struct weft_fabric_peer *peer = fabric->peers[number];
    if (!peer) {
        peer = weft_fabric_add_peer(fabric, number);
        if (getrandom(&peer->receive_key, sizeof peer->receive_key, 0) < 0)
            weft_fatal("cannot draw a key for a connection: %s", strerror(errno));
    }
    struct invitation invitation;
    memset(&invitation, 0, sizeof invitation); /* its padding leaves the process too */
    memcpy(invitation.format, invitation_format, sizeof invitation.format);
    snprintf(invitation.provider, sizeof invitation.provider, "%s", transport->name);
    invitation.address_format = fabric->network.rails[0].info->addr_format;
    invitation.rank = fabric->network.job_rank;
    invitation.source = (uint32_t)number;
    invitation.key = peer->receive_key;
    struct weft_fabric_contact own;
    weft_network_contact(&fabric->network, fabric->network.rank, &own);
    invitation.address = own.addresses[0];
    memcpy(invitation.host, own.host, sizeof own.host);
    memset(address, 0, sizeof *address);
    memcpy(address, &invitation, sizeof invitation);
}

static weft_status read_invitation(const struct weft_fabric *fabric,
                                   const struct weft_address *address,
                                   struct invitation *invitation) {
    memcpy(invitation, address, sizeof *invitation);
    invitation->provider[sizeof invitation->provider - 1] = '\0';
    invitation->host[sizeof invitation->host - 1] = '\0';
    if (memcmp(invitation->format, invitation_format, sizeof invitation->format) != 0 ||
        invitation->source > (uint32_t)(WEFT_LAST_PEER - fabric->network.job_rank) ||
        invitation->rank < 0)
        return weft_fail(WEFT_ERR_ARGUMENT, "this is no network address of this version of Weft");
    if (strcmp(invitation->provider, fabric->transport.name) != 0)
        return weft_fail(WEFT_ERR_MISMATCH,
                         "the job on %s uses libfabric's %s, and this one %s; give both the same "
                         "WEFT_PROVIDER and libfabric",
                         invitation->host, invitation->provider, fabric->transport.name);
    if (invitation->address_format != fabric->network.rails[0].info->addr_format)
        return weft_fail(WEFT_ERR_MISMATCH,
                         "the job on %s uses another kind of address; choose one network for both "
                         "with WEFT_INTERFACE",
                         invitation->host);
    return WEFT_OK;
}

/* Null if the peer is in use, or if no address was made for its job. */
static struct weft_fabric_peer *invited_peer(struct weft_fabric *fabric, int number, int rank) {
    int first = number - rank;
    if (first < fabric->network.size || (size_t)first >= fabric->peer_slots ||
        !fabric->peers[first])
        return NULL;
    make_slot(fabric, (size_t)number);
    struct weft_fabric_peer *peer = weft_fabric_peer(fabric, number);
    if (peer->state != WEFT_PEER_INVITED) return NULL;
    peer->receive_key = fabric->peers[first]->receive_key;
    return peer;
}

weft_status weft_fabric_connect(struct weft_transport *transport, int number,
                                const struct weft_address *address) {
    struct weft_fabric *fabric = weft_fabric_of(transport);
    if (fabric->is_lost) return weft_fail(WEFT_ERR_NETWORK, "the network has failed");
    struct invitation invitation;
    weft_status status = read_invitation(fabric, address, &invitation);
    if (status) return status;
    struct weft_fabric_peer *peer = invited_peer(fabric, number, invitation.rank);
    if (!peer)
        return weft_fail(WEFT_ERR_ARGUMENT, "peer %d is in use, or no address was made for it",
                         number);

    peer->rank = invitation.rank;
    peer->contact.addresses[0] = invitation.address;
    memcpy(peer->contact.host, invitation.host, sizeof invitation.host);
    peer->rails = 1;
    int error = enter_addresses(fabric, peer);
    if (error) return weft_rail_fail(fabric->network.rails, error, "enter a peer's address");
    peer->send_key = invitation.key;
    peer->our_number = invitation.source + (uint32_t)fabric->network.job_rank;
    peer->state = WEFT_PEER_USABLE;
    return WEFT_OK;
}
