#include "message/operation.h"

#include "base/error.h"
#include "dispatch/dispatch.h"
#include "message/state.h"
#include "request/request.h"

#include <stdio.h>
#include <stdlib.h>

struct pending {
    struct weft_message_op operation;
    struct weft_link link;
    weft_request *request;
    const weft_layout *layout; /* retained; null if the data are one block */
    struct weft_cursor cursor[];
};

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

static inline weft_request_info outcome_of(const struct weft_message_op *operation) {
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
static void explain(const struct weft_message_op *operation, char text[WEFT_DETAIL_SIZE]) {
    weft_request_info info = outcome_of(operation);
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
    explain(operation, text);
    weft_fail(status, "%s", text);
}

struct blocked {
    struct weft_message_op *operation;
    int needed_peer;
};

static bool is_over(void *context) {
    struct blocked *blocked = context;
    const struct weft_transfer *transfer = &blocked->operation->transfer;
    /* Only the peer's program can end a wait for a message that has not been sent. */
    if (transfer->stage != WEFT_RECEIVE_POSTED) blocked->needed_peer = transfer->entry.key.peer;
    return weft_transfer_is_over(transfer);
}

static void describe_blocked(void *context, char *text, size_t size) {
    weft_message_op_describe(((struct blocked *)context)->operation, text, size);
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
    } else {
        weft_receive_begin(transfer);
    }
    struct blocked blocked = {operation, -1};
    weft_await(transfer->team->worker,
               &(struct weft_waiter){is_over, describe_blocked, &blocked, &blocked.needed_peer,
                                     .fails_by_itself = true});
    weft_request_info outcome = outcome_of(operation);
    if (outcome.status != WEFT_OK) fail_call(operation, outcome.status);
    weft_team_drop(operation->transfer.team);
    if (info) *info = outcome;
    return outcome.status;
}

static void destroy(struct weft_messages *messages, struct pending *pending) {
    weft_list_remove(&messages->operations, &pending->link);
    if (pending->layout) weft_layout_release(pending->layout);
    free(pending);
}

static void finish(struct weft_transfer *transfer) {
    struct pending *pending = WEFT_CONTAINER(transfer, struct pending, operation.transfer);
    weft_request_info outcome = outcome_of(&pending->operation);
    weft_team *team = transfer->team;
    char text[WEFT_DETAIL_SIZE];
    if (outcome.status != WEFT_OK) explain(&pending->operation, text);
    weft_request_finish(pending->request, &outcome, outcome.status == WEFT_OK ? NULL : text);
    destroy(team->worker->messages, pending);
    weft_team_drop(team);
}

static void cancel(void *context) {
    struct weft_message_op *operation = context;
    if (operation->is_send) {
        weft_send_cancel(&operation->transfer);
    } else {
        weft_receive_cancel(&operation->transfer);
    }
}

static weft_status measure(const char *call, const struct weft_buffer *buffer, size_t *bytes) {
    const weft_layout_info *facts = buffer->layout ? weft_layout_facts(buffer->layout) : NULL;
    if (__builtin_mul_overflow(buffer->count, facts ? facts->size : 1, bytes) || *bytes > INT64_MAX)
        return weft_fail(WEFT_ERR_LIMIT, "%s: the size of %zu items does not fit in 63 bits", call,
                         buffer->count);
    /* Null is the base of a layout whose offsets are addresses, and none is in the first page. */
    if (!buffer->data && *bytes > 0 && !(facts && facts->data_offset >= 4096))
        return weft_fail(WEFT_ERR_ARGUMENT, "%s: the data is null", call);
    return WEFT_OK;
}

weft_status weft_message_op_new(const char *call, weft_team *team, const struct weft_buffer *buffer,
                                struct weft_message_op **operation, weft_request **request) {
    static const struct weft_request_ops ops = {cancel, weft_message_op_describe};
    if (!request)
        return weft_fail(WEFT_ERR_ARGUMENT, "%s: the place for the request is null", call);
    size_t bytes;
    weft_status status = measure(call, buffer, &bytes);
    if (status != WEFT_OK) return status;
    const weft_layout_info *facts = buffer->layout ? weft_layout_facts(buffer->layout) : NULL;
    bool scattered = facts && !facts->contiguous && bytes > 0;
    struct pending *pending =
        malloc(sizeof *pending + (scattered ? sizeof(struct weft_cursor) : 0));
    if (!pending) return weft_fail(WEFT_ERR_NO_MEMORY, "%s: no memory for the operation", call);
    status = weft_request_new(team->worker, &ops, &pending->operation, request);
    if (status != WEFT_OK) {
        free(pending);
        return status;
    }
    pending->request = *request;
    pending->layout = scattered ? buffer->layout : NULL;
    struct weft_transfer *transfer = &pending->operation.transfer;
    transfer->data = weft_at(buffer->data, facts && !scattered ? facts->data_offset : 0);
    transfer->bytes = bytes;
    transfer->cursor = scattered ? pending->cursor : NULL;
    transfer->finished = finish;
    if (scattered) {
        weft_layout_retain(buffer->layout);
        weft_cursor_start(pending->cursor, buffer->layout, buffer->count, WEFT_BY_BYTE);
    }
    weft_team_retain(team);
    weft_list_append(&team->worker->messages->operations, &pending->link);
    *operation = &pending->operation;
    return WEFT_OK;
}

void weft_message_ops_stop(struct weft_messages *messages) {
    while (messages->operations.first)
        destroy(messages, WEFT_CONTAINER(messages->operations.first, struct pending, link));
}
