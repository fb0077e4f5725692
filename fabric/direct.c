/* Direct transfers. Those to one peer are cut into pieces, of which a few are with the provider at
 * a time, and complete in the order of their starts. */
#include "base/allocate.h"
#include "base/bytes.h"
#include "base/counters.h"
#include "base/log.h"
#include "fabric/state.h"

#include <assert.h>
#include <rdma/fi_rma.h>
#include <stdlib.h>

enum { PIECES_PER_TRANSFER = 8, PIECES_PER_PEER = 16 };

struct transfer {
    struct weft_link link;
    struct weft_direct *direct;
    struct weft_rail_registration *local; /* null where the provider needs none */
    size_t unposted;                      /* bytes */
    bool needs_confirmation;              /* a flush whose read is yet to be posted */
    unsigned pieces;                      /* with the provider */
};

static struct transfer *transfer_of(struct weft_link *link) {
    return WEFT_CONTAINER(link, struct transfer, link);
}

static bool register_or_warn(struct weft_fabric *fabric, void *memory, size_t bytes,
                             uint64_t access, struct weft_rail_registration **registration) {
    int error = weft_rail_register(&fabric->network.rails[0], memory, bytes, access, registration);
    if (!error) return true;
    char hint[160];
    weft_rail_limit_hint(&fabric->network.rails[0], hint, sizeof hint);
    /* Memory that no device can take, such as a read-only mapping, is not the user's problem. */
    bool worth_a_warning = error == -FI_ENOMEM && !fabric->warned_of_registration;
    fabric->warned_of_registration |= worth_a_warning;
    weft_log(worth_a_warning ? WEFT_LOG_WARNING : WEFT_LOG_DEBUG,
             "cannot register %zu bytes with %s, so they are copied instead: %s%s", bytes,
             fabric->network.rails[0].device.name, weft_libfabric.strerror(-error), hint);
    return false;
}

bool weft_fabric_register(struct weft_transport *transport, struct weft_memory memory,
                          struct weft_remote_memory *remote,
                          struct weft_registration **registration) {
    struct weft_fabric *fabric = weft_fabric_of(transport);
    uint64_t access = FI_REMOTE_READ | (memory.is_read_only ? 0 : FI_REMOTE_WRITE);
    struct weft_rail_registration *made;
    if (memory.kind != WEFT_MEMORY_HOST || memory.bytes == 0 ||
        !register_or_warn(fabric, memory.base, memory.bytes, access, &made))
        return false;
    *remote = weft_rail_remote(&fabric->network.rails[0], made, memory.base);
    *registration = (struct weft_registration *)made;
    fabric->exposed++;
    return true;
}

void weft_fabric_deregister(struct weft_transport *transport,
                            struct weft_registration *registration) {
    struct weft_fabric *fabric = weft_fabric_of(transport);
    if (!registration) return;
    weft_rail_deregister(&fabric->network.rails[0], (struct weft_rail_registration *)registration);
    fabric->exposed--;
}

/* Moves `local`'s bytes to or from this offset of the transfer's remote memory. */
static ssize_t post_rma(struct weft_fabric *fabric, const struct weft_direct *direct, bool is_write,
                        size_t offset, struct iovec local, void *descriptor,
                        struct weft_post *post) {
    struct fi_rma_iov remote = {.addr = direct->remote.address + offset,
                                .len = local.iov_len,
                                .key = direct->remote.keys[0]};
    struct fi_msg_rma message = {.msg_iov = &local,
                                 .desc = &descriptor,
                                 .iov_count = 1,
                                 .addr = post->peer->address,
                                 .rma_iov = &remote,
                                 .rma_iov_count = 1,
                                 .context = &post->context};
    struct fid_ep *ep = fabric->network.rails[0].ep;
    if (!is_write) return fi_readmsg(ep, &message, FI_COMPLETION);
    uint64_t announce = fabric->network.rails[0].provider->announce_puts ? FI_REMOTE_CQ_DATA : 0;
    return fi_writemsg(ep, &message, FI_COMPLETION | FI_DELIVERY_COMPLETE | announce);
}

