#include "fabric/rail.h"

#include "base/error.h"
#include "base/settings.h"
#include "fabric/limits.h"
#include "fabric/presets.h"
#include "fabric/rdma.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* Wait sets are deprecated in later headers, but only libfabric 1.17 and 1.18 are given one. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

enum { QUEUE_ENTRIES = 1024 };

/* rxm registers its buffers in lots of 17 MiB, and tells nobody when it cannot. */
enum { PROVIDER_GROWTH = 32 << 20 };

static const char *hint_if(const struct weft_rail *rail, bool is_suspect, char *text, size_t size) {
    size_t limit = weft_limits_locked_memory();
    *text = '\0';
    if (is_suspect && rail->provider->pins_memory && limit != SIZE_MAX)
        snprintf(text, size,
                 "; RDMA needs locked memory, and `ulimit -l` allows only %zu KiB: raise it, or "
                 "set WEFT_PROVIDER=tcp",
                 limit / 1024);
    return text;
}

const char *weft_rail_limit_hint(const struct weft_rail *rail, char *text, size_t size) {
    return hint_if(rail, rail->lacked_memory || !weft_limits_can_lock(PROVIDER_GROWTH), text, size);
}

weft_status weft_rail_fail(const struct weft_rail *rail, int error, const char *action) {
    const char *provider = rail->provider->name;
    if (!provider) provider = weft_settings.provider;
    if (error == -EMFILE || error == -ENFILE || (error == -ENOMEM && !rail->provider->pins_memory))
        return weft_fail_errno(-error, "cannot %s with libfabric's %s on %s", action, provider,
                               rail->device.name);
    char hint[160];
    return weft_fail(WEFT_ERR_NETWORK, "cannot %s with libfabric's %s on %s: %s%s", action,
                     provider, rail->device.name, weft_libfabric.strerror(-error),
                     hint_if(rail, error == -ENOMEM || error == -EPERM, hint, sizeof hint));
}

/* Providers report a lack of descriptors under many names. */
static int true_cause(int error) {
    int lack = error && error != -FI_EADDRINUSE ? weft_limits_descriptor_error() : 0;
    return lack ? -lack : error;
}

static bool is_for(const struct fi_info *info, const struct weft_device *device) {
    if (device->medium == WEFT_MEDIUM_TCP) return true;
    return strcmp(info->domain_attr->name, device->name) == 0 &&
           weft_rdma_port_of(info) == device->gid_port;
}

static int find_info(struct weft_rail *rail, uint16_t port) {
    const struct weft_device *device = &rail->device;
    const struct weft_ip *source = device->interface.ip.version ? &device->interface.ip : NULL;
    struct fi_info *list = weft_provider_query(rail->provider, source, port);
    const struct fi_info *info = list;
    while (info && !is_for(info, device)) info = info->next;
    if (info) rail->info = weft_libfabric.dupinfo(info);
    weft_libfabric.freeinfo(list);
    return rail->info ? 0 : -FI_ENODATA;
}

static int open_queue_with_descriptor(struct weft_rail *rail, struct fi_cq_attr queue) {
    queue.wait_obj = FI_WAIT_FD;
    if (weft_libfabric.version() < rail->provider->trywait_since) {
        struct fi_wait_attr set = {.wait_obj = FI_WAIT_FD};
        int error = fi_wait_open(rail->fabric, &set, &rail->wait_set);
        if (error) return error;
        queue.wait_obj = FI_WAIT_SET;
        queue.wait_set = rail->wait_set;
    }
    int error = fi_cq_open(rail->domain, &queue, &rail->cq, NULL);
    return error ? error : fi_control(&rail->cq->fid, FI_GETWAIT, &rail->wait_fd);
}

static void close_queue(struct weft_rail *rail) {
    if (rail->cq) fi_close(&rail->cq->fid);
    if (rail->wait_set) fi_close(&rail->wait_set->fid);
    rail->cq = NULL;
    rail->wait_set = NULL;
    rail->wait_fd = -1;
}

/* A provider may refuse the descriptor when the queue is opened, or only when asked for it. */
static int open_queue(struct weft_rail *rail) {
    struct fi_cq_attr queue = {
        .size = QUEUE_ENTRIES, .format = FI_CQ_FORMAT_MSG, .wait_obj = FI_WAIT_NONE};
    if (!rail->provider->has_silent_descriptor) {
        int error = true_cause(open_queue_with_descriptor(rail, queue));
        if (!error || error == -EMFILE || error == -ENFILE) return error;
        close_queue(rail);
    }
    return fi_cq_open(rail->domain, &queue, &rail->cq, NULL);
}

