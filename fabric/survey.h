/* The providers and devices that this rank could use, as far as the settings allow. */
#ifndef WEFT_FABRIC_SURVEY_H
#define WEFT_FABRIC_SURVEY_H

#include "fabric/fabric.h"
#include "fabric/interface.h"
#include "fabric/plan.h"
#include "fabric/provider.h"

enum { WEFT_DEVICE_NAME = 64 };

struct weft_device {
    char name[WEFT_DEVICE_NAME];     /* an interface for TCP, otherwise libfabric's domain */
    struct weft_interface interface; /* zero if it has none */
    enum weft_medium medium;
    uint16_t cost;
    uint8_t gid_port; /* 0, or the InfiniBand port that is reached by its GID, having no address */
};

struct weft_survey {
    uint16_t providers; /* bit n: weft_providers[n] */
    size_t count;
    struct weft_device devices[WEFT_OFFER_DEVICES]; /* by rising cost */
};

/* Fails, with what there is to choose from, if no device is left. */
weft_status weft_survey_take(const struct weft_fabric_config *config, struct weft_survey *survey);

void weft_survey_offer(const struct weft_survey *survey, const char *host,
                       struct weft_offer *offer);

/* Whether a value of WEFT_INTERFACE, a list of names and subnets, includes the device. */
bool weft_device_matches(const struct weft_device *device, const char *setting);

/* Adds "eth0 (10.1.0.7/16)" to a list for a message, unless it is there. */
void weft_device_add_to_text(const struct weft_device *device, char *text, size_t size);

/* Ranks by carrier, then IP version, then speed, then distance from this rank's cores. */
uint16_t weft_device_cost(const struct weft_interface *interface, int distance);

#endif
