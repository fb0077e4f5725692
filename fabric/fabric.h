/* Opening the libfabric transport. */
#ifndef WEFT_FABRIC_FABRIC_H
#define WEFT_FABRIC_FABRIC_H

#include "base/agreement.h"
#include "fabric/offer.h"
#include "transport/transport.h"

struct weft_fabric_config {
    int rank;
    uint64_t job_key; /* secret; frames without it are dropped */
    bool one_machine; /* loopback reaches all ranks; for weft_fabric_open it is a guess */
    const char *host; /* this rank's host name, for messages */
    /* How far a device is from this rank's cores, by its name; lower is nearer. May be null. */
    int (*device_distance)(const char *device);
    struct weft_exchange ranks;
};

/* Does ahead of weft_fabric_open what takes long and needs no other rank. That reports any failure.
 */
void weft_fabric_load(int job_size);

/* Collective over the job: loads libfabric, agrees on a provider and a network, and exchanges
 * addresses. If one rank fails, all do, with its reason. */
weft_status weft_fabric_open(const struct weft_fabric_config *config,
                             struct weft_transport **transport);

/* For processes of several jobs that are about to connect, of which some have no transport yet.
 * Each makes an offer, and all then settle with the offers of all. The configuration's rank and
 * size are among those processes, and it needs no exchange.
 *
 * `open` is this process's transport or null. With `avoids_loopback`, processes of one machine
 * choose a network on which others can join them later. */
weft_status weft_fabric_offer(const struct weft_fabric_config *config, struct weft_transport *open,
                              bool avoids_loopback, struct weft_offer *offer);

/* Fails if no network joins them. If `*transport` is null, opens one that reaches only other jobs.
 */
weft_status weft_fabric_settle(const struct weft_fabric_config *config,
                               const struct weft_offer *offers, int job_rank,
                               struct weft_transport **transport);

/* The provider, the device and the address by which a peer is reached, for reports. */
void weft_fabric_describe_route(struct weft_transport *transport, int peer, char *text,
                                size_t size);

/* Calls `line` for each provider and device that could be used. Needs no job. */
weft_status weft_fabric_list(void (*line)(const char *text, void *context), void *context);

#endif
