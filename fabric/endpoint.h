/* libfabric's objects for one rank: an endpoint, its queue, and registered memory. */
#ifndef WEFT_FABRIC_ENDPOINT_H
#define WEFT_FABRIC_ENDPOINT_H

#include "base/list.h"
#include "fabric/survey.h"

#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>

struct weft_endpoint {
    struct fid_ep *ep;
    struct fid_cq *cq;
    struct fid_av *av;
    struct fid_wait *wait_set; /* only where the provider needs one */
    struct fid_domain *domain;
    struct fid_fabric *fabric;
    struct fi_info *info;
    const struct weft_provider *provider;
    struct weft_device device;
    int wait_fd; /* readable when there is work; -1 if the provider has none */
    bool registers_local;
    struct weft_list registrations;
};

struct weft_registration {
    struct weft_link link;
    struct fid_mr *region;
    void *descriptor;
};

/* Listens on a port of WEFT_PORT_RANGE. After a failure nothing is left to close. */
weft_status weft_endpoint_open(struct weft_endpoint *endpoint, const struct weft_provider *provider,
                               const struct weft_device *device,
                               const struct weft_fabric_config *config);

/* Also ends the registrations that are left. Does nothing to a zeroed endpoint. */
void weft_endpoint_close(struct weft_endpoint *endpoint);

/* Fails with libfabric's reason for the negative `error`, and the limit that may be behind it. */
weft_status weft_endpoint_fail(const struct weft_endpoint *endpoint, int error, const char *action);

/* A clause for messages about the limits that the provider may have met, or "". */
const char *weft_endpoint_limit_hint(const struct weft_endpoint *endpoint, char *text, size_t size);

/* Returns whether the queue is empty and wait_fd will tell when that changes. */
bool weft_endpoint_may_sleep(struct weft_endpoint *endpoint);

/* Returns 0 or libfabric's negative error. */
int weft_endpoint_register(struct weft_endpoint *endpoint, void *memory, size_t bytes,
                           uint64_t access, struct weft_registration **registration);
void weft_endpoint_deregister(struct weft_endpoint *endpoint,
                              struct weft_registration *registration);

/* What peers need to reach registered memory. */
struct weft_remote_memory weft_endpoint_remote(const struct weft_endpoint *endpoint,
                                               const struct weft_registration *registration,
                                               const void *memory);

#endif
