/* Moving the data of direct transfers. They are cut into pieces, of which a few are with the
 * provider at a time, and those of a large transfer are spread over the rails.
 *
 * Pieces may complete in any order, but leave their peer's ring in the order of their posts. If one
 * fails, all that are still in the ring are posted again, once the provider has given them back and
 * their paths have settled. */
#include "base/allocate.h"
#include "base/bytes.h"
#include "base/counters.h"
#include "fabric/state.h"

#include <rdma/fi_rma.h>

enum {
    PIECES_PER_RAIL = 16,
    PIECES_PER_TRANSFER = 8, /* on each rail */
    /* A smaller transfer is not worth a second rail, nor the connection that it takes. */
    STRIPED_BYTES = 128 * 1024,
    PAGE = 4096,
    /* Later ones wait for a tick, since a transfer that can never succeed must not spin. */
    PROMPT_REDOS = 8
};

struct weft_piece {
    struct weft_post post;
    struct weft_fabric_transfer *transfer;
    size_t bytes; /* 0 for a flush's read */
    bool has_succeeded;
};

/* A power of two, so that the counts may wrap around. */
static size_t ring_size(const struct weft_fabric_peer *peer) {
    return PIECES_PER_RAIL * (peer->rails > 2 ? WEFT_MAX_RAILS : peer->rails);
}

static struct weft_piece *piece_at(const struct weft_fabric_peer *peer, uint32_t number) {
    return &peer->transfers.ring[number & (ring_size(peer) - 1)];
}

unsigned weft_fabric_pieces_posted(const struct weft_fabric_peer *peer) {
    unsigned pieces = 0;
    for (unsigned rail = 0; rail < peer->rails; rail++) pieces += peer->paths[rail].pieces;
    return pieces;
}

static void *descriptor_of(const struct weft_fabric_transfer *transfer, unsigned rail) {
    if (transfer->bounce) return transfer->bounce->descriptors[rail];
    return transfer->local ? transfer->local->on[rail]->descriptor : NULL;
}

/* A flush reads one byte, which cannot pass earlier writes on its way into the target's memory. */
static int post_rma(struct weft_fabric *fabric, struct weft_piece *piece, unsigned rail) {
    const struct weft_fabric_transfer *transfer = piece->transfer;
    const struct weft_direct *direct = transfer->direct;
    struct iovec local = {fabric->scratch->bytes, 1};
    void *descriptor = fabric->scratch->descriptors[rail];
    if (piece->bytes > 0) {
        char *base = transfer->bounce ? transfer->bounce->bytes : direct->local.base;
        local = (struct iovec){base + transfer->posted, piece->bytes};
        descriptor = descriptor_of(transfer, rail);
    }
    struct fi_rma_iov remote = {.addr = direct->remote.address + transfer->posted,
                                .len = local.iov_len,
                                .key = direct->remote.keys[rail]};
    struct fi_msg_rma message = {.msg_iov = &local,
                                 .desc = &descriptor,
                                 .iov_count = 1,
                                 .addr = piece->post.peer->addresses[rail],
                                 .rma_iov = &remote,
                                 .rma_iov_count = 1,
                                 .context = &piece->post.context};
    struct fid_ep *ep = fabric->network.rails[rail].ep;
    if (!ep) return -FI_ENETDOWN;
    if (direct->kind != WEFT_DIRECT_PUT) return (int)fi_readmsg(ep, &message, FI_COMPLETION);
    uint64_t announce = fabric->provider->announce_puts ? FI_REMOTE_CQ_DATA : 0;
    return (int)fi_writemsg(ep, &message, FI_COMPLETION | FI_DELIVERY_COMPLETE | announce);
}

