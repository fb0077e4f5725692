/* Starting and stopping a worker. */
#include "base/error.h"
#include "dispatch/internal.h"

#include <stdlib.h>

static void adopt(struct weft_worker *worker, struct weft_transport *transport,
                  void (*lose)(void *owner, int peer, const char *message)) {
    transport->owner = worker;
    transport->deliver = weft_inbox_deliver;
    transport->lose = lose;
}

weft_status weft_worker_start(struct weft_worker *worker, const struct weft_worker_config *config) {
    struct weft_endpoint **endpoints = calloc((size_t)config->job.size, sizeof *endpoints);
    if (!endpoints)
        return weft_fail(WEFT_ERR_NO_MEMORY, "no memory for a table of %d ranks", config->job.size);
    *worker = (struct weft_worker){
        .job = config->job,
        .node = config->node,
        .network = config->network,
        .threads = config->threads,
        .oversubscribed = config->oversubscribed,
        .endpoints = endpoints,
        .peer_count = config->job.size,
        .on_loss = config->on_loss,
    };
    adopt(worker, worker->node, weft_lose_node_peer);
    if (worker->network) adopt(worker, worker->network, weft_lose_network_peer);
    weft_worker_lock_start(worker);
    weft_polling_start(worker);
    weft_drain_start(worker);
    atomic_store(&worker->state, WEFT_WORKER_RUNNING);
    return WEFT_OK;
}

weft_status weft_worker_add_network(struct weft_worker *worker, struct weft_transport *network) {
    assert(weft_worker_is_held(worker) && !worker->network);
    adopt(worker, network, weft_lose_network_peer);
    worker->network = network;
    weft_status status = weft_progress_threads_add_network(worker);
    if (status != WEFT_OK) worker->network = NULL;
    weft_notify(worker); /* a thread that sleeps has had nobody watch the network */
    return status;
}

void weft_worker_disown(struct weft_worker *worker) {
    if (weft_worker_is_running(worker)) atomic_store(&worker->state, WEFT_WORKER_STOPPED);
    /* The child's new threads may get the ids of the parent's. */
    if (!weft_worker_is_held(worker)) atomic_store(&worker->lock.holder, NULL);
}

void weft_worker_stop(struct weft_worker *worker) {
    assert(!worker->progress_threads.node.started && !weft_worker_is_held(worker));
    atomic_store(&worker->state, WEFT_WORKER_STOPPED);
    for (int peer = 0; peer < worker->peer_count; peer++)
        if (worker->endpoints[peer]) weft_endpoint_destroy(worker->endpoints[peer]);
    free(worker->endpoints);
    worker->endpoints = NULL;
    free(worker->job.outsiders);
    worker->job.outsiders = NULL;
}
