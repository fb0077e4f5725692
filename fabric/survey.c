#include "fabric/survey.h"

#include "base/bytes.h"
#include "base/error.h"
#include "base/settings.h"
#include "fabric/gid.h"
#include "fabric/limits.h"
#include "fabric/presets.h"

#include <stdio.h>
#include <stdlib.h>

static const char separators[] = ", ";

struct surveyor {
    const struct weft_fabric_config *config;
    struct weft_survey *survey;
    struct weft_interface *interfaces;
    size_t interface_count;
    char passed_over[256]; /* for the message if nothing is left */
};

/* Copies the list's next item and returns the rest, or null at the end. */
static const char *next_item(const char *list, char item[WEFT_DEVICE_NAME]) {
    list += strspn(list, separators);
    size_t length = strcspn(list, separators);
    snprintf(item, WEFT_DEVICE_NAME, "%.*s", (int)length, list);
    return length ? list + length : NULL;
}

bool weft_device_matches(const struct weft_device *device, const char *setting) {
    char item[WEFT_DEVICE_NAME];
    while ((setting = next_item(setting, item))) {
        struct weft_ip subnet;
        if (strcmp(item, device->name) == 0 || strcmp(item, device->interface.name) == 0 ||
            (weft_ip_parse(item, &subnet) && weft_ip_in_subnet(&device->interface.ip, &subnet)))
            return true;
    }
    return false;
}

bool weft_interface_matches(const struct weft_interface *interface, const char *setting) {
    return weft_device_matches(&(struct weft_device){.interface = *interface}, setting);
}

void weft_device_add_to_text(const struct weft_device *device, char *text, size_t size) {
    char address[WEFT_ADDRESS_TEXT];
    char item[WEFT_DEVICE_NAME + WEFT_ADDRESS_TEXT + 4];
    snprintf(item, sizeof item, "%s (%s)", device->name,
             weft_ip_format(&device->interface.ip, address));
    size_t used = strlen(text);
    if (!strstr(text, item)) snprintf(text + used, size - used, "%s%s", used ? ", " : "", item);
}

static weft_status check_interface_setting(void) {
    char item[WEFT_DEVICE_NAME];
    for (const char *rest = weft_settings.interface; (rest = next_item(rest, item));) {
        struct weft_ip subnet;
        if (strchr(item, '/') && !weft_ip_parse(item, &subnet))
            return weft_fail(WEFT_ERR_SETTING,
                             "WEFT_INTERFACE=%s: '%s' is not a subnet such as 10.1.0.0/16",
                             weft_settings.interface, item);
    }
    return WEFT_OK;
}

uint16_t weft_device_cost(const struct weft_interface *interface, int distance) {
    enum { NO_CARRIER = 16384, IPV6 = 8192, PER_HALVED_SPEED = 128, USUAL_MEGABITS = 1000 };
    size_t cost = interface->ip.version == 6 ? IPV6 : 0;
    if (weft_ip_is_loopback(&interface->ip)) return (uint16_t)cost;
    if (!interface->has_carrier) cost += NO_CARRIER;
    unsigned megabits = interface->megabits ? interface->megabits : USUAL_MEGABITS;
    cost += PER_HALVED_SPEED * (size_t)__builtin_clz(megabits);
    return (uint16_t)(cost + weft_min((size_t)distance, PER_HALVED_SPEED - 1));
}

static bool is_wanted(const struct surveyor *surveyor, const struct weft_device *device) {
    if (*weft_settings.interface) return weft_device_matches(device, weft_settings.interface);
    if (device->medium == WEFT_MEDIUM_OTHER) return true;
    if (device->medium != WEFT_MEDIUM_TCP) return !weft_ip_is_loopback(&device->interface.ip);
    return !surveyor->config->one_machine || weft_ip_is_loopback(&device->interface.ip);
}

