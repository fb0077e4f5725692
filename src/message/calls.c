/* The calls of weft/message.h. */
#include "base/clock.h"
#include "base/error.h"
#include "dispatch/dispatch.h"
#include "message/pending.h"

static inline weft_status check_target(const char *call, const weft_team *team, int target,
                                       int tag) {
    weft_status status = weft_team_check(call, team);
    if (status != WEFT_OK) return status;
    if (target < 0 || target >= team->rank_map->size)
        return weft_fail_rank(call, "target", team, target);
    if (tag == WEFT_ANY_TAG)
        return weft_fail(WEFT_ERR_ARGUMENT, "%s: a message cannot have WEFT_ANY_TAG as its tag",
                         call);
    return WEFT_OK;
}

static inline weft_status check_source(const char *call, const weft_team *team, int source) {
    weft_status status = weft_team_check(call, team);
    if (status == WEFT_OK && (source < WEFT_ANY_SOURCE || source >= team->rank_map->size))
        return weft_fail_rank(call, "source", team, source);
    return status;
}

static inline weft_status check_block(const char *call, const void *data, size_t bytes) {
    if (!data && bytes > 0) return weft_fail(WEFT_ERR_ARGUMENT, "%s: the data is null", call);
    if (bytes > INT64_MAX)
        return weft_fail(WEFT_ERR_LIMIT, "%s: a size of %zu does not fit in 63 bits", call, bytes);
    return WEFT_OK;
}

static weft_status fail_no_memory(const char *call) {
    return weft_fail(WEFT_ERR_NO_MEMORY, "%s: no memory for the operation", call);
}

/* Checks what a call with a request is given, and reserves that request. */
__attribute__((always_inline)) static inline weft_status
prepare(const char *call, weft_team *team, struct weft_buffer *buffer, weft_request **request) {
    if (!request)
        return weft_fail(WEFT_ERR_ARGUMENT, "%s: the place for the request is null", call);
    weft_status status = weft_buffer_measure(call, buffer);
    if (status != WEFT_OK) return status;
    return weft_request_reserve(team->worker) ? WEFT_OK : fail_no_memory(call);
}

static inline bool send_at_once(weft_team *team, int target, int tag, const void *data,
                                size_t bytes) {
    struct weft_endpoint *endpoint =
        weft_endpoint_to(team->worker, team->rank_map->job_ranks[target]);
    return weft_send_at_once(endpoint, team->id + WEFT_SPACE_PROGRAM, tag, data, bytes);
}

weft_status weft_send(weft_team *team, int target, int tag, const void *data, size_t bytes) {
    weft_status status = weft_call_begin(__func__);
    if (status != WEFT_OK) return status;
    status = check_target(__func__, team, target, tag);
    if (status == WEFT_OK) status = check_block(__func__, data, bytes);
    if (status != WEFT_OK) return weft_call_end(status);
    if (send_at_once(team, target, tag, data, bytes)) return weft_call_end(WEFT_OK);
    struct weft_message_op send;
    weft_message_op_address(&send, team, target, tag, true);
    return weft_call_end(weft_message_op_run(&send, data, bytes, NULL));
}

weft_status weft_receive(weft_team *team, int source, int tag, void *data, size_t bytes,
                         weft_request_info *info) {
    weft_status status = weft_call_begin(__func__);
    if (status != WEFT_OK) return status;
    status = check_source(__func__, team, source);
    if (status == WEFT_OK) status = check_block(__func__, data, bytes);
    if (status != WEFT_OK) return weft_call_end(status);
    struct weft_message_op receive;
    weft_message_op_address(&receive, team, source, tag, false);
    return weft_call_end(weft_message_op_run(&receive, data, bytes, info));
}

__attribute__((noinline)) static weft_status start_send(weft_team *team, int target, int tag,
                                                        const struct weft_buffer *buffer,
                                                        bool synchronous, weft_request **request) {
    struct weft_message_op *send = weft_pending_op_new(team, buffer, request);
    if (!send) return fail_no_memory("weft_send_start");
    weft_message_op_address(send, team, target, tag, true);
    send->transfer.synchronous = synchronous;
    weft_send_begin(&send->transfer);
    return WEFT_OK;
}

weft_status weft_send_start(weft_team *team, int target, int tag, const void *data, size_t count,
                            const weft_layout *layout, unsigned flags, weft_request **request) {
    weft_status status = weft_call_begin(__func__);
    if (status != WEFT_OK) return status;
    status = check_target(__func__, team, target, tag);
    if (status == WEFT_OK && (flags & ~(unsigned)WEFT_SEND_SYNCHRONOUS))
        status = weft_fail(WEFT_ERR_ARGUMENT, "%s: unknown flags %#x", __func__, flags);
    struct weft_buffer buffer = {(char *)data, count, layout, 0};
    if (status == WEFT_OK) status = prepare(__func__, team, &buffer, request);
    if (status != WEFT_OK) return weft_call_end(status);
    if (flags || buffer.layout || !send_at_once(team, target, tag, buffer.data, buffer.bytes)) {
        struct weft_buffer copy = buffer; /* so that the original can stay in registers */
        return weft_call_end(start_send(team, target, tag, &copy, flags != 0, request));
    }
    *request = weft_request_take_done(team->worker, team->rank_map->rank, tag, buffer.bytes);
    return weft_call_end(WEFT_OK);
}

