/* Describing providers, devices and routes to people. */
#include "base/settings.h"
#include "fabric/state.h"

#include <stdio.h>

const char *weft_fabric_address_text(const struct weft_fabric *fabric,
                                     const struct weft_fabric_contact *contact,
                                     char text[WEFT_ADDRESS_TEXT]) {
    if (fabric->rail.device.interface.ip.version)
        return weft_socket_address_format(&contact->address.socket, text);
    size_t size = WEFT_ADDRESS_TEXT;
    fi_av_straddr(fabric->rail.av, &contact->address, text, &size);
    text[WEFT_ADDRESS_TEXT - 1] = '\0';
    return text;
}

const char *weft_fabric_peer_text(const struct weft_fabric *fabric,
                                  const struct weft_fabric_peer *peer, char text[WEFT_PEER_TEXT]) {
    char address[WEFT_ADDRESS_TEXT];
    snprintf(text, WEFT_PEER_TEXT, "rank %d%s on %s at %s", peer->rank,
             peer->number < fabric->size ? "" : " of another job", peer->contact.host,
             weft_fabric_address_text(fabric, &peer->contact, address));
    return text;
}

void weft_fabric_describe_route(struct weft_transport *transport, int peer, char *text,
                                size_t size) {
    const struct weft_fabric *fabric = weft_fabric_of(transport);
    const struct weft_fabric_contact *contact =
        peer < fabric->size ? &fabric->contacts[peer] : &fabric->peers[peer]->contact;
    uint32_t version = weft_libfabric.version();
    char ours[WEFT_ADDRESS_TEXT];
    char theirs[WEFT_ADDRESS_TEXT];
    snprintf(text, size, "libfabric %u.%u, provider %s, device %s, %s -> %s", FI_MAJOR(version),
             FI_MINOR(version), fabric->rail.info->fabric_attr->prov_name, fabric->rail.device.name,
             weft_fabric_address_text(fabric, &fabric->contacts[fabric->rank], ours),
             weft_fabric_address_text(fabric, contact, theirs));
}

static void describe_device(const struct weft_provider *provider, const struct weft_device *device,
                            char *text, size_t size) {
    uint32_t version = weft_libfabric.version();
    char address[WEFT_ADDRESS_TEXT];
    snprintf(text, size, "libfabric %u.%u, provider %s, device %s, %s%s", FI_MAJOR(version),
             FI_MINOR(version), provider->name ? provider->name : weft_settings.provider,
             device->name, weft_ip_format(&device->interface.ip, address),
             device->interface.has_carrier ? "" : ", no carrier");
}

weft_status weft_fabric_list(void (*line)(const char *text, void *context), void *context) {
    struct weft_fabric_config config = {.ranks.size = 1, .host = "this host"};
    struct weft_survey survey;
    weft_status status = weft_libfabric_begin_setup(config.ranks.size);
    if (!status) status = weft_survey_take(&config, &survey);
    weft_libfabric_end_setup();
    if (status) return status;

    for (unsigned i = 0; i < WEFT_PROVIDERS; i++) {
        for (size_t j = 0; j < survey.count && survey.providers >> i & 1; j++) {
            if (survey.devices[j].medium != weft_providers[i].medium) continue;
            char text[256];
            describe_device(&weft_providers[i], &survey.devices[j], text, sizeof text);
            line(text, context);
        }
    }
    return WEFT_OK;
}
