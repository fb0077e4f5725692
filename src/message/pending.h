/* The program's sends and receives that outlast their call, and so have a request. With the
 * worker's lock held. */
#ifndef WEFT_MESSAGE_PENDING_H
#define WEFT_MESSAGE_PENDING_H

#include "dispatch/wait.h"
#include "message/operation.h"
#include "message/state.h"
#include "request/quick.h"

/* What a message is made of: `count` items of `layout`, or bytes if that is null. */
struct weft_buffer {
    char *data;
    size_t count;
    const weft_layout *layout;
    size_t bytes; /* set by weft_buffer_measure */
};

struct weft_pending_op {
    union {
        weft_request *request;
        struct weft_pending_op *next_unused;
    };
    const weft_layout *layout; /* retained, and with a cursor; null if the data are one block */
    struct weft_message_op operation;
};

/* Checks the buffer. If its data are one block, it then has their address and no layout. */
__attribute__((always_inline)) static inline weft_status
weft_buffer_measure(const char *call, struct weft_buffer *buffer) {
    const weft_layout_info *facts = buffer->layout ? weft_layout_facts(buffer->layout) : NULL;
    size_t bytes;
    if (__builtin_mul_overflow(buffer->count, facts ? facts->size : 1, &bytes) || bytes > INT64_MAX)
        return weft_fail(WEFT_ERR_LIMIT, "%s: the size of %zu items does not fit in 63 bits", call,
                         buffer->count);
    /* Null is the base of a layout whose offsets are addresses, and none is in the first page. */
    if (!buffer->data && bytes > 0 && !(facts && facts->data_offset >= 4096))
        return weft_fail(WEFT_ERR_ARGUMENT, "%s: the data is null", call);
    buffer->bytes = bytes;
    if (!facts || (!facts->contiguous && bytes > 0)) return WEFT_OK;
    buffer->data = weft_at(buffer->data, facts->data_offset);
    buffer->layout = NULL;
    return WEFT_OK;
}

/* What the next needs. */
extern const struct weft_request_ops weft_pending_op_methods __attribute__((visibility("hidden")));
bool weft_pending_op_grow(struct weft_pending_op_pool *pool);
bool weft_pending_op_start_cursor(struct weft_pending_op *pending, const weft_layout *layout,
                                  size_t count);
void weft_pending_op_finish(struct weft_transfer *transfer);

/* Makes an operation on a measured buffer, which the caller then addresses and begins. It frees
 * itself when it ends. Null if there is no memory. weft_request_reserve must have succeeded. */
__attribute__((always_inline)) static inline struct weft_message_op *
weft_pending_op_new(weft_team *team, const struct weft_buffer *buffer, weft_request **request) {
    struct weft_pending_op_pool *pool = &team->worker->messages->pending;
    if (!pool->unused && !weft_pending_op_grow(pool)) return NULL;
    struct weft_pending_op *pending = pool->unused;
    if (buffer->layout && !weft_pending_op_start_cursor(pending, buffer->layout, buffer->count))
        return NULL;
    pool->unused = pending->next_unused;
    pending->request = *request =
        weft_request_take(team->worker, &weft_pending_op_methods, &pending->operation);
    pending->operation.transfer.data = buffer->data;
    pending->operation.transfer.bytes = buffer->bytes;
    weft_team_retain(team);
    weft_overlap_begin(team->worker);
    return &pending->operation;
}

#endif
