/* Describing providers, devices and routes to people. */
#include "fabric/state.h"

#include <stdio.h>

const char *weft_fabric_peer_text(const struct weft_fabric *fabric,
                                  const struct weft_fabric_peer *peer, unsigned rail,
                                  char text[WEFT_PEER_TEXT]) {
    char address[WEFT_ADDRESS_TEXT];
    snprintf(text, WEFT_PEER_TEXT, "rank %d%s on %s at %s", peer->rank,
             weft_fabric_is_in_job(fabric, peer) ? "" : " of another job", peer->contact.host,
             weft_rail_address_text(&fabric->network.rails[rail], &peer->contact.addresses[rail],
                                    address));
    return text;
}

void weft_fabric_describe_route(struct weft_transport *transport, int peer, char *text,
                                size_t size) {
    const struct weft_fabric *fabric = weft_fabric_of(transport);
    struct weft_fabric_contact own, other;
    weft_network_contact(&fabric->network, fabric->network.rank, &own);
    bool is_in_job = peer < fabric->network.size;
    if (is_in_job) {
        weft_network_contact(&fabric->network, peer, &other);
    } else {
        other = fabric->peers[peer]->contact;
    }
    uint32_t version = weft_libfabric.version();
    snprintf(text, size, "libfabric %u.%u, provider %s", FI_MAJOR(version), FI_MINOR(version),
             transport->name);
    /* The rail of the frames comes first. */
    unsigned rails = is_in_job ? fabric->network.rail_count : 1;
    for (unsigned i = 0; i < rails; i++) {
        unsigned number = (fabric->network.home_rail + i) % rails;
        const struct weft_rail *rail = &fabric->network.rails[number];
        char ours[WEFT_ADDRESS_TEXT];
        char theirs[WEFT_ADDRESS_TEXT];
        size_t used = strlen(text);
        snprintf(text + used, size - used, ", device %s, %s -> %s", rail->device.name,
                 weft_rail_address_text(rail, &own.addresses[number], ours),
                 weft_rail_address_text(rail, &other.addresses[number], theirs));
    }
}
