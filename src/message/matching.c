/* Matching messages with posted receives.
 *
 * Most messages arrive in the order of their receives, so receives first wait in a plain list. One
 * that a message passes moves to the queue of its own key, wildcards and all, and is never passed
 * again. A message looks at the front of up to four queues, one for each pattern of wildcards, and
 * takes the receive that was posted first; only if there is none does it go on to the list. */
#include "message/state.h"

static struct weft_posted *posted_of(const struct weft_transfer *receive) {
    return &receive->team->worker->messages->posted;
}

static struct weft_transfer *receive_of(struct weft_entry *entry) {
    return WEFT_CONTAINER(entry, struct weft_transfer, entry);
}

static struct weft_transfer *oldest_recent(const struct weft_posted *posted) {
    struct weft_link *link = posted->recent.first;
    return link ? WEFT_CONTAINER(link, struct weft_transfer, receive.link) : NULL;
}

static void enqueue_oldest_recent(struct weft_posted *posted) {
    struct weft_transfer *receive = oldest_recent(posted);
    weft_list_remove(&posted->recent, &receive->receive.link);
    receive->receive.order = ++posted->count;
    posted->with_pattern[receive->pattern]++;
    weft_queues_append(&posted->queues, &receive->entry);
}

static inline void post(struct weft_posted *posted, struct weft_transfer *receive) {
    receive->receive.order = 0;
    weft_list_append(&posted->recent, &receive->receive.link);
}

static void unpost(struct weft_posted *posted, struct weft_transfer *receive) {
    assert(receive->stage == WEFT_RECEIVE_POSTED);
    if (receive->receive.order == 0) {
        weft_list_remove(&posted->recent, &receive->receive.link);
        return;
    }
    weft_queues_remove(&posted->queues, &receive->entry);
    posted->with_pattern[receive->pattern]--;
}

static struct weft_transfer *first_queued(struct weft_posted *posted, const struct weft_key *key) {
    struct weft_transfer *first = NULL;
    for (unsigned pattern = 0; pattern < WEFT_PATTERNS; pattern++) {
        if (posted->with_pattern[pattern] == 0 || !weft_pattern_applies(key->tag, pattern))
            continue;
        struct weft_key wanted = weft_key_as(*key, pattern);
        struct weft_entry *entry = weft_queues_front(&posted->queues, &wanted);
        if (entry && (!first || receive_of(entry)->receive.order < first->receive.order))
            first = receive_of(entry);
    }
    return first;
}

static struct weft_transfer *first_posted(struct weft_posted *posted, const struct weft_key *key) {
    struct weft_transfer *receive = posted->queues.keys > 0 ? first_queued(posted, key) : NULL;
    if (receive) return receive;
    while ((receive = oldest_recent(posted)) && !weft_receive_matches(receive, key))
        enqueue_oldest_recent(posted);
    return receive;
}

static bool may_come_from(const struct weft_transfer *receive, int peer) {
    if (receive->pattern & WEFT_ANY_PEER_BIT) return weft_team_rank_of(receive->team, peer) >= 0;
    return receive->entry.key.peer == peer;
}

static void fail(struct weft_transfer *receive, int lost_peer) {
    receive->entry.key.peer = lost_peer;
    weft_transfer_end(receive, WEFT_TRANSFER_FAILED);
}

/* Fails a receive whose message might have had to come from a lost peer. */
__attribute__((cold)) static bool fail_if_hopeless(struct weft_transfer *receive) {
    const struct weft_worker *worker = receive->team->worker;
    for (int peer = 0; peer < worker->peer_count; peer++) {
        const struct weft_endpoint *endpoint = worker->endpoints[peer];
        if (!endpoint || !endpoint->loss || !may_come_from(receive, peer)) continue;
        fail(receive, peer);
        return true;
    }
    return false;
}

__attribute__((noinline)) static void match_or_post(struct weft_transfer *receive) {
    weft_message *message = weft_unexpected_find(receive);
    if (message) {
        weft_unexpected_take(message);
        weft_receive_accept(receive, &message->incoming);
        weft_unexpected_free(message);
    } else if (!receive->team->worker->has_losses || !fail_if_hopeless(receive)) {
        post(posted_of(receive), receive);
    }
}

void weft_receive_begin(struct weft_transfer *receive) {
    receive->stage = WEFT_RECEIVE_POSTED;
    if (receive->team->unexpected.messages.first || receive->team->worker->has_losses) {
        match_or_post(receive);
    } else {
        post(posted_of(receive), receive);
    }
}

