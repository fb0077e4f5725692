#include "message/pending.h"

#include <stdlib.h>

enum { SLAB_OPERATIONS = 64 };

/* An unused operation has its `finished`, and no layout or cursor. */
struct weft_pending_op_slab {
    struct weft_pending_op_slab *next;
    struct weft_pending_op operations[SLAB_OPERATIONS];
};

static void put_back(struct weft_pending_op_pool *pool, struct weft_pending_op *pending) {
    pending->next_unused = pool->unused;
    pool->unused = pending;
}

bool weft_pending_op_grow(struct weft_pending_op_pool *pool) {
    struct weft_pending_op_slab *slab = calloc(1, sizeof *slab);
    if (!slab) return false;
    slab->next = pool->slabs;
    pool->slabs = slab;
    for (size_t i = SLAB_OPERATIONS; i > 0; i--) {
        slab->operations[i - 1].operation.transfer.finished = weft_pending_op_finish;
        put_back(pool, &slab->operations[i - 1]);
    }
    return true;
}

bool weft_pending_op_start_cursor(struct weft_pending_op *pending, const weft_layout *layout,
                                  size_t count) {
    struct weft_cursor *cursor = malloc(sizeof *cursor);
    if (!cursor) return false;
    weft_layout_retain(layout);
    weft_cursor_start(cursor, layout, count, WEFT_BY_BYTE);
    pending->layout = layout;
    pending->operation.transfer.cursor = cursor;
    return true;
}

static void stop_cursor(struct weft_pending_op *pending) {
    weft_layout_release(pending->layout);
    free(pending->operation.transfer.cursor);
    pending->layout = NULL;
    pending->operation.transfer.cursor = NULL;
}

__attribute__((noinline)) static void report_in_full(const struct weft_pending_op *pending) {
    weft_request_info outcome = weft_message_op_outcome(&pending->operation);
    char text[WEFT_DETAIL_SIZE];
    if (outcome.status != WEFT_OK) weft_message_op_explain(&pending->operation, text);
    weft_request_finish(pending->request, &outcome, outcome.status == WEFT_OK ? NULL : text);
}

static void report(const struct weft_pending_op *pending) {
    const struct weft_message_op *operation = &pending->operation;
    const struct weft_transfer *transfer = &operation->transfer;
    if (transfer->stage == WEFT_TRANSFER_DONE && !operation->is_send && operation->rank >= 0 &&
        transfer->moved == transfer->message_bytes) {
        weft_request_succeed(pending->request, operation->rank, (int)transfer->entry.key.tag,
                             transfer->moved);
    } else {
        report_in_full(pending);
    }
}

void weft_pending_op_finish(struct weft_transfer *transfer) {
    struct weft_pending_op *pending =
        WEFT_CONTAINER(transfer, struct weft_pending_op, operation.transfer);
    weft_team *team = transfer->team;
    report(pending);
    if (pending->layout) stop_cursor(pending);
    put_back(&team->worker->messages->pending, pending);
    weft_overlap_end(team->worker);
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

const struct weft_request_ops weft_pending_op_methods = {.cancel = cancel,
                                                         .describe = weft_message_op_describe,
                                                         .unpark_peer =
                                                             weft_message_op_unpark_peer};

void weft_pending_op_stop(struct weft_pending_op_pool *pool) {
    while (pool->slabs) {
        struct weft_pending_op_slab *slab = pool->slabs;
        pool->slabs = slab->next;
        for (size_t i = 0; i < SLAB_OPERATIONS; i++)
            if (slab->operations[i].layout) stop_cursor(&slab->operations[i]);
        free(slab);
    }
}
