/* Getting a matched message's data into its receive. */
#include "base/clock.h"
#include "message/route.h"
#include "message/state.h"

static struct weft_messages *messages_of(const struct weft_endpoint *endpoint) {
    return endpoint->worker->messages;
}

static void unpack(struct weft_transfer *receive, const void *packed, size_t bytes) {
    if (receive->cursor) {
        weft_cursor_unpack(receive->cursor, receive->data, packed, bytes);
    } else {
        weft_copy(weft_at(receive->data, (int64_t)receive->moved), packed, bytes);
    }
    receive->moved += bytes;
}

void weft_send_fin(struct weft_endpoint *sender, uint64_t send, enum weft_fin_outcome outcome) {
    struct weft_fin record = {send, outcome};
    if (send != 0) weft_record_send(sender, WEFT_KIND_FIN, &record, sizeof record);
}

static void got_directly(struct weft_direct *direct, weft_status status) {
    struct weft_transfer *receive = WEFT_CONTAINER(direct, struct weft_transfer, receive.direct);
    weft_list_remove(&messages_of(receive->endpoint)->moving, &receive->receive.link);
    if (status != WEFT_OK) {
        weft_transfer_end(receive, WEFT_TRANSFER_FAILED);
        return;
    }
    receive->moved = direct->local.bytes;
    weft_send_fin(receive->endpoint, receive->peer_handle, WEFT_FIN_RECEIVED);
    weft_transfer_end(receive, WEFT_TRANSFER_DONE);
}

static bool get_directly(struct weft_transfer *receive, const struct weft_incoming *incoming) {
    receive->stage = WEFT_RECEIVE_COPYING;
    receive->receive.direct =
        (struct weft_direct){.kind = WEFT_DIRECT_GET,
                             .local = {.base = receive->data, .bytes = weft_wanted_bytes(receive)},
                             .remote = *(const struct weft_remote_memory *)incoming->body,
                             .done = got_directly};
    return weft_endpoint_transfer(receive->endpoint, &receive->receive.direct);
}

static bool get_and_time(struct weft_transfer *receive, const struct weft_incoming *incoming,
                         struct weft_route_trial trial) {
    if (weft_route_splits(trial))
        return weft_receive_split(receive, *(const struct weft_remote_memory *)incoming->body,
                                  trial);
    size_t bytes = weft_wanted_bytes(receive);
    uint64_t start = weft_clock_ns();
    if (!get_directly(receive, incoming)) return false;
    weft_route_note_direct(trial, weft_clock_ns() - start, bytes);
    return true;
}

/* Returns whether a direct transfer has taken over the receive, which may then have been freed. */
static bool try_directly(struct weft_transfer *receive, const struct weft_incoming *incoming) {
    receive->receive.trial.contest = NULL;
    if (receive->cursor || incoming->rts.envelope.flags < WEFT_MESSAGE_REGISTERED) return false;
    if (incoming->rts.envelope.flags == WEFT_MESSAGE_GET_ONLY || !weft_is_attended(receive))
        return get_directly(receive, incoming);
    struct weft_route_trial trial = weft_route_trial(incoming->source, weft_wanted_bytes(receive));
    if (!trial.contest) return get_directly(receive, incoming);
    if (weft_contest_next(trial.contest) == WEFT_ROUTE_DIRECT)
        return get_and_time(receive, incoming, trial);
    receive->receive.trial = trial;
    return false;
}

void weft_receive_ask_for_chunks(struct weft_transfer *receive) {
    receive->stage = WEFT_RECEIVE_STREAMING;
    receive->moved = 0;
    struct weft_cts record = {receive->peer_handle, receive->handle, weft_wanted_bytes(receive)};
    weft_record_send(receive->endpoint, WEFT_KIND_CTS, &record, sizeof record);
}

static void fetch(struct weft_transfer *receive, const struct weft_incoming *incoming) {
    struct weft_endpoint *source = receive->endpoint = incoming->source;
    if (source->loss) {
        weft_transfer_end(receive, WEFT_TRANSFER_FAILED);
        return;
    }
    weft_list_append(&messages_of(source)->moving, &receive->receive.link);
    receive->receive.order = ++messages_of(source)->ever_moving;
    receive->peer_handle = incoming->rts.send;
    if (try_directly(receive, incoming)) return;
    weft_handle_open(&messages_of(source)->handles, receive);
    weft_receive_ask_for_chunks(receive);
}

void weft_receive_accept(struct weft_transfer *receive, const struct weft_incoming *incoming) {
    const struct weft_rts *rts = &incoming->rts;
    assert(receive->stage == WEFT_RECEIVE_POSTED);
    receive->entry.key = weft_key_of(incoming);
    receive->signature = rts->envelope.signature;
    receive->message_bytes = rts->bytes;
    receive->moved = 0;
    size_t bytes = weft_wanted_bytes(receive);
    if (rts->envelope.flags != WEFT_MESSAGE_INLINE && bytes > 0) {
        fetch(receive, incoming);
        return;
    }
    unpack(receive, incoming->body, bytes);
    weft_send_fin(incoming->source, rts->send, WEFT_FIN_RECEIVED);
    weft_transfer_end(receive, WEFT_TRANSFER_DONE);
}

void weft_receive_end_handled(struct weft_transfer *receive, enum weft_stage end) {
    struct weft_messages *messages = messages_of(receive->endpoint);
    assert(receive->stage == WEFT_RECEIVE_STREAMING || receive->stage == WEFT_RECEIVE_SPLIT);
    if (receive->stage == WEFT_RECEIVE_SPLIT) weft_deregister(&receive->receive.registered);
    weft_list_remove(&messages->moving, &receive->receive.link);
    weft_handle_close(&messages->handles, receive);
    weft_transfer_end(receive, end);
}

/* The first chunk stands for all. */
static void unpack_and_time(struct weft_transfer *receive, const struct weft_chunk *chunk,
                            size_t bytes) {
    uint64_t start = weft_clock_ns();
    unpack(receive, chunk + 1, bytes);
    weft_route_note_chunk(receive->receive.trial, weft_clock_ns() - start, bytes, chunk->fill_cost);
    receive->receive.trial.contest = NULL;
}

static enum weft_verdict handle_chunk(struct weft_endpoint *source, const void *data, size_t size) {
    const struct weft_chunk *chunk = data;
    if (size <= sizeof *chunk) return WEFT_MALFORMED;
    size_t bytes = size - sizeof *chunk;
    struct weft_transfer *receive =
        weft_transfer_named(source, chunk->receive, WEFT_RECEIVE_STREAMING);
    if (!receive || chunk->offset != (uint32_t)receive->moved ||
        bytes > weft_wanted_bytes(receive) - receive->moved)
        return WEFT_MALFORMED;
    if (receive->receive.trial.contest) {
        unpack_and_time(receive, chunk, bytes);
    } else {
        unpack(receive, chunk + 1, bytes);
    }
    if (receive->moved == weft_wanted_bytes(receive))
        weft_receive_end_handled(receive, WEFT_TRANSFER_DONE);
    return WEFT_HANDLED;
}

void weft_receives_start(struct weft_worker *worker) {
    weft_record_register(worker, WEFT_KIND_CHUNK,
                         (struct weft_record_kind){WEFT_LANE_MESSAGE, true, handle_chunk});
}