static ssize_t post_data(struct weft_fabric *fabric, struct transfer *transfer,
                         struct weft_post *post) {
    const struct weft_direct *direct = transfer->direct;
    const struct weft_rail *rail = &fabric->network.rails[0];
    size_t most = weft_min(rail->provider->max_piece, rail->info->ep_attr->max_msg_size);
    size_t offset = direct->local.bytes - transfer->unposted;
    struct iovec local = {.iov_base = (char *)direct->local.base + offset,
                          .iov_len = weft_min(most, transfer->unposted)};
    ssize_t error = post_rma(fabric, direct, direct->kind == WEFT_DIRECT_PUT, offset, local,
                             transfer->local ? transfer->local->descriptor : NULL, post);
    if (!error) transfer->unposted -= local.iov_len;
    return error;
}

/* A read cannot pass earlier writes on its way into the target's memory. */
static ssize_t post_confirmation(struct weft_fabric *fabric, struct transfer *transfer,
                                 struct weft_post *post) {
    struct iovec local = {.iov_base = fabric->scratch.buffer, .iov_len = 1};
    ssize_t error =
        post_rma(fabric, transfer->direct, false, 0, local, fabric->scratch.descriptor, post);
    if (!error) transfer->needs_confirmation = false;
    return error;
}

static bool is_all_posted(const struct transfer *transfer) {
    return transfer->unposted == 0 && !transfer->needs_confirmation;
}

/* All peers share the provider's queue. Its second half is for those that have nothing in it. */
static bool has_room(const struct weft_fabric *fabric, const struct weft_fabric_peer *peer,
                     const struct transfer *transfer) {
    uint32_t pieces = weft_backlog_size(&peer->pieces);
    return pieces == 0 || (pieces < PIECES_PER_PEER && transfer->pieces < PIECES_PER_TRANSFER &&
                           fabric->pieces < fabric->network.rails[0].info->tx_attr->size / 2);
}

static bool post_piece(struct weft_fabric *fabric, struct weft_fabric_peer *peer,
                       struct transfer *transfer) {
    struct weft_post *post = &peer->piece_posts[peer->pieces.posted % PIECES_PER_PEER];
    *post = (struct weft_post){.kind = WEFT_POST_PIECE, .peer = peer, .buffer = transfer};
    ssize_t error = transfer->unposted ? post_data(fabric, transfer, post)
                                       : post_confirmation(fabric, transfer, post);
    if (error) {
        peer->piece_refused = true;
        weft_fabric_refused(fabric, peer, (int)error);
        return false;
    }
    transfer->pieces++;
    peer->pieces.posted++;
    fabric->pieces++;
    weft_fabric_note_connection(fabric, peer);
    return true;
}

bool weft_fabric_post_pieces(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    uint32_t before = peer->pieces.posted;
    peer->piece_refused = false;
    while (peer->next_to_post && peer->state == WEFT_PEER_USABLE) {
        struct transfer *transfer = transfer_of(peer->next_to_post);
        if (is_all_posted(transfer)) {
            peer->next_to_post = transfer->link.next;
        } else if (!has_room(fabric, peer, transfer) || !post_piece(fabric, peer, transfer)) {
            break;
        }
    }
    return peer->pieces.posted != before;
}

/* Null if the local memory cannot be used. */
static struct transfer *make_put_or_get(struct weft_fabric *fabric, struct weft_fabric_peer *peer,
                                        struct weft_direct *direct) {
    bool is_put = direct->kind == WEFT_DIRECT_PUT;
    struct transfer *transfer = calloc(1, sizeof *transfer);
    if (!transfer || (fabric->network.rails[0].registers_local &&
                      !register_or_warn(fabric, direct->local.base, direct->local.bytes,
                                        is_put ? FI_WRITE : FI_READ, &transfer->local))) {
        free(transfer);
        return NULL;
    }
    transfer->unposted = direct->local.bytes;
    if (is_put && !fabric->transport.can.puts_complete_remotely) peer->has_unconfirmed_puts = true;
    weft_count(WEFT_COUNT_FABRIC_DIRECT_TRANSFERS, 1);
    weft_count(WEFT_COUNT_FABRIC_DIRECT_BYTES, direct->local.bytes);
    return transfer;
}

static struct transfer *make_flush(struct weft_fabric_peer *peer) {
    struct transfer *transfer = weft_allocate_or_die(sizeof *transfer, "a flush");
    transfer->needs_confirmation = peer->has_unconfirmed_puts;
    peer->has_unconfirmed_puts = false;
    return transfer;
}

