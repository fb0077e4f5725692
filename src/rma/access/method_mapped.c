/* The mapped method: operations of any shape, by loads and stores. fast_path.c has the short forms.
 *
 * In a start epoch the target may not have posted yet. Operations then go into fragments, and go on
 * doing so until those are known to be applied, so that none passes another. */
#include "rma/access/atomics.h"
#include "rma/access/methods.h"
#include "rma/epoch/epoch.h"
#include "rma/epoch/handshake.h"

enum {
    STAGING_BYTES = 8192,
    /* Above this, an operation waits for the post instead of being copied twice. */
    LARGEST_EARLY_OPERATION = 65536,
    /* Above this, other threads get the worker's lock during an operation. */
    LARGEST_LOCKED_OPERATION = 512
};

static void copy(void *to, const struct weft_side *to_side, const void *from,
                 const struct weft_side *from_side, const struct weft_operation *operation) {
    size_t bytes = operation->bytes;
    struct weft_cursor to_cursor;
    struct weft_cursor from_cursor;
    if (!to_side->contiguous) weft_side_start(&to_cursor, operation, to_side);
    if (!from_side->contiguous) weft_side_start(&from_cursor, operation, from_side);
    if (to_side->contiguous && from_side->contiguous) {
        weft_copy(weft_at(to, to_side->start), weft_at(from, from_side->start), bytes);
    } else if (to_side->contiguous) {
        weft_cursor_pack(&from_cursor, from, weft_at(to, to_side->start), bytes);
    } else if (from_side->contiguous) {
        weft_cursor_unpack(&to_cursor, to, weft_at(from, from_side->start), bytes);
    } else {
        weft_cursor_copy(&to_cursor, to, &from_cursor, from, bytes);
    }
}

/* Updates the target's next `bytes`, from and into consecutive memory. */
static void update_next(const struct weft_operation *operation, struct weft_updater *updater,
                        struct weft_cursor *cursor, size_t bytes, const char *source,
                        char *result) {
    struct weft_run run;
    for (size_t done = 0; done < bytes && weft_cursor_take(cursor, bytes - done, &run);) {
        uint64_t offset = operation->offset + (uint64_t)run.offset;
        for (size_t i = 0; i < run.count; i++, done += run.block, offset += (uint64_t)run.stride)
            weft_update(updater, offset, run.block, operation->type, operation->op,
                        source ? source + done : NULL, result ? result + done : NULL);
    }
    weft_updater_release(updater);
}

/* A side that is not contiguous passes through a small buffer. */
static void update(const struct weft_operation *operation, struct weft_updater *updater) {
    bool gives = weft_operation_gives(operation);
    bool fetches = operation->code == WEFT_CODE_FETCH;
    bool packs = gives && !operation->at_source.contiguous;
    bool unpacks = fetches && !operation->at_result.contiguous;
    if (operation->at_target.contiguous && !packs && !unpacks) {
        weft_update(updater, operation->offset + (uint64_t)operation->at_target.start,
                    operation->bytes, operation->type, operation->op,
                    gives ? weft_at(operation->source, operation->at_source.start) : NULL,
                    fetches ? weft_at(operation->result, operation->at_result.start) : NULL);
        return;
    }
    struct weft_cursor at_target;
    struct weft_cursor at_source;
    struct weft_cursor at_result;
    weft_side_start(&at_target, operation, &operation->at_target);
    if (packs) weft_side_start(&at_source, operation, &operation->at_source);
    if (unpacks) weft_side_start(&at_result, operation, &operation->at_result);
    char packed[STAGING_BYTES];
    char fetched[STAGING_BYTES];
    size_t most = packs || unpacks ? STAGING_BYTES - STAGING_BYTES % operation->width : SIZE_MAX;
    for (size_t done = 0, piece; done < operation->bytes; done += piece) {
        piece = weft_min(operation->bytes - done, most);
        const char *source = weft_at(operation->source, operation->at_source.start + (int64_t)done);
        char *result = weft_at(operation->result, operation->at_result.start + (int64_t)done);
        if (packs) weft_cursor_pack(&at_source, operation->source, packed, piece);
        if (packs || !gives) source = packs ? packed : NULL;
        if (unpacks || !fetches) result = unpacks ? fetched : NULL;
        update_next(operation, updater, &at_target, piece, source, result);
        if (unpacks) weft_cursor_unpack(&at_result, operation->result, fetched, piece);
    }
}

