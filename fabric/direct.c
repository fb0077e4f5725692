/* Direct transfers, cut into pieces of which a few per peer are with the provider at a time. */
#include "base/bytes.h"
#include "base/counters.h"
#include "base/log.h"
#include "fabric/state.h"

#include <rdma/fi_rma.h>
#include <stdlib.h>

enum { PIECES_PER_TRANSFER = 8, PIECES_PER_PEER = 16 };

struct transfer {
    struct weft_link in_fabric;
    struct weft_link in_peer;
    struct weft_direct *direct;
    struct weft_registration *local; /* null where the provider needs none */
    size_t posted;                   /* bytes */
    bool unconfirmed;                /* a put that a read has yet to follow */
    unsigned pieces;                 /* with the provider */
    struct weft_list idle;
    struct weft_post posts[PIECES_PER_TRANSFER]; /* `buffer` points back here */
};

static bool register_or_warn(struct weft_fabric *fabric, void *memory, size_t bytes,
                             uint64_t access, struct weft_registration **registration) {
    int error = weft_rail_register(&fabric->rail, memory, bytes, access, registration);
    if (!error) return true;
    char hint[160];
    weft_rail_limit_hint(&fabric->rail, hint, sizeof hint);
    /* Memory that no device can take, such as a read-only mapping, is not the user's problem. */
    bool worth_a_warning = error == -FI_ENOMEM && !fabric->warned_of_registration;
    fabric->warned_of_registration |= worth_a_warning;
    weft_log(worth_a_warning ? WEFT_LOG_WARNING : WEFT_LOG_DEBUG,
             "cannot register %zu bytes with %s, so they are copied instead: %s%s", bytes,
             fabric->rail.device.name, weft_libfabric.strerror(-error), hint);
    return false;
}

bool weft_fabric_register(struct weft_transport *transport, struct weft_memory memory,
                          struct weft_remote_memory *remote,
                          struct weft_registration **registration) {
    struct weft_fabric *fabric = weft_fabric_of(transport);
    if (memory.bytes == 0 || !register_or_warn(fabric, memory.base, memory.bytes,
                                               FI_REMOTE_READ | FI_REMOTE_WRITE, registration))
        return false;
    *remote = weft_rail_remote(&fabric->rail, *registration, memory.base);
    return true;
}

void weft_fabric_deregister(struct weft_transport *transport,
                            struct weft_registration *registration) {
    if (registration) weft_rail_deregister(&weft_fabric_of(transport)->rail, registration);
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
                                 .addr = (fi_addr_t)direct->peer,
                                 .rma_iov = &remote,
                                 .rma_iov_count = 1,
                                 .context = &post->context};
    struct fid_ep *ep = fabric->rail.ep;
    if (!is_write) return fi_readmsg(ep, &message, FI_COMPLETION);
    uint64_t announce = fabric->rail.provider->announce_puts ? FI_REMOTE_CQ_DATA : 0;
    return fi_writemsg(ep, &message, FI_COMPLETION | FI_DELIVERY_COMPLETE | announce);
}

static ssize_t post_data(struct weft_fabric *fabric, struct transfer *transfer,
                         struct weft_post *post) {
    const struct weft_direct *direct = transfer->direct;
    const struct weft_rail *rail = &fabric->rail;
    size_t most = weft_min(rail->provider->max_piece, rail->info->ep_attr->max_msg_size);
    struct iovec local = {.iov_base = (char *)direct->local.base + transfer->posted,
                          .iov_len = weft_min(most, direct->local.bytes - transfer->posted)};
    ssize_t error = post_rma(fabric, direct, direct->kind == WEFT_DIRECT_PUT, transfer->posted,
                             local, transfer->local ? transfer->local->descriptor : NULL, post);
    if (!error) transfer->posted += local.iov_len;
    return error;
}

/* A read cannot pass earlier writes on its way into the target's memory. */
static ssize_t post_confirmation(struct weft_fabric *fabric, struct transfer *transfer,
                                 struct weft_post *post) {
    struct iovec local = {.iov_base = fabric->receives.spare, .iov_len = 1};
    ssize_t error = post_rma(fabric, transfer->direct, false, transfer->direct->local.bytes - 1,
                             local, fabric->receives.descriptor, post);
    if (!error) transfer->unconfirmed = false;
    return error;
}

