/* What happens when a transport has lost a peer: everything that depended on the peer fails, and
 * then the worker's `on_loss` decides whether the job goes on, unless the peer is of a job that
 * this one no longer needs. */
#include "base/allocate.h"
#include "base/error.h"
#include "dispatch/internal.h"

void weft_on_endpoint_loss(struct weft_worker *worker,
                           void (*handler)(struct weft_endpoint *endpoint)) {
    size_t slot = 0;
    while (slot < WEFT_LOSS_HANDLERS - 1 && worker->loss_handlers[slot]) slot++;
    assert(!worker->loss_handlers[slot]);
    worker->loss_handlers[slot] = handler;
}

weft_status weft_endpoint_failure(const struct weft_endpoint *endpoint) {
    assert(endpoint->loss);
    return weft_fail(WEFT_ERR_NETWORK, "%s", endpoint->loss);
}

static void lose_endpoint(struct weft_endpoint *endpoint, const char *message) {
    struct weft_worker *worker = endpoint->worker;
    assert(worker->polling.in_progress);
    if (endpoint->loss) return;
    size_t size = strlen(message) + 1;
    endpoint->loss = memcpy(weft_allocate_or_die(size, "an error message"), message, size);
    bool is_needed = weft_peer_is_needed(worker, endpoint->peer);
    if (!is_needed) weft_drain_forget(endpoint);
    worker->has_losses |= weft_need_for(worker, endpoint->peer) != WEFT_NEED_NONE;
    if (is_needed && !worker->first_lost) worker->first_lost = endpoint;
    /* Every later reservation fails for lack of credit, so sending needs no test of its own. */
    memset(endpoint->credits, 0, sizeof endpoint->credits);
    weft_batch_discard(endpoint);
    weft_outbox_fail(endpoint);
    for (size_t i = 0; i < WEFT_LOSS_HANDLERS && worker->loss_handlers[i]; i++)
        worker->loss_handlers[i](endpoint);
    weft_notify(worker);
    if (is_needed && !worker->peers_may_leave) worker->on_loss(endpoint);
}

static void lose(struct weft_worker *worker, const struct weft_transport *transport, int peer,
                 const char *message) {
    if (peer != WEFT_EVERY_PEER) {
        lose_endpoint(weft_endpoint_to(worker, peer), message);
        return;
    }
    for (peer = 0; peer < worker->peer_count; peer++)
        if (weft_transport_to(worker, peer) == transport)
            lose_endpoint(weft_endpoint_to(worker, peer), message);
}

void weft_lose_node_peer(void *owner, int peer, const char *message) {
    struct weft_worker *worker = owner;
    lose(worker, worker->node, peer, message);
}

void weft_lose_network_peer(void *owner, int peer, const char *message) {
    struct weft_worker *worker = owner;
    lose(worker, worker->network, peer, message);
}
