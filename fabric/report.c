/* Describing providers, devices and routes to people. */
#include "fabric/state.h"

#include <stdio.h>

const char *weft_fabric_peer_text(const struct weft_fabric *fabric,
                                  const struct weft_fabric_peer *peer, char text[WEFT_PEER_TEXT]) {
    char address[WEFT_ADDRESS_TEXT];
    snprintf(text, WEFT_PEER_TEXT, "rank %d%s on %s at %s", peer->rank,
             peer->number < fabric->network.size ? "" : " of another job", peer->contact.host,
             weft_rail_address_text(&fabric->network.rails[0], peer->contact.addresses, address));
    return text;
}

void weft_fabric_describe_route(struct weft_transport *transport, int peer, char *text,
                                size_t size) {
    const struct weft_fabric *fabric = weft_fabric_of(transport);
    struct weft_fabric_contact own, other;
    weft_network_contact(&fabric->network, fabric->network.rank, &own);
    if (peer < fabric->network.size) {
        weft_network_contact(&fabric->network, peer, &other);
    } else {
        other = fabric->peers[peer]->contact;
    }
    uint32_t version = weft_libfabric.version();
    char ours[WEFT_ADDRESS_TEXT];
    char theirs[WEFT_ADDRESS_TEXT];
    snprintf(text, size, "libfabric %u.%u, provider %s, device %s, %s -> %s", FI_MAJOR(version),
             FI_MINOR(version), fabric->network.rails[0].info->fabric_attr->prov_name,
             fabric->network.rails[0].device.name,
             weft_rail_address_text(&fabric->network.rails[0], own.addresses, ours),
             weft_rail_address_text(&fabric->network.rails[0], other.addresses, theirs));
}
