/* A rail: libfabric's domain, completion queue and endpoint on one device, and the memory that is
 * registered with it. */
#ifndef WEFT_FABRIC_RAIL_H
#define WEFT_FABRIC_RAIL_H

#include "base/list.h"
#include "fabric/monitor.h"
#include "fabric/survey.h"

#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>

union weft_rail_address {
    union weft_socket_address socket;
    uint8_t bytes[64];
};

struct weft_registration_cache {
    struct weft_list entries; /* the most recently used first */
    size_t count;
    size_t idle_bytes;      /* of the entries that have no user */
    size_t most_idle_bytes; /* 0 if nothing is cached */
    unsigned changes_seen;  /* of the monitor's */
    bool is_started;
};

struct weft_rail {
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
    bool lacked_memory;             /* in its last attempt to register some */
    struct weft_list registrations; /* that are not in the cache */
    struct weft_registration_cache cache;
};

/* It may cover more than a user asked for, and have several users. */
struct weft_rail_registration {
    struct weft_link link;
    uintptr_t start;
    size_t bytes;
    uint64_t access;
    struct fid_mr *region;
    void *descriptor;
    unsigned users;
    bool is_cached;
    struct weft_monitored range; /* while it is cached */
};

/* Listens on a port of WEFT_PORT_RANGE. After a failure nothing is left to close. */
weft_status weft_rail_open(struct weft_rail *rail, const struct weft_provider *provider,
                           const struct weft_device *device,
                           const struct weft_fabric_config *config);

/* Opens and enables `ep` for this description, with a queue of its own: ofi_rxm leaves a closed
 * endpoint in its queue's wait set. Returns 0 or libfabric's negative error. */
int weft_rail_open_endpoint(struct weft_rail *rail, struct fi_info *info);

/* Closes as much of the two as is open. */
void weft_rail_close_endpoint(struct weft_rail *rail);

/* Also ends the registrations that are left. Does nothing to a zeroed rail. */
void weft_rail_close(struct weft_rail *rail);

/* Fails with libfabric's reason for the negative `error`, and the limit that may be behind it. */
weft_status weft_rail_fail(const struct weft_rail *rail, int error, const char *action);

/* A clause for messages about the limits that the provider may have met, or "". */
const char *weft_rail_limit_hint(const struct weft_rail *rail, char *text, size_t size);

/* Returns `text`. */
const char *weft_rail_address_text(const struct weft_rail *rail,
                                   const union weft_rail_address *address,
                                   char text[WEFT_ADDRESS_TEXT]);

/* Returns whether the queue is empty and wait_fd will tell when that changes. */
bool weft_rail_may_sleep(struct weft_rail *rail);

/* Returns 0 or libfabric's negative error. */
int weft_rail_register(struct weft_rail *rail, void *memory, size_t bytes, uint64_t access,
                       struct weft_rail_registration **registration);

/* The device may keep its access, for the next user of this memory. */
void weft_rail_deregister(struct weft_rail *rail, struct weft_rail_registration *registration);

/* Deregisters memory that an abandoned transfer may still reach. The device loses its access as
 * soon as the registration has no other user. */
void weft_rail_revoke(struct weft_rail *rail, struct weft_rail_registration *registration);

/* Ends cached registrations of memory that the program has given back. Cheap if there are none. */
void weft_rail_unpin_freed_memory(struct weft_rail *rail);

/* For weft_rail_close: ends every registration. */
void weft_rail_close_regions(struct weft_rail *rail);

/* What peers need to reach registered memory. */
struct weft_remote_memory weft_rail_remote(const struct weft_rail *rail,
                                           const struct weft_rail_registration *registration,
                                           const void *memory);

#endif
