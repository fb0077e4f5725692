/* The receiver's side of a message: posted receives, matching, and fetching the data. */
#include "dispatch/dispatch.h"
#include "message/handles.h"
#include "message/unexpected.h"

/* A posted receive is in the queue of its own key, wildcards and all. A message looks at the
 * front of up to four queues and takes the receive that was posted first. While it is the only one,
 * a receive stays out of the queues. */
static struct {
    struct weft_transfer *only;
    struct weft_queues posted;
    size_t with_pattern[WEFT_PATTERNS];
    uint64_t posts;
    size_t moving;
} receives;

static void enqueue(struct weft_transfer *receive) {
    receive->receive.order = receives.posts++;
    receives.with_pattern[receive->pattern]++;
    weft_queues_append(&receives.posted, &receive->entry);
}

static void post(struct weft_transfer *receive) {
    receive->stage = WEFT_RECEIVE_POSTED;
    if (receives.only) enqueue(receives.only);
    receives.only = receives.posted.keys == 0 ? receive : NULL;
    if (!receives.only) enqueue(receive);
}

static void unpost(struct weft_transfer *receive) {
    if (receives.only) {
        receives.only = NULL;
        return;
    }
    weft_queues_remove(&receives.posted, &receive->entry);
    receives.with_pattern[receive->pattern]--;
}

static bool matches(const struct weft_transfer *receive, const struct weft_key *key) {
    struct weft_key wanted = weft_key_as(*key, receive->pattern);
    return weft_same_key(&wanted, &receive->entry.key) &&
           weft_pattern_applies(key, receive->pattern);
}

static struct weft_transfer *first_posted(const struct weft_key *key) {
    if (receives.only) return matches(receives.only, key) ? receives.only : NULL;
    struct weft_transfer *first = NULL;
    for (unsigned pattern = 0; pattern < WEFT_PATTERNS; pattern++) {
        if (receives.with_pattern[pattern] == 0 || !weft_pattern_applies(key, pattern)) continue;
        struct weft_key wanted = weft_key_as(*key, pattern);
        struct weft_entry *entry = weft_queues_front(&receives.posted, &wanted);
        if (!entry) continue;
        struct weft_transfer *receive = WEFT_CONTAINER(entry, struct weft_transfer, entry);
        if (!first || receive->receive.order < first->receive.order) first = receive;
    }
    return first;
}

static size_t wanted_bytes(const struct weft_transfer *receive) {
    return weft_min(receive->bytes, receive->message_bytes);
}

static void unpack(struct weft_transfer *receive, const void *packed, size_t bytes) {
    if (receive->cursor) {
        weft_cursor_unpack(receive->cursor, receive->data, packed, bytes);
    } else {
        weft_copy(weft_at(receive->data, (int64_t)receive->moved), packed, bytes);
    }
    receive->moved += bytes;
}

void weft_send_fin(int peer, uint64_t send, enum weft_outcome outcome) {
    struct weft_fin record = {send, outcome};
    if (send != 0) weft_record_send(peer, WEFT_KIND_FIN, &record, sizeof record, NULL, 0);
}

static void copied_directly(struct weft_direct *direct, weft_status status) {
    (void)status;
    struct weft_transfer *receive = WEFT_CONTAINER(direct, struct weft_transfer, receive.direct);
    receives.moving--;
    receive->moved = direct->local.bytes;
    weft_send_fin(direct->peer, receive->peer_handle, WEFT_FIN_RECEIVED);
    weft_transfer_end(receive, WEFT_TRANSFER_DONE);
}

static bool copy_directly(struct weft_transfer *receive, const struct weft_incoming *incoming) {
    if (receive->cursor || incoming->rts.envelope.flags != WEFT_MESSAGE_REGISTERED) return false;
    receive->stage = WEFT_RECEIVE_COPYING;
    receive->receive.direct = (struct weft_direct){.peer = incoming->peer,
                                                   .local.base = receive->data,
                                                   .remote = incoming->rts.memory,
                                                   .local.bytes = wanted_bytes(receive),
                                                   .done = copied_directly};
    return weft_direct_start(&receive->receive.direct);
}

static void fetch(struct weft_transfer *receive, const struct weft_incoming *incoming) {
    receives.moving++;
    receive->peer_handle = incoming->rts.send;
    if (copy_directly(receive, incoming)) return;
    receive->stage = WEFT_RECEIVE_STREAMING;
    weft_handle_open(receive);
    struct weft_cts record = {incoming->rts.send, receive->handle, wanted_bytes(receive)};
    weft_record_send(incoming->peer, WEFT_KIND_CTS, &record, sizeof record, NULL, 0);
}

