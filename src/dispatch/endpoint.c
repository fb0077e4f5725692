#include "base/allocate.h"
#include "base/error.h"
#include "base/settings.h"
#include "dispatch/internal.h"

#include <stdio.h>
#include <stdlib.h>

/* In ranks. Each connection costs a descriptor, and on some networks megabytes of pinned memory. */
enum { MOST_EARLY_CONNECTIONS = 64 };

struct weft_endpoint *weft_endpoint_create(struct weft_worker *worker, int peer) {
    assert(weft_worker_is_held(worker) && peer >= 0 && peer < worker->peer_count);
    struct weft_endpoint *endpoint = weft_allocate_or_die(sizeof *endpoint, "an endpoint");
    struct weft_transport *transport = weft_transport_to(worker, peer);
    endpoint->worker = worker;
    endpoint->transport = transport;
    endpoint->peer = peer;
    bool is_outside = peer >= worker->job.size && transport->can.max_outside_frame;
    endpoint->max_frame =
        (unsigned)(is_outside ? transport->can.max_outside_frame : transport->can.max_frame);
    /* Without progress threads, nobody would send what is left behind when a call returns. */
    endpoint->batches = transport->can.prefers_batches && weft_settings.helper;
    endpoint->holds_sends = transport->ops->has_unsent && !weft_settings.helper;
    memset(endpoint->credits, (int)weft_settings.network_depth, sizeof endpoint->credits);
    worker->endpoints[peer] = endpoint;
    return endpoint;
}

void weft_endpoint_destroy(struct weft_endpoint *endpoint) {
    weft_batch_discard(endpoint);
    weft_inbox_discard(endpoint);
    free(endpoint->assemblies[0]);
    free(endpoint->assemblies[1]);
    free(endpoint->loss);
    free(endpoint);
}

weft_status weft_endpoints_add_job(struct weft_worker *worker, uint64_t id, int size,
                                   int *first_peer) {
    struct weft_job *job = &worker->job;
    if (!worker->network || !worker->network->ops->connect)
        return weft_fail(WEFT_ERR_UNSUPPORTED, "no open transport reaches outside the job");
    if (size > WEFT_MOST_PEERS - worker->peer_count)
        return weft_fail(WEFT_ERR_LIMIT, "a process can meet at most %d others", WEFT_MOST_PEERS);
    size_t count = (size_t)worker->peer_count + (size_t)size;
    struct weft_endpoint **endpoints = realloc(worker->endpoints, count * sizeof *endpoints);
    if (endpoints) worker->endpoints = endpoints;
    struct weft_outsider *outsiders =
        realloc(job->outsiders, (count - (size_t)job->size) * sizeof *outsiders);
    if (outsiders) job->outsiders = outsiders;
    if (!endpoints || !outsiders)
        return weft_fail(WEFT_ERR_NO_MEMORY, "no memory for a job of %d ranks", size);
    *first_peer = worker->peer_count;
    for (int rank = 0; rank < size; rank++) {
        int peer = worker->peer_count++;
        endpoints[peer] = NULL;
        *weft_outsider(worker, peer) = (struct weft_outsider){.process = {id, 0, rank}};
    }
    return WEFT_OK;
}

void weft_endpoint_invite(struct weft_worker *worker, int first_peer,
                          struct weft_address *address) {
    assert(weft_outsider(worker, first_peer)->process.rank == 0);
    worker->network->ops->address(worker->network, first_peer, address);
}

weft_status weft_endpoint_connect(struct weft_worker *worker, int peer, int node,
                                  const struct weft_address *address) {
    assert(peer >= worker->job.size && peer < worker->peer_count);
    struct weft_outsider *outsider = weft_outsider(worker, peer);
    if (worker->endpoints[peer] && worker->endpoints[peer]->loss)
        return weft_endpoint_failure(worker->endpoints[peer]);
    if (outsider->is_connected) return WEFT_OK;
    weft_status status = worker->network->ops->connect(worker->network, peer, address);
    outsider->process.node = node;
    outsider->is_connected = status == WEFT_OK;
    return status;
}

static bool has_departed(void *endpoint) { return !weft_endpoint_has_unsent(endpoint); }

static void describe_departure(void *context, char *text, size_t size) {
    const struct weft_endpoint *endpoint = context;
    snprintf(text, size, "the network to take what was sent to rank %d", endpoint->peer);
}

weft_status weft_endpoint_await_departure(struct weft_endpoint *endpoint) {
    if (has_departed(endpoint)) return WEFT_OK;
    struct weft_waiter waiter = {has_departed, describe_departure, endpoint,
                                 .peer = &endpoint->peer};
    weft_await(endpoint->worker, &waiter);
    return endpoint->loss ? weft_endpoint_failure(endpoint) : WEFT_OK;
}

weft_status weft_endpoints_connect_early(struct weft_worker *worker) {
    if (weft_settings.helper || !worker->network || worker->job.size > MOST_EARLY_CONNECTIONS)
        return WEFT_OK;
    /* A drain exchanges a marker with each of them. A peer that has had this rank's answer has
     * had its marker before that, so none goes to compute while it still owes an answer. */
    for (int peer = 0; peer < worker->job.size; peer++)
        if (weft_transport_to(worker, peer) == worker->network)
            weft_endpoint_to(worker, peer)->used_lanes |= 1U << WEFT_LANE_MESSAGE;
    weft_status status = weft_records_drain(worker);
    for (int peer = 0; peer < worker->job.size && status == WEFT_OK; peer++)
        if (worker->endpoints[peer])
            status = weft_endpoint_await_departure(worker->endpoints[peer]);
    return status;
}

bool weft_endpoint_transfer(struct weft_endpoint *endpoint, struct weft_direct *direct) {
    struct weft_transport *transport = endpoint->transport;
    struct weft_worker *worker = endpoint->worker;
    assert(weft_worker_is_held(worker));
    direct->peer = endpoint->peer;
    if (endpoint->loss) {
        direct->done(direct, WEFT_ERR_NETWORK);
        return true;
    }
    if (!transport->ops->direct(transport, direct)) return false;
    if (transport == worker->network) {
        weft_expect_network(worker);
        weft_ensure_progress(worker);
    }
    return true;
}

struct copy {
    struct weft_direct direct;
    weft_status status;
};

static void note_status(struct weft_direct *direct, weft_status status) {
    WEFT_CONTAINER(direct, struct copy, direct)->status = status;
}

bool weft_endpoint_copy(struct weft_endpoint *endpoint, struct weft_direct direct) {
    struct copy copy = {direct, WEFT_ERR_PENDING};
    copy.direct.done = note_status;
    if (!weft_endpoint_transfer(endpoint, &copy.direct)) return false;
    assert(copy.status != WEFT_ERR_PENDING);
    return copy.status == WEFT_OK;
}
