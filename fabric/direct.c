/* Starting and completing direct transfers. Those to one peer complete in the order of their
 * starts; pieces.c moves their data. */
#include "base/allocate.h"
#include "base/bytes.h"
#include "base/counters.h"
#include "fabric/state.h"

#include <assert.h>
#include <stdlib.h>

/* Up to this size a copy costs less than finding a registration, let alone making one. */
enum { BOUNCE_BYTES = 4096, BOUNCE_BUFFERS = 64 };

weft_status weft_transfers_open(struct weft_fabric *fabric) {
    const struct weft_rail *rail = fabric->network.rails;
    fabric->bounces = (struct weft_pool){.kind = WEFT_POST_PIECE,
                                         .capacity = BOUNCE_BYTES,
                                         .access = FI_READ | FI_WRITE,
                                         .rails = fabric->network.rail_count};
    int error = weft_pool_grow(&fabric->bounces, &fabric->network,
                               1 + (rail->registers_local ? BOUNCE_BUFFERS : 0));
    if (error) return weft_rail_fail(rail, error, "register network buffers");
    fabric->scratch = weft_pool_take(&fabric->bounces);
    return WEFT_OK;
}

static void free_all(struct weft_list *transfers) {
    while (transfers->first) free(weft_fabric_transfer_at(weft_list_pop(transfers)));
}

void weft_transfers_close(struct weft_fabric *fabric) {
    weft_pool_free(&fabric->bounces);
    free_all(&fabric->spare_transfers);
}

void weft_fabric_free_transfers(struct weft_fabric_peer *peer) {
    free_all(&peer->transfers.list);
    free(peer->transfers.ring);
}

/* Returns false if the provider cannot be given the local memory. */
static bool prepare_local_memory(struct weft_fabric *fabric,
                                 struct weft_fabric_transfer *transfer) {
    const struct weft_direct *direct = transfer->direct;
    bool is_put = direct->kind == WEFT_DIRECT_PUT;
    if (!fabric->network.rails[0].registers_local) return true;
    if (direct->local.bytes <= BOUNCE_BYTES) transfer->bounce = weft_pool_take(&fabric->bounces);
    if (transfer->bounce) {
        if (is_put) weft_copy(transfer->bounce->bytes, direct->local.base, direct->local.bytes);
        return true;
    }
    transfer->local =
        weft_fabric_register_local(fabric, direct->local, is_put ? FI_WRITE : FI_READ);
    return transfer->local;
}

static bool has_nothing_to_do(const struct weft_fabric_peer *peer,
                              const struct weft_direct *direct) {
    if (direct->kind != WEFT_DIRECT_FLUSH) return direct->local.bytes == 0;
    return !peer->transfers.list.first && !peer->transfers.unconfirmed_rails;
}

static void start(struct weft_fabric *fabric, struct weft_fabric_peer *peer,
                  struct weft_fabric_transfer prepared) {
    struct weft_transfers *transfers = &peer->transfers;
    struct weft_fabric_transfer *transfer =
        fabric->spare_transfers.first
            ? weft_fabric_transfer_at(weft_list_pop(&fabric->spare_transfers))
            : weft_allocate_or_die(sizeof *transfer, "a direct transfer");
    *transfer = prepared;
    weft_list_append(&transfers->list, &transfer->link);
    if (!transfers->next_to_post) transfers->next_to_post = &transfer->link;
    fabric->unfinished++;
    weft_fabric_watch(fabric, peer);
    if (!peer->retry.is_needed) weft_fabric_post_pieces(fabric, peer);
    /* A flush needs no piece if the rails that it would confirm are down. */
    if (transfers->list.first == &transfer->link && transfer->pieces == 0)
        weft_fabric_finish_transfers(fabric, peer);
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
    struct weft_fabric_transfer transfer = {.direct = direct};
    if (!is_flush) {
        if (!prepare_local_memory(fabric, &transfer)) return false;
        weft_count(WEFT_COUNT_FABRIC_DIRECT_TRANSFERS, 1);
        weft_count(WEFT_COUNT_FABRIC_DIRECT_BYTES, direct->local.bytes);
    }
    start(fabric, peer, transfer);
    return true;
}

static void finish_oldest(struct weft_fabric *fabric, struct weft_transfers *transfers,
                          weft_status status) {
    struct weft_fabric_transfer *transfer = weft_fabric_transfer_at(transfers->list.first);
    struct weft_direct *direct = transfer->direct;
    if (transfers->next_to_post == &transfer->link) transfers->next_to_post = transfer->link.next;
    weft_list_pop(&transfers->list);
    if (transfer->local) weft_fabric_deregister_local(fabric, transfer->local);
    if (transfer->bounce) {
        if (direct->kind == WEFT_DIRECT_GET && status == WEFT_OK)
            weft_copy(direct->local.base, transfer->bounce->bytes, direct->local.bytes);
        weft_pool_give_back(&fabric->bounces, transfer->bounce);
    }
    weft_list_prepend(&fabric->spare_transfers, &transfer->link);
    fabric->unfinished--;
    direct->done(direct, status);
}

static bool oldest_is_complete(const struct weft_transfers *transfers) {
    struct weft_link *oldest = transfers->list.first;
    return oldest && oldest != transfers->next_to_post &&
           weft_fabric_transfer_at(oldest)->pieces == 0;
}

void weft_fabric_finish_transfers(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    struct weft_transfers *transfers = &peer->transfers;
    while (peer->state == WEFT_PEER_USABLE && oldest_is_complete(transfers))
        finish_oldest(fabric, transfers, WEFT_OK);
    if (peer->state != WEFT_PEER_LOST || weft_fabric_pieces_posted(peer) > 0) return;
    while (transfers->list.first) finish_oldest(fabric, transfers, WEFT_ERR_NETWORK);
}
