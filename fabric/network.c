#include "fabric/network.h"

#include <stdlib.h>

void weft_network_contact(const struct weft_network *network, int rank,
                          struct weft_fabric_contact *contact) {
    *contact = network->contacts[rank];
    contact->host[sizeof contact->host - 1] = '\0';
}

void weft_network_close(struct weft_network *network) {
    for (unsigned rail = 0; rail < WEFT_MAX_RAILS; rail++) weft_rail_close(&network->rails[rail]);
    free(network->contacts);
    network->contacts = NULL;
}