static bool is_all_posted(const struct transfer *transfer) {
    return transfer->posted == transfer->direct->local.bytes && !transfer->unconfirmed;
}

bool weft_fabric_post_pieces(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    bool any = false;
    peer->piece_refused = false;
    while (peer->transfers.first && peer->pieces < PIECES_PER_PEER) {
        struct transfer *transfer = WEFT_CONTAINER(peer->transfers.first, struct transfer, in_peer);
        if (!transfer->idle.first) break;
        struct weft_post *post = WEFT_CONTAINER(transfer->idle.first, struct weft_post, link);
        ssize_t error = transfer->posted < transfer->direct->local.bytes
                            ? post_data(fabric, transfer, post)
                            : post_confirmation(fabric, transfer, post);
        if (error) {
            peer->piece_refused = true;
            weft_fabric_refused(fabric, peer, (int)error);
            break;
        }
        weft_list_pop(&transfer->idle);
        transfer->pieces++;
        peer->pieces++;
        any = true;
        weft_fabric_in_touch(fabric, peer);
        if (is_all_posted(transfer)) weft_list_pop(&peer->transfers);
    }
    return any;
}

bool weft_fabric_direct(struct weft_transport *transport, struct weft_direct *direct) {
    struct weft_fabric *fabric = weft_fabric_of(transport);
    if (direct->local.bytes == 0) {
        direct->done(direct, WEFT_OK);
        return true;
    }
    struct transfer *transfer = calloc(1, sizeof *transfer);
    if (!transfer || (fabric->rail.registers_local &&
                      !register_or_warn(fabric, direct->local.base, direct->local.bytes,
                                        direct->kind == WEFT_DIRECT_PUT ? FI_WRITE : FI_READ,
                                        &transfer->local))) {
        free(transfer);
        return false;
    }
    struct weft_fabric_peer *peer = weft_fabric_peer(fabric, direct->peer);
    transfer->direct = direct;
    transfer->unconfirmed = direct->kind == WEFT_DIRECT_PUT && fabric->rail.provider->confirm_puts;
    for (size_t i = 0; i < PIECES_PER_TRANSFER; i++) {
        transfer->posts[i] =
            (struct weft_post){.kind = WEFT_POST_PIECE, .peer = peer, .buffer = transfer};
        weft_list_append(&transfer->idle, &transfer->posts[i].link);
    }
    weft_list_append(&fabric->transfers, &transfer->in_fabric);
    weft_list_append(&peer->transfers, &transfer->in_peer);
    fabric->unfinished++;
    weft_count(WEFT_COUNT_FABRIC_DIRECT_TRANSFERS, 1);
    weft_count(WEFT_COUNT_FABRIC_DIRECT_BYTES, direct->local.bytes);
    if (!peer->piece_refused) weft_fabric_post_pieces(fabric, peer);
    return true;
}

void weft_fabric_piece_done(struct weft_fabric *fabric, struct weft_post *post) {
    struct transfer *transfer = post->buffer;
    struct weft_fabric_peer *peer = post->peer;
    weft_list_append(&transfer->idle, &post->link);
    transfer->pieces--;
    peer->pieces--;
    weft_fabric_post_pieces(fabric, peer);
    if (transfer->pieces > 0 || !is_all_posted(transfer)) return;

    struct weft_direct *direct = transfer->direct;
    if (transfer->local) weft_rail_deregister(&fabric->rail, transfer->local);
    weft_list_remove(&fabric->transfers, &transfer->in_fabric);
    free(transfer);
    fabric->unfinished--;
    direct->done(direct, WEFT_OK);
}

void weft_fabric_free_transfers(struct weft_fabric *fabric) {
    while (fabric->transfers.first)
        free(WEFT_CONTAINER(weft_list_pop(&fabric->transfers), struct transfer, in_fabric));
}
