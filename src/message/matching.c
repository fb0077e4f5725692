/* Matching messages with posted receives.
 *
 * A posted receive is in the queue of its own key, wildcards and all. A message looks at the front
 * of up to four queues, one for each pattern of wildcards, and takes the receive that was posted
 * first. While a receive is the only one, it stays out of the queues. */
#include "message/state.h"

static struct weft_posted *posted_of(const struct weft_transfer *receive) {
    return &receive->team->worker->messages->posted;
}

static struct weft_transfer *receive_of(struct weft_entry *entry) {
    return WEFT_CONTAINER(entry, struct weft_transfer, entry);
}

static void enqueue(struct weft_posted *posted, struct weft_transfer *receive) {
    receive->receive.order = posted->count++;
    posted->with_pattern[receive->pattern]++;
    weft_queues_append(&posted->queues, &receive->entry);
}

static void post(struct weft_posted *posted, struct weft_transfer *receive) {
    if (posted->only) enqueue(posted, posted->only);
    posted->only = posted->queues.keys == 0 ? receive : NULL;
    if (!posted->only) enqueue(posted, receive);
}

static void unpost(struct weft_posted *posted, struct weft_transfer *receive) {
    assert(receive->stage == WEFT_RECEIVE_POSTED && (!posted->only || posted->only == receive));
    if (posted->only) {
        posted->only = NULL;
        return;
    }
    weft_queues_remove(&posted->queues, &receive->entry);
    posted->with_pattern[receive->pattern]--;
}

static bool matches(const struct weft_transfer *receive, const struct weft_key *key) {
    struct weft_key wanted = weft_key_as(*key, receive->pattern);
    return weft_same_key(&wanted, &receive->entry.key) &&
           weft_pattern_applies(key->tag, receive->pattern);
}

static struct weft_transfer *first_posted(struct weft_posted *posted, const struct weft_key *key) {
    if (posted->only) return matches(posted->only, key) ? posted->only : NULL;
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

void weft_receive_begin(struct weft_transfer *receive) {
    receive->stage = WEFT_RECEIVE_POSTED;
    weft_message *message = weft_unexpected_find(receive);
    if (message) {
        weft_unexpected_take(message);
        weft_receive_accept(receive, &message->incoming);
        weft_unexpected_free(message);
    } else if (!receive->team->worker->first_lost || !fail_if_hopeless(receive)) {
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
    if (posted->only) enqueue(posted, posted->only);
    posted->only = NULL;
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

static enum weft_verdict handle_eager(struct weft_endpoint *source, const void *data, size_t size) {
    struct weft_incoming incoming;
    return weft_decode_eager(source, data, size, &incoming) ? match(&incoming) : WEFT_MALFORMED;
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