static bool post_piece(struct weft_fabric *fabric, struct weft_fabric_peer *peer,
                       struct weft_fabric_transfer *transfer, unsigned rail, size_t bytes) {
    struct weft_transfers *transfers = &peer->transfers;
    if (!transfers->ring)
        transfers->ring =
            weft_allocate_or_die(ring_size(peer) * sizeof *transfers->ring, "a direct transfer");
    struct weft_piece *piece = piece_at(peer, transfers->posted);
    *piece = (struct weft_piece){.post = {.kind = WEFT_POST_PIECE, .rail = rail, .peer = peer},
                                 .transfer = transfer,
                                 .bytes = bytes};
    if (!weft_fabric_took(fabric, peer, rail, post_rma(fabric, piece, rail))) return false;
    transfer->posted += bytes;
    transfer->pieces++;
    transfers->posted++;
    transfers->bytes[rail] += bytes;
    peer->paths[rail].pieces++;
    fabric->rails[rail].pieces++;
    if (transfer->direct->kind == WEFT_DIRECT_PUT && !fabric->transport.can.puts_complete_remotely)
        transfers->unconfirmed_rails |= (uint8_t)(1U << rail);
    return true;
}

/* All peers share the provider's queue. Its second half is for those that have nothing in it. */
static bool has_room(const struct weft_fabric *fabric, const struct weft_fabric_peer *peer,
                     unsigned rail) {
    const struct weft_path *path = &peer->paths[rail];
    return path->state == WEFT_PATH_UP &&
           peer->transfers.posted - peer->transfers.finished < ring_size(peer) &&
           (path->pieces == 0 ||
            (path->pieces < PIECES_PER_RAIL &&
             fabric->rails[rail].pieces < fabric->network.rails[rail].info->tx_attr->size / 2));
}

/* Of the rails in the set, the one with the least to do for this peer; at a tie, the frames'. */
static unsigned idlest_rail(const struct weft_fabric_peer *peer, unsigned rails) {
    unsigned best = WEFT_NO_RAIL;
    for (unsigned i = 0; i < peer->rails; i++) {
        unsigned rail = (peer->frames.rail + i) % peer->rails;
        if (rails >> rail & 1 &&
            (best == WEFT_NO_RAIL || peer->transfers.bytes[rail] < peer->transfers.bytes[best]))
            best = rail;
    }
    return best;
}

static size_t piece_bytes(const struct weft_fabric *fabric, const struct weft_fabric_peer *peer,
                          const struct weft_fabric_transfer *transfer) {
    size_t bytes = transfer->direct->local.bytes;
    size_t most =
        weft_min(fabric->provider->max_piece, fabric->network.rails[0].info->ep_attr->max_msg_size);
    if (bytes >= STRIPED_BYTES) most = weft_min(most, weft_round_up(bytes / peer->rails + 1, PAGE));
    return weft_min(most, bytes - transfer->posted);
}

/* These two return whether the transfer is now wholly posted. */

static bool post_data(struct weft_fabric *fabric, struct weft_fabric_peer *peer,
                      struct weft_fabric_transfer *transfer) {
    size_t bytes = transfer->direct->local.bytes;
    unsigned rails = bytes >= STRIPED_BYTES ? (1U << peer->rails) - 1 : 1U << peer->frames.rail;
    bool was_refused = false;
    while (rails && transfer->posted < bytes &&
           transfer->pieces < PIECES_PER_TRANSFER * peer->rails) {
        unsigned rail = idlest_rail(peer, rails);
        bool fits = has_room(fabric, peer, rail);
        if (fits && post_piece(fabric, peer, transfer, rail, piece_bytes(fabric, peer, transfer)))
            continue;
        was_refused |= fits;
        rails &= ~(1U << rail);
    }
    if (was_refused && transfer->posted < bytes && weft_fabric_pieces_posted(peer) == 0)
        weft_fabric_retry_later(fabric, peer);
    return transfer->posted == bytes;
}

/* The puts on a path that is down have taken effect before its fence. */
static bool post_confirmations(struct weft_fabric *fabric, struct weft_fabric_peer *peer,
                               struct weft_fabric_transfer *flush) {
    flush->confirms |= peer->transfers.unconfirmed_rails;
    flush->to_confirm |= peer->transfers.unconfirmed_rails;
    peer->transfers.unconfirmed_rails = 0;
    for (unsigned rail = 0; rail < peer->rails; rail++) {
        if (!(flush->to_confirm >> rail & 1)) continue;
        if (peer->paths[rail].state != WEFT_PATH_DOWN) {
            if (!has_room(fabric, peer, rail)) continue;
            if (!post_piece(fabric, peer, flush, rail, 0)) {
                weft_fabric_retry_later(fabric, peer);
                continue;
            }
        }
        flush->to_confirm &= (uint8_t) ~(1U << rail);
    }
    return flush->to_confirm == 0;
}