static void apply(const struct weft_operation *operation) {
    const struct weft_target *target = &operation->window->targets[operation->rank];
    struct weft_updater updater = {target->guard, target->memory, 0};
    char *memory = weft_at(target->memory, (int64_t)operation->offset);
    const char *source = operation->source;
    switch (operation->code) {
    case WEFT_CODE_PUT:
        copy(memory, &operation->at_target, source, &operation->at_source, operation);
        break;
    case WEFT_CODE_GET:
        copy(operation->result, &operation->at_result, memory, &operation->at_target, operation);
        break;
    case WEFT_CODE_SWAP:
        weft_update_swap(&updater, operation->offset, operation->width, source,
                         source + operation->width, operation->result);
        break;
    case WEFT_CODE_SIGNAL:
        weft_update_signal(&updater, operation->offset, *(const uint64_t *)source, operation->op);
        break;
    default:
        update(operation, &updater);
    }
    weft_updater_release(&updater);
}

/* Whether the target has posted, and has applied every operation that went into fragments. */
static bool is_settled(const struct weft_channel *channel) {
    return !channel->needs_post && channel->answered == channel->opened && channel->streams == 0;
}

/* Whether nothing stands in the way of loads and stores any more. If the target is lost, the
 * fragments that are used instead report it. */
static bool settle(struct weft_channel *channel, size_t bytes) {
    if (channel->handshake == WEFT_HANDSHAKE_UNDECIDED) {
        weft_handshake_decide(channel, bytes);
    } else if (channel->needs_post) {
        weft_poll_incoming(channel->window->worker);
    }
    if (is_settled(channel) || bytes <= LARGEST_EARLY_OPERATION) return is_settled(channel);
    weft_status status = weft_channel_await_open(channel);
    while (status == WEFT_OK && channel->answered != channel->opened)
        status = weft_fragments_flush(channel, false);
    return status == WEFT_OK && is_settled(channel);
}

/* If the operation may use loads and stores, so may the fast paths from now on. */
static inline bool open_memory(const struct weft_operation *operation) {
    struct weft_target *target = &operation->window->targets[operation->rank];
    if (target->channel && !settle(target->channel, operation->bytes)) return false;
    weft_epoch_open_memory(target);
    return true;
}

static weft_status issue(const struct weft_operation *operation) {
    if (!open_memory(operation)) return weft_fragments_issue(operation);
    weft_window *window = operation->window;
    bool is_long = operation->bytes > LARGEST_LOCKED_OPERATION;
    if (is_long) weft_worker_leave(window->worker);
    apply(operation);
    if (is_long) weft_worker_enter(window->worker);
    if (operation->code != WEFT_CODE_GET) weft_wake_watchers(window, operation->rank);
    if (operation->request) weft_finish_operation(operation->request, WEFT_OK);
    return WEFT_OK;
}

static weft_status put_signal(const struct weft_operation *put,
                              const struct weft_operation *signal) {
    if (!open_memory(put)) return weft_fragments_put_signal(put, signal);
    if (put->bytes > 0) apply(put);
    apply(signal);
    weft_wake_peer(put->window->worker, put->window->targets[put->rank].peer);
    return WEFT_OK;
}

static weft_status flush(struct weft_channel *channel, bool local) {
    /* As in weft_flush, for the operations that were loads and stores. */
    atomic_thread_fence(memory_order_seq_cst);
    return weft_fragments_flush(channel, local);
}

const struct weft_method weft_mapped_method = {
    .channel_size = sizeof(struct weft_channel),
    .put = issue,
    .get = issue,
    .accumulate = issue,
    .put_signal = put_signal,
    .start_flush = weft_fragments_start_flush,
    .flush = flush,
};
