#include "rma/access/pull.h"

#include "rma/access/atomics.h"
#include "rma/access/methods.h"
#include "rma/window/parts.h"

#include <stdlib.h>

/* Small enough to stay in the target's cache between the copy and the update. */
enum { PIECE_BYTES = 128 << 10 };

/* The origin */

static bool has_sent_all(void *channel) { return !((struct weft_channel *)channel)->waiting.first; }

static bool is_answered(void *channel) {
    return ((struct weft_channel *)channel)->pull->is_answered;
}

/* Adds what the target has applied to `done`, which is nothing if fragments must do. */
static weft_status pull_next(const struct weft_operation *operation, size_t *done) {
    struct weft_channel *channel = weft_channel_of(operation);
    weft_window *window = channel->window;
    weft_channel_close(channel);
    weft_status status = weft_channel_await_state(channel, has_sent_all);
    /* The call that has another under way may be further down this thread's stack. */
    if (status != WEFT_OK || channel->pull) return status;
    size_t most = WEFT_LARGEST_PULL - WEFT_LARGEST_PULL % operation->width;
    struct weft_pull pull = {.bytes = weft_min(operation->bytes - *done, most)};
    struct weft_memory source = {
        weft_at(operation->source, operation->at_source.start + (int64_t)*done), pull.bytes,
        .is_read_only = true};
    struct weft_registered registered;
    if (!weft_register(window->worker, channel->target->peer, source, &registered)) return WEFT_OK;
    uint64_t offset = operation->offset + (uint64_t)operation->at_target.start + *done;
    struct weft_pull_request request = {channel->target->window,
                                        (uint32_t)window->rank,
                                        operation->type,
                                        operation->op,
                                        offset,
                                        pull.bytes,
                                        registered.remote};
    channel->pull = &pull;
    weft_record_send(channel->endpoint, WEFT_KIND_PULL, &request, sizeof request);
    status = weft_channel_await_state(channel, is_answered);
    channel->pull = NULL;
    weft_deregister(&registered);
    if (status == WEFT_OK) *done += pull.bytes;
    return status;
}

static weft_status issue_rest(const struct weft_operation *operation, size_t done) {
    struct weft_operation rest = *operation;
    rest.bytes -= done;
    rest.at_source.start += (int64_t)done;
    rest.at_target.start += (int64_t)done;
    return weft_fragments_issue(&rest);
}

weft_status weft_pull(const struct weft_operation *operation) {
    for (size_t done = 0; done < operation->bytes;) {
        size_t before = done;
        weft_status status = pull_next(operation, &done);
        if (status != WEFT_OK) return status;
        if (done == before) return issue_rest(operation, done);
    }
    if (operation->request) weft_finish_operation(operation->request, WEFT_OK);
    return WEFT_OK;
}

static enum weft_verdict answer_received(struct weft_endpoint *source, const void *data,
                                         size_t size) {
    const struct weft_pull_answer *answer = data;
    weft_window *window =
        size == sizeof *answer ? weft_window_find(source->worker, answer->window) : NULL;
    if (!window || !weft_window_rank_is(window, answer->target, source)) return WEFT_MALFORMED;
    const struct weft_channel *channel = window->targets[answer->target].channel;
    struct weft_pull *pull = channel ? channel->pull : NULL;
    if (!pull || pull->is_answered || answer->bytes > pull->bytes) return WEFT_MALFORMED;
    *pull = (struct weft_pull){answer->bytes, true};
    return WEFT_HANDLED;
}

/* The target */

static bool is_valid(const weft_window *window, const struct weft_pull_request *request,
                     const struct weft_endpoint *source) {
    if (!weft_window_rank_is(window, request->origin, source) ||
        !weft_endpoint_can(source)->copies_directly || window->kind == WEFT_WINDOW_DYNAMIC ||
        request->op == WEFT_NO_OP ||
        !weft_kernel_for((weft_type)request->type, (weft_op)request->op))
        return false;
    uint64_t size = weft_own_part(window)->size;
    return request->bytes <= weft_min(size, WEFT_LARGEST_PULL) &&
           request->offset <= size - request->bytes &&
           request->bytes % weft_types[request->type].width == 0;
}

/* Returns how many bytes it could read and apply. */
static uint64_t apply(const weft_window *window, const struct weft_pull_request *request,
                      struct weft_endpoint *source, char *piece) {
    const struct weft_target *own = weft_own_part(window);
    struct weft_updater updater = {own->guard, own->memory, 0};
    size_t most = PIECE_BYTES - PIECE_BYTES % (size_t)weft_types[request->type].width;
    uint64_t done = 0;
    while (done < request->bytes) {
        size_t bytes = weft_min(request->bytes - done, most);
        struct weft_direct read = {.kind = WEFT_DIRECT_GET,
                                   .local = {.base = piece, .bytes = bytes},
                                   .remote = request->source};
        read.remote.address += done;
        if (!weft_endpoint_copy(source, read)) break;
        weft_update(&updater, request->offset + done, bytes, (weft_type)request->type,
                    (weft_op)request->op, piece, NULL);
        weft_updater_release(&updater);
        done += bytes;
    }
    return done;
}

static enum weft_verdict request_received(struct weft_endpoint *source, const void *data,
                                          size_t size) {
    const struct weft_pull_request *request = data;
    weft_window *window =
        size == sizeof *request ? weft_window_find(source->worker, request->window) : NULL;
    if (!window || !is_valid(window, request, source)) return WEFT_MALFORMED;
    if (!window->has_parts) return weft_postpone(window, source, data, size, request_received);
    struct weft_fragment_pool *pool = &source->worker->rma->fragments;
    if (!pool->pulled_piece) pool->pulled_piece = malloc(PIECE_BYTES);
    struct weft_pull_answer answer = {
        weft_known_target(window, (int)request->origin)->window, (uint32_t)window->rank,
        pool->pulled_piece ? apply(window, request, source, pool->pulled_piece) : 0};
    weft_record_send(source, WEFT_KIND_PULLED, &answer, sizeof answer);
    return WEFT_HANDLED;
}

void weft_pulls_start(struct weft_worker *worker) {
    weft_record_register(worker, WEFT_KIND_PULL,
                         (struct weft_record_kind){WEFT_LANE_WINDOW, true, request_received});
    weft_record_register(worker, WEFT_KIND_PULLED,
                         (struct weft_record_kind){WEFT_LANE_WINDOW_REPLY, false, answer_received});
}