/* verbs lists a device a second time, under the name of its XRC domain. */
static bool is_listed(const struct weft_survey *survey, const struct weft_device *device) {
    bool address_tells = device->medium == WEFT_MEDIUM_VERBS && device->interface.ip.version;
    for (const struct weft_device *other = survey->devices; other < survey->devices + survey->count;
         other++)
        if (other->medium == device->medium &&
            (address_tells || strcmp(other->name, device->name) == 0) &&
            weft_ip_compare(&other->interface.ip, &device->interface.ip) == 0)
            return true;
    return false;
}

/* If the list is full, the costliest device drops out. */
static void insert_by_cost(struct weft_survey *survey, const struct weft_device *device) {
    size_t place = survey->count;
    for (; place > 0 && survey->devices[place - 1].cost > device->cost; place--)
        if (place < WEFT_OFFER_DEVICES) survey->devices[place] = survey->devices[place - 1];
    if (place < WEFT_OFFER_DEVICES) survey->devices[place] = *device;
    if (survey->count < WEFT_OFFER_DEVICES) survey->count++;
}

static uint16_t cost_of(const struct surveyor *surveyor, const struct weft_device *device) {
    int (*distance)(const char *) = surveyor->config->device_distance;
    /* The first question makes hwloc look at every device, which loopback is not worth. */
    bool has_place = distance && !weft_ip_is_loopback(&device->interface.ip);
    return weft_device_cost(&device->interface, has_place ? distance(device->name) : 0);
}

static void consider(struct surveyor *surveyor, enum weft_medium medium, const char *name,
                     const struct weft_interface *interface) {
    struct weft_device device = {.medium = medium, .interface = *interface};
    snprintf(device.name, sizeof device.name, "%s", name);
    if (!is_wanted(surveyor, &device)) {
        weft_device_add_to_text(&device, surveyor->passed_over, sizeof surveyor->passed_over);
    } else if (!is_listed(surveyor->survey, &device)) {
        device.cost = cost_of(surveyor, &device);
        insert_by_cost(surveyor->survey, &device);
    }
}

static const struct weft_interface *interface_of(const struct surveyor *surveyor,
                                                 const struct fi_info *info) {
    if (!weft_provider_uses_ip(info)) return NULL;
    struct weft_ip ip = weft_ip_from_socket(info->src_addr);
    for (size_t i = 0; i < surveyor->interface_count; i++)
        if (weft_ip_compare(&surveyor->interfaces[i].ip, &ip) == 0) return &surveyor->interfaces[i];
    return NULL;
}

static void consider_domains(struct surveyor *surveyor, enum weft_medium medium,
                             const struct fi_info *list) {
    static const struct weft_interface none = {.has_carrier = true};
    for (const struct fi_info *info = list; info; info = info->next) {
        const struct weft_interface *interface = interface_of(surveyor, info);
        if (interface || (medium != WEFT_MEDIUM_VERBS && !weft_provider_uses_ip(info)))
            consider(surveyor, medium, info->domain_attr->name, interface ? interface : &none);
    }
}

/* Each port takes a trial, so only the best one that passes is offered. */
static void consider_ports_without_address(struct surveyor *surveyor,
                                           const struct weft_provider *provider,
                                           const struct fi_info *list) {
    struct weft_device ports[WEFT_OFFER_DEVICES];
    struct weft_survey candidates = {0};
    size_t count = weft_gid_devices(list, ports, WEFT_OFFER_DEVICES);
    for (struct weft_device *port = ports; port < ports + count; port++) {
        port->cost = cost_of(surveyor, port);
        if (is_wanted(surveyor, port)) insert_by_cost(&candidates, port);
    }
    for (size_t i = 0; i < candidates.count; i++) {
        if (!weft_gid_works(provider, &candidates.devices[i], surveyor->config)) continue;
        insert_by_cost(surveyor->survey, &candidates.devices[i]);
        return;
    }
}