static bool may_redo(const struct weft_fabric_peer *peer) {
    const struct weft_transfers *transfers = &peer->transfers;
    for (unsigned rail = 0; rail < peer->rails; rail++)
        if (transfers->failed_rails >> rail & 1 && !weft_path_is_settled(&peer->paths[rail]))
            return false;
    return weft_fabric_pieces_posted(peer) == 0 &&
           (transfers->redos < PROMPT_REDOS || transfers->ticks_since_redo > 0);
}

static void rewind_ring(struct weft_fabric_peer *peer) {
    struct weft_transfers *transfers = &peer->transfers;
    weft_count(WEFT_COUNT_FABRIC_RESENDS, transfers->posted - transfers->finished);
    transfers->next_to_post = &piece_at(peer, transfers->finished)->transfer->link;
    while (transfers->posted != transfers->finished) {
        struct weft_piece *piece = piece_at(peer, --transfers->posted);
        piece->transfer->posted -= piece->bytes;
        piece->transfer->pieces--;
        piece->transfer->to_confirm = piece->transfer->confirms;
    }
    transfers->failed_rails = 0;
    transfers->redos++;
    transfers->ticks_since_redo = 0;
}

bool weft_fabric_post_pieces(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    struct weft_transfers *transfers = &peer->transfers;
    if (peer->state != WEFT_PEER_USABLE || (transfers->failed_rails && !may_redo(peer)))
        return false;
    if (transfers->failed_rails) rewind_ring(peer);
    uint32_t before = transfers->posted;
    while (transfers->next_to_post) {
        struct weft_fabric_transfer *transfer = weft_fabric_transfer_at(transfers->next_to_post);
        bool is_flush = transfer->direct->kind == WEFT_DIRECT_FLUSH;
        if (!(is_flush ? post_confirmations : post_data)(fabric, peer, transfer)) break;
        transfers->next_to_post = transfer->link.next;
    }
    return transfers->posted != before;
}

static void take_back(struct weft_fabric *fabric, struct weft_piece *piece, bool has_failed) {
    struct weft_fabric_peer *peer = piece->post.peer;
    unsigned rail = piece->post.rail;
    peer->transfers.bytes[rail] -= piece->bytes;
    peer->transfers.failed_rails |= (uint8_t)((unsigned)has_failed << rail);
    peer->paths[rail].pieces--;
    fabric->rails[rail].pieces--;
    piece->post.rail = WEFT_NO_RAIL;
    piece->has_succeeded = !has_failed;
}

void weft_fabric_piece_done(struct weft_fabric *fabric, struct weft_post *post, bool has_failed) {
    struct weft_fabric_peer *peer = post->peer;
    struct weft_transfers *transfers = &peer->transfers;
    take_back(fabric, WEFT_CONTAINER(post, struct weft_piece, post), has_failed);
    while (transfers->finished != transfers->posted &&
           piece_at(peer, transfers->finished)->has_succeeded) {
        piece_at(peer, transfers->finished++)->transfer->pieces--;
        transfers->redos = transfers->fruitless_ticks = 0;
    }
    weft_fabric_post_pieces(fabric, peer);
    weft_fabric_finish_transfers(fabric, peer);
}

void weft_fabric_void_pieces(struct weft_fabric *fabric, struct weft_fabric_peer *peer,
                             unsigned rail) {
    const struct weft_transfers *transfers = &peer->transfers;
    for (uint32_t number = transfers->finished;
         number != transfers->posted && peer->paths[rail].pieces > 0; number++)
        if (piece_at(peer, number)->post.rail == rail)
            take_back(fabric, piece_at(peer, number), true);
}
