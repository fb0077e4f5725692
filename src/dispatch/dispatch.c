#include "dispatch/dispatch.h"

#include "base/error.h"
#include "base/settings.h"
#include "dispatch/engine.h"
#include "dispatch/internal.h"

#include <stdlib.h>

struct weft_dispatch_config weft_job;
struct weft_peer **weft_peers;
struct weft_record_kind weft_record_kinds[WEFT_KINDS];

struct weft_peer *weft_peer_create(int rank) {
    struct weft_peer *peer = weft_allocate_or_die(sizeof *peer, "a peer's state");
    peer->rank = rank;
    peer->transport = weft_route(rank);
    memset(peer->credits, (int)weft_settings.network_depth, sizeof peer->credits);
    weft_peers[rank] = peer;
    return peer;
}

static void destroy_peer(struct weft_peer *peer) {
    weft_batch_discard(peer);
    weft_outbox_discard(peer);
    weft_inbox_discard(peer);
    free(peer->assemblies[0]);
    free(peer->assemblies[1]);
    free(peer);
}

void weft_record_register(unsigned kind, const struct weft_record_kind *description) {
    weft_record_kinds[kind] = *description;
}

bool weft_direct_start(struct weft_direct *direct) {
    struct weft_transport *transport = weft_route(direct->peer);
    if (!transport->ops->direct(transport, direct)) return false;
    if (transport != weft_job.far) return true;
    weft_expect_fabric();
    weft_helper_watch();
    return true;
}

weft_status weft_dispatch_start(const struct weft_dispatch_config *config) {
    weft_peers = calloc((size_t)config->size, sizeof *weft_peers);
    if (!weft_peers)
        return weft_fail(WEFT_ERR_NO_MEMORY, "no memory for a table of %d ranks", config->size);
    weft_job = *config;
    weft_job.near->deliver = weft_inbox_deliver;
    if (weft_job.far) weft_job.far->deliver = weft_inbox_deliver;
    weft_progress_start();
    weft_drain_start();
    weft_active_start();
    weft_engine_start(config->threads);
    return WEFT_OK;
}

void weft_dispatch_stop(void) {
    weft_engine_stop();
    for (int rank = 0; rank < weft_job.size; rank++)
        if (weft_peers[rank]) destroy_peer(weft_peers[rank]);
    weft_progress_stop();
    free(weft_peers);
    weft_peers = NULL;
}