static void find_devices(struct surveyor *surveyor) {
    bool has_tcp = false;
    for (unsigned i = 0; i < WEFT_PROVIDERS; i++) {
        const struct weft_provider *provider = &weft_providers[i];
        if (!weft_provider_is_allowed(provider, weft_settings.provider)) continue;
        struct fi_info *list = weft_provider_query(provider, NULL, 0);
        /* A device that is listed by now belongs to a better provider. */
        if (provider->medium == WEFT_MEDIUM_VERBS && surveyor->survey->count == 0)
            consider_ports_without_address(surveyor, provider, list);
        if (!list) continue;
        surveyor->survey->providers |= (uint16_t)(1U << i);
        if (provider->medium == WEFT_MEDIUM_TCP) {
            has_tcp = true;
        } else {
            consider_domains(surveyor, provider->medium, list);
        }
        weft_libfabric.freeinfo(list);
    }
    /* libfabric's own list would leave out a link that has only just come up. */
    for (size_t i = 0; has_tcp && i < surveyor->interface_count; i++)
        consider(surveyor, WEFT_MEDIUM_TCP, surveyor->interfaces[i].name, &surveyor->interfaces[i]);
}

static weft_status explain_no_provider(const char *host) {
    uint32_t version = weft_libfabric.version();
    const char *filter = getenv("FI_PROVIDER");
    char filtered[128] = "";
    if (filter && strcmp(filter, WEFT_WITHOUT_VERBS) != 0)
        snprintf(filtered, sizeof filtered, "; FI_PROVIDER=%s limits the choice", filter);
    if (*weft_settings.provider)
        return weft_fail(WEFT_ERR_NETWORK,
                         "WEFT_PROVIDER=%s: libfabric %u.%u on %s has no such provider with a "
                         "usable device; try tcp or verbs, or unset it%s",
                         weft_settings.provider, FI_MAJOR(version), FI_MINOR(version), host,
                         filtered);
    return weft_fail(WEFT_ERR_NETWORK,
                     "libfabric %u.%u on %s offers neither verbs nor tcp; name another provider "
                     "with WEFT_PROVIDER%s",
                     FI_MAJOR(version), FI_MINOR(version), host, filtered);
}

static weft_status explain_no_device(const struct surveyor *surveyor) {
    const char *host = surveyor->config->host;
    const char *others = *surveyor->passed_over ? surveyor->passed_over : "none that is up";
    int lack = weft_limits_descriptor_error();
    if (lack) return weft_fail_errno(lack, "cannot look for network devices on %s", host);
    if (!surveyor->survey->providers) return explain_no_provider(host);
    if (*weft_settings.interface)
        return weft_fail(WEFT_ERR_NETWORK,
                         "WEFT_INTERFACE=%s matches no interface of %s; it has %s",
                         weft_settings.interface, host, others);
    return weft_fail(WEFT_ERR_NETWORK,
                     "%s has no usable network interface%s; for WEFT_INTERFACE it has %s", host,
                     surveyor->config->one_machine ? " (virtual nodes need loopback)" : "", others);
}

weft_status weft_survey_take(const struct weft_fabric_config *config, struct weft_survey *survey) {
    *survey = (struct weft_survey){0};
    struct surveyor surveyor = {.config = config, .survey = survey};
    weft_status status = check_interface_setting();
    if (!status) status = weft_interfaces_list(&surveyor.interfaces, &surveyor.interface_count);
    if (status) return status;
    find_devices(&surveyor);
    free(surveyor.interfaces);
    return survey->count ? WEFT_OK : explain_no_device(&surveyor);
}

void weft_survey_offer(const struct weft_survey *survey, const char *host,
                       struct weft_offer *offer) {
    offer->network_stack = weft_network_stack_id(host);
    offer->providers = survey->providers;
    offer->count = (uint8_t)survey->count;
    for (size_t i = 0; i < survey->count; i++) {
        const struct weft_device *device = &survey->devices[i];
        offer->devices[i] =
            (struct weft_offered_device){.ip = device->interface.ip,
                                         .medium = (uint8_t)device->medium,
                                         .has_default_route = device->interface.has_default_route,
                                         .cost = device->cost};
    }
}
