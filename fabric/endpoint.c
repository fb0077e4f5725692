#include "fabric/endpoint.h"

#include "base/error.h"
#include "base/settings.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

/* Wait sets are deprecated in later headers, but only libfabric 1.17 is given one. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

enum { QUEUE_ENTRIES = 1024 };

const char *weft_endpoint_limit_hint(const struct weft_endpoint *endpoint, char *text,
                                     size_t size) {
    struct rlimit locked;
    *text = '\0';
    if (endpoint->provider->medium != WEFT_MEDIUM_TCP && getrlimit(RLIMIT_MEMLOCK, &locked) == 0 &&
        locked.rlim_cur != RLIM_INFINITY)
        snprintf(text, size,
                 "; RDMA needs locked memory, and `ulimit -l` allows only %llu KiB: raise it, or "
                 "set WEFT_PROVIDER=tcp",
                 (unsigned long long)locked.rlim_cur / 1024);
    return text;
}

weft_status weft_endpoint_fail(const struct weft_endpoint *endpoint, int error,
                               const char *action) {
    const char *provider = endpoint->provider->name;
    if (!provider) provider = weft_settings.provider;
    if (error == -FI_EMFILE ||
        (error == -FI_ENOMEM && endpoint->provider->medium == WEFT_MEDIUM_TCP))
        return weft_fail_errno(-error, "cannot %s with libfabric's %s on %s", action, provider,
                               endpoint->device.name);
    char hint[160];
    return weft_fail(WEFT_ERR_NETWORK, "cannot %s with libfabric's %s on %s: %s%s", action,
                     provider, endpoint->device.name, weft_libfabric.strerror(-error),
                     weft_endpoint_limit_hint(endpoint, hint, sizeof hint));
}

static int find_info(struct weft_endpoint *endpoint, uint16_t port) {
    const struct weft_device *device = &endpoint->device;
    const struct weft_ip *source = device->interface.ip.version ? &device->interface.ip : NULL;
    struct fi_info *list = weft_provider_query(endpoint->provider, source, port);
    const struct fi_info *info = list;
    while (info && device->medium != WEFT_MEDIUM_TCP &&
           strcmp(info->domain_attr->name, device->name) != 0)
        info = info->next;
    if (info) endpoint->info = weft_libfabric.dupinfo(info);
    weft_libfabric.freeinfo(list);
    return endpoint->info ? 0 : -FI_ENODATA;
}

static int open_queue(struct weft_endpoint *endpoint) {
    struct fi_cq_attr queue = {
        .size = QUEUE_ENTRIES, .format = FI_CQ_FORMAT_MSG, .wait_obj = FI_WAIT_FD};
    if (endpoint->provider->needs_wait_set) {
        struct fi_wait_attr set = {.wait_obj = FI_WAIT_FD};
        int error = fi_wait_open(endpoint->fabric, &set, &endpoint->wait_set);
        if (error) return error;
        queue.wait_obj = FI_WAIT_SET;
        queue.wait_set = endpoint->wait_set;
    }
    int error = fi_cq_open(endpoint->domain, &queue, &endpoint->cq, NULL);
    if (!error) return fi_control(&endpoint->cq->fid, FI_GETWAIT, &endpoint->wait_fd);
    if (endpoint->provider->medium != WEFT_MEDIUM_OTHER) return error;
    queue.wait_obj = FI_WAIT_NONE;
    return fi_cq_open(endpoint->domain, &queue, &endpoint->cq, NULL);
}

static int open_objects(struct weft_endpoint *endpoint, uint16_t port, int ranks) {
    struct fi_av_attr table = {.type = FI_AV_TABLE, .count = (size_t)ranks};
    int error = find_info(endpoint, port);
    if (!error) error = weft_libfabric.fabric(endpoint->info->fabric_attr, &endpoint->fabric, NULL);
    if (!error) error = fi_domain(endpoint->fabric, endpoint->info, &endpoint->domain, NULL);
    if (!error) error = open_queue(endpoint);
    if (!error) error = fi_av_open(endpoint->domain, &table, &endpoint->av, NULL);
    if (!error) error = fi_endpoint(endpoint->domain, endpoint->info, &endpoint->ep, NULL);
    if (!error) error = fi_ep_bind(endpoint->ep, &endpoint->av->fid, 0);
    if (!error) error = fi_ep_bind(endpoint->ep, &endpoint->cq->fid, FI_TRANSMIT | FI_RECV);
    if (!error) error = fi_enable(endpoint->ep);
    return error;
}

weft_status weft_endpoint_open(struct weft_endpoint *endpoint, const struct weft_provider *provider,
                               const struct weft_device *device,
                               const struct weft_fabric_config *config) {
    struct weft_port_range range = weft_settings.port_range;
    int ports = range.low ? range.high - range.low + 1 : 1;
    int error = -FI_EADDRINUSE;
    for (int tried = 0; tried < ports && error == -FI_EADDRINUSE; tried++) {
        /* Neighbours on a host start at different ports. */
        uint16_t port = (uint16_t)(range.low + (config->rank + tried) % ports);
        *endpoint = (struct weft_endpoint){.provider = provider, .device = *device, .wait_fd = -1};
        error = open_objects(endpoint, port, config->size);
        if (error) weft_endpoint_close(endpoint);
    }
    if (error == -FI_EADDRINUSE && range.low)
        return weft_fail(WEFT_ERR_LIMIT,
                         "no port of WEFT_PORT_RANGE=%u-%u is free on %s of %s; each rank of a "
                         "host needs one",
                         range.low, range.high, device->name, config->host);
    if (error) return weft_endpoint_fail(endpoint, error, "open an endpoint");
    endpoint->registers_local =
        weft_settings.strict_registration || endpoint->info->domain_attr->mr_mode & FI_MR_LOCAL;
    return WEFT_OK;
}

void weft_endpoint_close(struct weft_endpoint *endpoint) {
    /* The endpoint goes first: its posted operations refer to all the rest. */
    if (endpoint->ep) fi_close(&endpoint->ep->fid);
    while (endpoint->registrations.first)
        weft_endpoint_deregister(endpoint, WEFT_CONTAINER(endpoint->registrations.first,
                                                          struct weft_registration, link));
    if (endpoint->av) fi_close(&endpoint->av->fid);
    if (endpoint->cq) fi_close(&endpoint->cq->fid);
    if (endpoint->wait_set) fi_close(&endpoint->wait_set->fid);
    if (endpoint->domain) fi_close(&endpoint->domain->fid);
    if (endpoint->fabric) fi_close(&endpoint->fabric->fid);
    if (endpoint->info) weft_libfabric.freeinfo(endpoint->info);
    *endpoint = (struct weft_endpoint){
        .provider = endpoint->provider, .device = endpoint->device, .wait_fd = -1};
}

bool weft_endpoint_may_sleep(struct weft_endpoint *endpoint) {
    if (endpoint->wait_set) return fi_wait(endpoint->wait_set, 0) == -FI_ETIMEDOUT;
    struct fid *queue = &endpoint->cq->fid;
    return endpoint->wait_fd < 0 || fi_trywait(endpoint->fabric, &queue, 1) != -FI_EAGAIN;
}
