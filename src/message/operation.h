/* The program's sends and receives: their outcomes, and those that outlast their call. With
 * the worker's lock held. */
#ifndef WEFT_MESSAGE_OPERATION_H
#define WEFT_MESSAGE_OPERATION_H

#include "group/team.h"
#include "message/transfer.h"
#include "weft/request.h"

struct weft_message_op {
    struct weft_transfer transfer;
    int rank; /* of the peer in the team, or WEFT_ANY_SOURCE */
    bool is_send;
};

/* What a message is made of: `count` items of `layout`, or bytes if that is null. */
struct weft_buffer {
    const void *data;
    size_t count;
    const weft_layout *layout;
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
    transfer->synchronous = transfer->urgent = false;
}

/* Runs an operation on one block of bytes to its end. `info` may be null. */
weft_status weft_message_op_run(struct weft_message_op *operation, const void *data, size_t bytes,
                                weft_request_info *info);

/* Makes an operation with a request, which the caller then addresses and begins. It frees itself
 * when it ends. */
weft_status weft_message_op_new(const char *call, weft_team *team, const struct weft_buffer *buffer,
                                struct weft_message_op **operation, weft_request **request);

/* "a message from rank 2 with tag 7", and so on. */
void weft_message_op_describe(void *context, char *text, size_t size);

#endif