void weft_receive_cancel(struct weft_transfer *receive) {
    if (receive->stage != WEFT_RECEIVE_POSTED) return;
    unpost(posted_of(receive), receive);
    weft_transfer_end(receive, WEFT_TRANSFER_CANCELLED);
}

static bool depends_on(struct weft_entry *entry, const void *lost) {
    return may_come_from(receive_of(entry), ((const struct weft_endpoint *)lost)->peer);
}

void weft_receives_fail_posted(struct weft_endpoint *lost) {
    struct weft_posted *posted = &lost->worker->messages->posted;
    while (posted->recent.first) enqueue_oldest_recent(posted);
    size_t bucket = 0;
    for (struct weft_entry *entry;
         (entry = weft_queues_scan(&posted->queues, &bucket, depends_on, lost));) {
        unpost(posted, receive_of(entry));
        fail(receive_of(entry), lost->peer);
    }
}

static enum weft_verdict match(const struct weft_incoming *incoming) {
    struct weft_posted *posted = &incoming->source->worker->messages->posted;
    struct weft_key key = weft_key_of(incoming);
    struct weft_transfer *receive = first_posted(posted, &key);
    if (!receive) return weft_unexpected_add(incoming);
    /* Any other receive has named its source, which is therefore a member of the team. */
    if (receive->pattern & WEFT_ANY_PEER_BIT && !may_come_from(receive, key.peer))
        return WEFT_MALFORMED;
    unpost(posted, receive);
    weft_receive_accept(receive, incoming);
    return WEFT_HANDLED;
}

__attribute__((noinline)) static enum weft_verdict match_eager(struct weft_endpoint *source,
                                                               const void *data, size_t size) {
    struct weft_incoming incoming;
    return weft_decode_eager(source, data, size, &incoming) ? match(&incoming) : WEFT_MALFORMED;
}

/* Takes a short cut if the message is for the oldest receive of all, which names it and is one
 * block with room for it. */
static enum weft_verdict handle_eager(struct weft_endpoint *source, const void *data, size_t size) {
    struct weft_posted *posted = &source->worker->messages->posted;
    struct weft_transfer *receive = oldest_recent(posted);
    const struct weft_envelope *envelope = data;
    if (!receive || posted->queues.keys > 0 || !weft_is_eager(data, size))
        return match_eager(source, data, size);
    struct weft_key key = {envelope->context, envelope->tag, source->peer};
    size_t bytes = size - sizeof *envelope;
    if (receive->pattern || !weft_same_key(&receive->entry.key, &key) || receive->cursor ||
        bytes > receive->bytes)
        return match_eager(source, data, size);
    weft_list_remove(&posted->recent, &receive->receive.link);
    receive->signature = envelope->signature;
    receive->message_bytes = receive->moved = bytes;
    weft_copy(receive->data, envelope + 1, bytes);
    weft_transfer_end(receive, WEFT_TRANSFER_DONE);
    return WEFT_HANDLED;
}

static enum weft_verdict handle_rts(struct weft_endpoint *source, const void *data, size_t size) {
    struct weft_incoming incoming;
    return weft_decode_rts(source, data, size, &incoming) ? match(&incoming) : WEFT_MALFORMED;
}

static enum weft_verdict handle_cancel(struct weft_endpoint *source, const void *data,
                                       size_t size) {
    struct weft_incoming incoming;
    if (!weft_decode_rts(source, data, size, &incoming)) return WEFT_MALFORMED;
    weft_unexpected_cancel(&incoming);
    return WEFT_HANDLED;
}

void weft_matching_start(struct weft_worker *worker) {
    weft_record_register(worker, WEFT_KIND_EAGER,
                         (struct weft_record_kind){WEFT_LANE_MESSAGE, false, handle_eager});
    weft_record_register(worker, WEFT_KIND_EAGER_URGENT,
                         (struct weft_record_kind){WEFT_LANE_MESSAGE, true, handle_eager});
    weft_record_register(worker, WEFT_KIND_RTS,
                         (struct weft_record_kind){WEFT_LANE_MESSAGE, true, handle_rts});
    weft_record_register(worker, WEFT_KIND_CANCEL,
                         (struct weft_record_kind){WEFT_LANE_MESSAGE, true, handle_cancel});
}
