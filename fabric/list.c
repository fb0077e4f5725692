/* Listing the providers and devices of this host. */
#include "base/settings.h"
#include "fabric/survey.h"

#include <stdio.h>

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