/* rxm looks anew for each domain and endpoint whether it shall share a receive queue, and verbs
 * refuses connections if the two differ. */
static bool needs_presets(const struct weft_provider *provider) {
    return provider->medium == WEFT_MEDIUM_VERBS;
}

int weft_rail_open_endpoint(struct weft_rail *rail, struct fi_info *info) {
    if (needs_presets(rail->provider)) weft_presets_add(0);
    int error = open_queue(rail);
    if (!error) error = fi_endpoint(rail->domain, info, &rail->ep, NULL);
    if (needs_presets(rail->provider)) weft_presets_remove();
    if (!error) error = fi_ep_bind(rail->ep, &rail->av->fid, 0);
    if (!error) error = fi_ep_bind(rail->ep, &rail->cq->fid, FI_TRANSMIT | FI_RECV);
    if (!error) error = fi_enable(rail->ep);
    return true_cause(error);
}

void weft_rail_close_endpoint(struct weft_rail *rail) {
    if (rail->ep) fi_close(&rail->ep->fid);
    rail->ep = NULL;
    close_queue(rail);
}

static int open_objects(struct weft_rail *rail, uint16_t port, int ranks) {
    struct fi_av_attr table = {.type = FI_AV_TABLE, .count = (size_t)ranks};
    int error = find_info(rail, port);
    if (!error) error = weft_libfabric.fabric(rail->info->fabric_attr, &rail->fabric, NULL);
    if (!error) error = fi_domain(rail->fabric, rail->info, &rail->domain, NULL);
    if (!error) error = fi_av_open(rail->domain, &table, &rail->av, NULL);
    return error ? true_cause(error) : weft_rail_open_endpoint(rail, rail->info);
}

weft_status weft_rail_open(struct weft_rail *rail, const struct weft_provider *provider,
                           const struct weft_device *device,
                           const struct weft_fabric_config *config) {
    struct weft_port_range range = weft_settings.port_range;
    int ports = range.low ? range.high - range.low + 1 : 1;
    int error = -FI_EADDRINUSE;
    for (int tried = 0; tried < ports && error == -FI_EADDRINUSE; tried++) {
        /* Neighbours on a host start at different ports. */
        uint16_t port = (uint16_t)(range.low + (config->rank + tried) % ports);
        *rail = (struct weft_rail){.provider = provider, .device = *device, .wait_fd = -1};
        if (needs_presets(provider)) weft_presets_add(0);
        error = open_objects(rail, port, config->ranks.size);
        if (needs_presets(provider)) weft_presets_remove();
        if (error) weft_rail_close(rail);
    }
    if (error == -FI_EADDRINUSE && range.low)
        return weft_fail(WEFT_ERR_LIMIT,
                         "no port of WEFT_PORT_RANGE=%u-%u is free on %s of %s; each rank of a "
                         "host needs one",
                         range.low, range.high, device->name, config->host);
    if (error) return weft_rail_fail(rail, error, "open an endpoint");
    rail->registers_local =
        weft_settings.strict_registration || rail->info->domain_attr->mr_mode & FI_MR_LOCAL;
    return WEFT_OK;
}

void weft_rail_close(struct weft_rail *rail) {
    /* The endpoint's posted operations refer to all the rest, but regions may be bound to it. */
    if (rail->info && rail->info->domain_attr->mr_mode & FI_MR_ENDPOINT)
        weft_rail_close_regions(rail);
    weft_rail_close_endpoint(rail);
    weft_rail_close_regions(rail);
    if (rail->av) fi_close(&rail->av->fid);
    if (rail->domain) fi_close(&rail->domain->fid);
    if (rail->fabric) fi_close(&rail->fabric->fid);
    if (rail->info) weft_libfabric.freeinfo(rail->info);
    *rail = (struct weft_rail){.provider = rail->provider, .device = rail->device, .wait_fd = -1};
}

bool weft_rail_may_sleep(struct weft_rail *rail) {
    weft_rail_unpin_freed_memory(rail);
    if (rail->wait_set) return fi_wait(rail->wait_set, 0) == -FI_ETIMEDOUT;
    struct fid *queue = &rail->cq->fid;
    return rail->wait_fd < 0 || fi_trywait(rail->fabric, &queue, 1) != -FI_EAGAIN;
}

const char *weft_rail_address_text(const struct weft_rail *rail,
                                   const union weft_rail_address *address,
                                   char text[WEFT_ADDRESS_TEXT]) {
    if (rail->device.interface.ip.version)
        return weft_socket_address_format(&address->socket, text);
    size_t size = WEFT_ADDRESS_TEXT;
    fi_av_straddr(rail->av, address, text, &size);
    text[WEFT_ADDRESS_TEXT - 1] = '\0';
    return text;
}