weft_status weft_receive_start(weft_team *team, int source, int tag, void *data, size_t count,
                               const weft_layout *layout, weft_request **request) {
    weft_status status = weft_call_begin(__func__);
    if (status != WEFT_OK) return status;
    status = check_source(__func__, team, source);
    struct weft_buffer buffer = {data, count, layout, 0};
    if (status == WEFT_OK) status = prepare(__func__, team, &buffer, request);
    if (status != WEFT_OK) return weft_call_end(status);
    struct weft_message_op *receive = weft_pending_op_new(team, &buffer, request);
    if (!receive) return weft_call_end(fail_no_memory(__func__));
    weft_message_op_address(receive, team, source, tag, false);
    weft_receive_begin(&receive->transfer);
    return weft_call_end(WEFT_OK);
}

static bool has_come(void *wanted) {
    return weft_unexpected_find(&((const struct weft_message_op *)wanted)->transfer) != NULL;
}

/* Null for a source that is a wildcard, or is not lost. */
static const struct weft_endpoint *lost_source(const struct weft_message_op *wanted) {
    int peer = wanted->transfer.entry.key.peer;
    const struct weft_endpoint *source =
        peer < 0 ? NULL : wanted->transfer.team->worker->endpoints[peer];
    return source && source->loss ? source : NULL;
}

static bool has_come_or_cannot(void *wanted) { return has_come(wanted) || lost_source(wanted); }

static weft_status await_message(struct weft_message_op *wanted) {
    struct weft_waiter waiter = {has_come_or_cannot, weft_message_op_describe, wanted,
                                 .fails_by_itself = wanted->rank != WEFT_ANY_SOURCE};
    weft_status status = weft_await(wanted->transfer.team->worker, &waiter);
    if (status != WEFT_OK || has_come(wanted)) return status;
    return weft_endpoint_failure(lost_source(wanted));
}

static void report_probed(weft_team *team, weft_message *seen, weft_message **message,
                          weft_request_info *info) {
    const struct weft_incoming *incoming = &seen->incoming;
    if (info)
        *info = (weft_request_info){.source = weft_team_rank_of(team, incoming->source->peer),
                                    .tag = (int)incoming->rts.envelope.tag,
                                    .bytes = incoming->rts.bytes};
    if (!message) return;
    weft_unexpected_take(seen);
    weft_team_retain(team);
    seen->team = team;
    *message = seen;
}

weft_status weft_probe(weft_team *team, int source, int tag, bool *found, weft_message **message,
                       weft_request_info *info) {
    weft_status status = weft_call_begin(__func__);
    if (status != WEFT_OK) return status;
    status = check_source(__func__, team, source);
    if (status != WEFT_OK) return weft_call_end(status);
    struct weft_message_op wanted;
    weft_message_op_address(&wanted, team, source, tag, false);
    wanted.transfer.stage = WEFT_RECEIVE_POSTED;
    weft_team_retain(team);
    struct weft_worker *worker = team->worker;
    if (!found) status = await_message(&wanted);
    bool idle = status == WEFT_OK && !has_come(&wanted) && !weft_poll(worker);
    weft_message *seen = weft_unexpected_find(&wanted.transfer);
    if (found) *found = seen != NULL;
    if (message) *message = NULL;
    if (seen) report_probed(team, seen, message, info);
    weft_team_drop(team);
    weft_worker_leave(worker);
    /* Programs probe in loops, and the sender may need this core. */
    if (idle && worker->oversubscribed) weft_yield();
    return status;
}

weft_status weft_message_receive_start(weft_message **message, void *data, size_t count,
                                       const weft_layout *layout, weft_request **request) {
    weft_status status = weft_call_begin(__func__);
    if (status != WEFT_OK) return status;
    if (!message || !*message)
        return weft_call_end(weft_fail(WEFT_ERR_ARGUMENT, "%s: the message is null", __func__));
    weft_message *taken = *message;
    weft_team *team = taken->team;
    struct weft_buffer buffer = {data, count, layout, 0};
    status = prepare(__func__, team, &buffer, request);
    if (status != WEFT_OK) return weft_call_end(status);
    struct weft_message_op *receive = weft_pending_op_new(team, &buffer, request);
    if (!receive) return weft_call_end(fail_no_memory(__func__));
    *message = NULL;
    weft_message_op_address(receive, team, WEFT_ANY_SOURCE, WEFT_ANY_TAG, false);
    receive->transfer.stage = WEFT_RECEIVE_POSTED;
    weft_receive_accept(&receive->transfer, &taken->incoming);
    weft_unexpected_free(taken);
    weft_team_drop(team);
    return weft_call_end(WEFT_OK);
}
