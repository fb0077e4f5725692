/* The program's sends and receives, and their outcomes. With the worker's lock held. */
#ifndef WEFT_MESSAGE_OPERATION_H
#define WEFT_MESSAGE_OPERATION_H

#include "base/error.h"
#include "group/team.h"
#include "message/transfer.h"
#include "weft/request.h"

struct weft_message_op {
    struct weft_transfer transfer;
    int rank; /* of the peer in the team, or WEFT_ANY_SOURCE */
    bool is_send;
};

/* Fills in all but the buffer. */
static inline void weft_message_op_address(struct weft_message_op *operation, weft_team *team,
                                           int rank, int tag, bool is_send) {
    struct weft_transfer *transfer = &operation->transfer;
    transfer->team = team;
    operation->rank = rank;
    operation->is_send = is_send;
    transfer->entry.key = (struct weft_key){team->id + WEFT_SPACE_PROGRAM, tag,
                                            rank < 0 ? -1 : team->rank_map->job_ranks[rank]};
    transfer->pattern = (uint8_t)((rank < 0) * WEFT_ANY_PEER_BIT + (tag == -1) * WEFT_ANY_TAG_BIT);
    transfer->signature = 0;
    transfer->synchronous = transfer->urgent = transfer->overlaps = false;
}

/* Runs an operation on one block of bytes to its end. `info` may be null. */
weft_status weft_message_op_run(struct weft_message_op *operation, const void *data, size_t bytes,
                                weft_request_info *info);

static inline weft_request_info weft_message_op_outcome(const struct weft_message_op *operation) {
    const struct weft_transfer *transfer = &operation->transfer;
    const struct weft_key *key = &transfer->entry.key;
    if (transfer->stage == WEFT_TRANSFER_CANCELLED)
        return (weft_request_info){.source = -1, .tag = -1, .cancelled = true};
    weft_request_info info = {.source = operation->rank, .tag = (int)key->tag};
    if (transfer->stage == WEFT_TRANSFER_FAILED) {
        info.status = WEFT_ERR_NETWORK;
    } else if (operation->is_send) {
        info.source = operation->transfer.team->rank_map->rank;
        info.bytes = transfer->message_bytes;
        if (transfer->stage == WEFT_TRANSFER_REFUSED) info.status = WEFT_ERR_STATE;
    } else {
        if (info.source < 0) info.source = weft_team_rank_of(operation->transfer.team, key->peer);
        info.bytes = transfer->moved;
        if (info.bytes < transfer->message_bytes) info.status = WEFT_ERR_TRUNCATED;
    }
    return info;
}

/* Says why the operation failed. */
void weft_message_op_explain(const struct weft_message_op *operation, char text[WEFT_DETAIL_SIZE]);

/* As for struct weft_request_ops. */
bool weft_message_op_unpark_peer(void *context, bool will_sleep);

/* "a message from rank 2 with tag 7", and so on. */
void weft_message_op_describe(void *context, char *text, size_t size);

#endif
