#include "fabric/network.h"

#include <rdma/fi_cm.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void weft_network_contact(const struct weft_network *network, int rank,
                          struct weft_fabric_contact *contact) {
    if (network->contacts) {
        *contact = network->contacts[rank];
    } else {
        weft_rank_table_read(network->records, rank, 0, contact, sizeof *contact);
    }
    contact->host[sizeof contact->host - 1] = '\0';
}

/* An alias such as eth0:1 and a VLAN such as eth0.7 use the port of eth0. */
static uint32_t link_of(const struct weft_device *device) {
    const char *interface = device->interface.name;
    const char *name = *interface ? interface : device->name;
    size_t length = *interface ? strcspn(name, ":.") : strlen(name);
    uint32_t hash = 0;
    for (size_t i = 0; i < length; i++) hash = hash * 257 + (uint8_t)name[i];
    return hash;
}

void weft_network_offer(const struct weft_survey *survey, const char *host,
                        struct weft_offer *offer) {
    memset(offer, 0, sizeof *offer);
    weft_survey_offer(survey, host, offer);
    for (size_t i = 0; i < survey->count; i++) {
        const struct weft_device *device = &survey->devices[i];
        offer->devices[i].has_carrier = device->interface.has_carrier;
        offer->devices[i].megabits = device->interface.megabits;
        offer->devices[i].link = link_of(device);
    }
}

weft_status weft_network_add_rail(struct weft_network *network,
                                  const struct weft_provider *provider,
                                  const struct weft_device *device,
                                  const struct weft_fabric_config *config,
                                  struct weft_fabric_contact *own) {
    struct weft_rail *rail = &network->rails[network->rail_count];
    weft_status status = weft_rail_open(rail, provider, device, config);
    if (status) return status;
    snprintf(own->host, sizeof own->host, "%s", config->host);
    size_t length = sizeof *own->addresses;
    int error = fi_getname(&rail->ep->fid, &own->addresses[network->rail_count++], &length);
    return error ? weft_rail_fail(rail, error, "learn this rank's address") : WEFT_OK;
}

void weft_network_close(struct weft_network *network) {
    for (unsigned rail = 0; rail < WEFT_MAX_RAILS; rail++) weft_rail_close(&network->rails[rail]);
    free(network->contacts);
    network->contacts = NULL;
}
