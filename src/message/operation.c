#include "message/operation.h"

#include "base/error.h"
#include "dispatch/dispatch.h"
#include "dispatch/progress.h"

#include <stdio.h>

void weft_message_op_describe(void *context, char *text, size_t size) {
    const struct weft_message_op *operation = context;
    const struct weft_transfer *transfer = &operation->transfer;
    char peer[64] = "any rank", tag[32] = "any tag";
    if (transfer->entry.key.peer >= 0)
        snprintf(peer, sizeof peer, "rank %d", transfer->entry.key.peer);
    if (transfer->entry.key.tag != -1)
        snprintf(tag, sizeof tag, "tag %d", (int)transfer->entry.key.tag);
    if (operation->is_send) {
        snprintf(text, size, "%s to receive a message of %zu bytes with %s", peer,
                 transfer->message_bytes, tag);
    } else {
        bool posted = transfer->stage == WEFT_RECEIVE_POSTED;
        snprintf(text, size, "%sa message from %s with %s", posted ? "" : "the rest of ", peer,
                 tag);
    }
}

void weft_message_op_explain(const struct weft_message_op *operation, char text[WEFT_DETAIL_SIZE]) {
    weft_request_info info = weft_message_op_outcome(operation);
    if (info.status == WEFT_ERR_NETWORK) {
        snprintf(text, WEFT_DETAIL_SIZE, "%s", weft_transfer_loss(&operation->transfer));
    } else if (operation->is_send) {
        snprintf(text, WEFT_DETAIL_SIZE,
                 "rank %d of the team freed it without receiving the message with tag %d",
                 operation->rank, info.tag);
    } else {
        snprintf(text, WEFT_DETAIL_SIZE,
                 "the message from rank %d with tag %d has %zu bytes, but the buffer holds %zu",
                 info.source, info.tag, operation->transfer.message_bytes,
                 operation->transfer.bytes);
    }
}

__attribute__((cold)) static void fail_call(const struct weft_message_op *operation,
                                            weft_status status) {
    char text[WEFT_DETAIL_SIZE];
    weft_message_op_explain(operation, text);
    weft_fail(status, "%s", text);
}

/* Only the peer's program can end a wait for a message that has not been sent, or for a receive
 * that it has not started. A rank that sleeps would not see it start one. */
bool weft_message_op_unpark_peer(void *context, bool will_sleep) {
    const struct weft_transfer *transfer = &((struct weft_message_op *)context)->transfer;
    const struct weft_worker *worker = transfer->team->worker;
    if (transfer->stage == WEFT_RECEIVE_POSTED) return false;
    if (transfer->stage == WEFT_SEND_ANNOUNCED && !transfer->send.cancelling && !will_sleep)
        return weft_unpark_if_overlapping(worker, transfer->entry.key.peer);
    return weft_unpark_if_computing(worker, transfer->entry.key.peer);
}

static bool is_over(void *operation) {
    return weft_transfer_is_over(&((struct weft_message_op *)operation)->transfer);
}

weft_status weft_message_op_run(struct weft_message_op *operation, const void *data, size_t bytes,
                                weft_request_info *info) {
    struct weft_transfer *transfer = &operation->transfer;
    transfer->data = (char *)data;
    transfer->bytes = bytes;
    transfer->cursor = NULL;
    transfer->finished = NULL;
    weft_team_retain(operation->transfer.team); /* another thread may free it meanwhile */
    if (operation->is_send) {
        weft_send_begin(transfer);
        /* A loan mostly returns at once. A wait would also run the program's callbacks. */
        if (transfer->stage == WEFT_SEND_DEPARTING) weft_poll_incoming(transfer->team->worker);
    } else {
        weft_receive_begin(transfer);
    }
    weft_await(transfer->team->worker,
               &(struct weft_waiter){is_over, weft_message_op_describe, operation,
                                     .fails_by_itself = true,
                                     .unpark_peers = weft_message_op_unpark_peer});
    weft_request_info outcome = weft_message_op_outcome(operation);
    if (outcome.status != WEFT_OK) fail_call(operation, outcome.status);
    weft_team_drop(operation->transfer.team);
    if (info) *info = outcome;
    return outcome.status;
}
