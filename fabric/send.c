/* Sending frames. The provider may refuse one, as it does while it connects; that frame then waits
 * here, and there is no room for another to the same peer. */
#include "base/counters.h"
#include "fabric/state.h"

/* A peer that has stopped reading must leave buffers for the others. */
static bool has_its_share(const struct weft_fabric *fabric, const struct weft_fabric_peer *peer) {
    return peer->sends > fabric->sends.count / 4;
}

static struct weft_fabric_header *header_of(struct weft_fabric_peer *peer) {
    return peer->filling ? peer->filling->buffer : (void *)peer->small;
}

void *weft_fabric_reserve(struct weft_transport *transport, int rank, size_t size) {
    struct weft_fabric *fabric = weft_fabric_of(transport);
    struct weft_fabric_peer *peer = weft_fabric_peer(fabric, rank);
    if (peer->unsent) return NULL;
    if (sizeof(struct weft_fabric_header) + size <= fabric->inject_bytes) {
        peer->filling = NULL;
    } else {
        if (!fabric->sends.idle.first || has_its_share(fabric, peer)) return NULL;
        peer->filling = WEFT_CONTAINER(weft_list_pop(&fabric->sends.idle), struct weft_post, link);
    }
    return header_of(peer) + 1;
}

static ssize_t post_frame(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    struct weft_post *post = peer->filling;
    fi_addr_t address = (fi_addr_t)peer->rank;
    if (!post) return fi_inject(fabric->rail.ep, peer->small, peer->unsent, address);

    post->peer = peer;
    ssize_t error = fi_send(fabric->rail.ep, post->buffer, peer->unsent, fabric->sends.descriptor,
                            address, &post->context);
    if (!error) {
        peer->sends++;
        fabric->unfinished++;
    }
    return error;
}

bool weft_fabric_send_unsent(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    ssize_t error = post_frame(fabric, peer);
    if (error) {
        weft_fabric_refused(fabric, peer, (int)error);
        return false;
    }
    peer->unsent = 0;
    weft_fabric_in_touch(fabric, peer);
    return true;
}

void weft_fabric_commit(struct weft_transport *transport, int rank, size_t size, bool urgent) {
    (void)urgent;
    struct weft_fabric *fabric = weft_fabric_of(transport);
    struct weft_fabric_peer *peer = fabric->peers[rank];
    *header_of(peer) = (struct weft_fabric_header){.job_key = fabric->job_key,
                                                   .source = (uint32_t)fabric->rank,
                                                   .number = peer->next_number++};
    peer->unsent = sizeof(struct weft_fabric_header) + size;
    weft_fabric_send_unsent(fabric, peer);
    weft_count(WEFT_COUNT_FABRIC_FRAMES_SENT, 1);
    weft_count(WEFT_COUNT_FABRIC_BYTES_SENT, size);
}

void weft_fabric_sent(struct weft_fabric *fabric, struct weft_post *post) {
    post->peer->sends--;
    fabric->unfinished--;
    /* The buffer used last is the one in the cache. */
    weft_list_prepend(&fabric->sends.idle, &post->link);
}