void weft_receive_accept(struct weft_transfer *receive, const struct weft_incoming *incoming) {
    const struct weft_rts *rts = &incoming->rts;
    receive->entry.key = weft_key_of(incoming);
    receive->signature = rts->envelope.signature;
    receive->message_bytes = rts->bytes;
    receive->moved = 0;
    size_t bytes = wanted_bytes(receive);
    if (rts->envelope.flags != WEFT_MESSAGE_INLINE && bytes > 0) {
        fetch(receive, incoming);
        return;
    }
    unpack(receive, incoming->data, bytes);
    weft_send_fin(incoming->peer, rts->send, WEFT_FIN_RECEIVED);
    weft_transfer_end(receive, WEFT_TRANSFER_DONE);
}

void weft_receive_begin(struct weft_transfer *receive) {
    weft_message *message = weft_unexpected_find(&receive->entry.key, receive->pattern);
    if (message) {
        weft_unexpected_take(message);
        weft_receive_accept(receive, &message->incoming);
        weft_unexpected_free(message);
        return;
    }
    post(receive);
}

void weft_receive_cancel(struct weft_transfer *receive) {
    if (receive->stage != WEFT_RECEIVE_POSTED) return;
    unpost(receive);
    weft_transfer_end(receive, WEFT_TRANSFER_CANCELLED);
}

static enum weft_verdict match(const struct weft_incoming *incoming) {
    struct weft_key key = weft_key_of(incoming);
    struct weft_transfer *receive = first_posted(&key);
    if (!receive) return weft_unexpected_add(incoming);
    /* Any other receive has named its source, and so vouches for it. */
    if (receive->pattern & WEFT_ANY_PEER_BIT && weft_comes_from_stranger(incoming))
        return WEFT_MALFORMED;
    unpost(receive);
    weft_receive_accept(receive, incoming);
    return WEFT_HANDLED;
}

static enum weft_verdict handle_eager(int source, const void *data, size_t size) {
    struct weft_incoming incoming;
    return weft_decode_eager(source, data, size, &incoming) ? match(&incoming) : WEFT_MALFORMED;
}

static enum weft_verdict handle_rts(int source, const void *data, size_t size) {
    struct weft_incoming incoming;
    return weft_decode_rts(source, data, size, &incoming) ? match(&incoming) : WEFT_MALFORMED;
}

static enum weft_verdict handle_withdraw(int source, const void *data, size_t size) {
    struct weft_incoming incoming;
    if (!weft_decode_rts(source, data, size, &incoming)) return WEFT_MALFORMED;
    weft_unexpected_withdraw(&incoming);
    return WEFT_HANDLED;
}

static enum weft_verdict handle_chunk(int source, const void *data, size_t size) {
    const struct weft_chunk *chunk = data;
    if (size <= sizeof *chunk) return WEFT_MALFORMED;
    size_t bytes = size - sizeof *chunk;
    struct weft_transfer *receive =
        weft_handle_find(chunk->receive, source, WEFT_RECEIVE_STREAMING);
    if (!receive || chunk->offset != receive->moved ||
        bytes > wanted_bytes(receive) - receive->moved)
        return WEFT_MALFORMED;
    unpack(receive, chunk + 1, bytes);
    if (receive->moved < wanted_bytes(receive)) return WEFT_HANDLED;
    receives.moving--;
    weft_handle_close(receive);
    weft_transfer_end(receive, WEFT_TRANSFER_DONE);
    return WEFT_HANDLED;
}

bool weft_receives_are_moving(void) { return receives.moving > 0; }

void weft_receives_start(void) {
    static const struct weft_record_kind eager = {WEFT_LANE_MESSAGE, false, handle_eager};
    static const struct weft_record_kind urgent = {WEFT_LANE_MESSAGE, true, handle_eager};
    static const struct weft_record_kind rts = {WEFT_LANE_MESSAGE, true, handle_rts};
    static const struct weft_record_kind withdraw = {WEFT_LANE_MESSAGE, true, handle_withdraw};
    static const struct weft_record_kind chunk = {WEFT_LANE_MESSAGE, true, handle_chunk};
    weft_record_register(WEFT_KIND_EAGER, &eager);
    weft_record_register(WEFT_KIND_EAGER_URGENT, &urgent);
    weft_record_register(WEFT_KIND_RTS, &rts);
    weft_record_register(WEFT_KIND_CANCEL, &withdraw);
    weft_record_register(WEFT_KIND_CHUNK, &chunk);
}

void weft_receives_stop(void) {
    weft_queues_clear(&receives.posted);
    memset(&receives, 0, sizeof receives);
}