static bool has_nothing_to_do(const struct weft_fabric_peer *peer,
                              const struct weft_direct *direct) {
    if (direct->kind != WEFT_DIRECT_FLUSH) return direct->local.bytes == 0;
    return !peer->transfers.first && !peer->has_unconfirmed_puts;
}

bool weft_fabric_direct(struct weft_transport *transport, struct weft_direct *direct) {
    struct weft_fabric *fabric = weft_fabric_of(transport);
    struct weft_fabric_peer *peer = weft_fabric_peer(fabric, direct->peer);
    assert(peer->state != WEFT_PEER_INVITED);
    bool is_flush = direct->kind == WEFT_DIRECT_FLUSH;
    if (!is_flush && direct->local.kind != WEFT_MEMORY_HOST) return false;
    if (peer->state == WEFT_PEER_LOST || has_nothing_to_do(peer, direct)) {
        direct->done(direct, peer->state == WEFT_PEER_LOST ? WEFT_ERR_NETWORK : WEFT_OK);
        return true;
    }
    struct transfer *transfer = is_flush ? make_flush(peer) : make_put_or_get(fabric, peer, direct);
    if (!transfer) return false;
    transfer->direct = direct;
    if (!peer->piece_posts)
        peer->piece_posts =
            weft_allocate_or_die(PIECES_PER_PEER * sizeof *peer->piece_posts, "a transfer");
    weft_list_append(&peer->transfers, &transfer->link);
    if (!peer->next_to_post) peer->next_to_post = &transfer->link;
    fabric->unfinished++;
    weft_fabric_watch(fabric, peer);
    if (!peer->piece_refused) weft_fabric_post_pieces(fabric, peer);
    return true;
}

static void finish_oldest(struct weft_fabric *fabric, struct weft_fabric_peer *peer,
                          weft_status status) {
    struct transfer *transfer = transfer_of(peer->transfers.first);
    struct weft_direct *direct = transfer->direct;
    if (peer->next_to_post == &transfer->link) peer->next_to_post = transfer->link.next;
    weft_list_pop(&peer->transfers);
    if (transfer->local) weft_rail_deregister(&fabric->network.rails[0], transfer->local);
    free(transfer);
    fabric->unfinished--;
    direct->done(direct, status);
}

/* Pieces may complete out of order, but leave the ring in order. */
static void retire(struct weft_fabric *fabric, struct weft_post *post) {
    struct weft_fabric_peer *peer = post->peer;
    struct transfer *transfer = post->buffer;
    transfer->pieces--;
    fabric->pieces--;
    post->buffer = NULL;
    while (weft_backlog_size(&peer->pieces) > 0 &&
           !peer->piece_posts[peer->pieces.finished % PIECES_PER_PEER].buffer)
        peer->pieces.finished++;
}

void weft_fabric_piece_done(struct weft_fabric *fabric, struct weft_post *post) {
    struct weft_fabric_peer *peer = post->peer;
    if (!post->buffer) return; /* its transfer has been failed without it */
    retire(fabric, post);
    if (peer->state == WEFT_PEER_LOST) weft_fabric_fail_transfers(fabric, peer);
    weft_fabric_post_pieces(fabric, peer);
    while (peer->state == WEFT_PEER_USABLE && peer->transfers.first) {
        const struct transfer *oldest = transfer_of(peer->transfers.first);
        if (oldest->pieces > 0 || !is_all_posted(oldest)) break;
        finish_oldest(fabric, peer, WEFT_OK);
    }
}

void weft_fabric_fail_transfers(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    assert(peer->state == WEFT_PEER_LOST);
    /* An adapter cannot reach memory that has been deregistered, but a TCP provider still can. */
    if (peer->posts_are_void ||
        (fabric->network.rails[0].registers_local && !weft_fabric_is_tcp(fabric))) {
        while (weft_backlog_size(&peer->pieces) > 0)
            retire(fabric, &peer->piece_posts[peer->pieces.finished % PIECES_PER_PEER]);
    }
    while (peer->transfers.first && transfer_of(peer->transfers.first)->pieces == 0)
        finish_oldest(fabric, peer, WEFT_ERR_NETWORK);
}

void weft_fabric_free_transfers(struct weft_fabric_peer *peer) {
    while (peer->transfers.first) free(transfer_of(weft_list_pop(&peer->transfers)));
    free(peer->piece_posts);
}
