#include "spmd/unmatched.h"

#include "base/counters.h"
#include "base/error.h"
#include "base/settings.h"
#include "dispatch/dispatch.h"
#include "spmd/registry.h"

#include <stdlib.h>

struct source {
    size_t memory;
    bool throttled; /* told to send envelopes only */
    bool listed;
};

static struct {
    struct weft_list arrived;
    struct weft_list taken;
    /* A message is in one queue for each pattern that a receive has asked for since the list of
     * arrivals was last empty, so wildcards cost nothing to a program that has none. */
    struct weft_queues queues[WEFT_PATTERNS];
    bool indexed[WEFT_PATTERNS];
    bool has_early;

    size_t memory;
    struct source *sources; /* by rank in the job */
    int *listed;            /* those that have been throttled since memory was last plentiful */
    int listed_count;
} unmatched;

static size_t data_bytes(const struct weft_arrival *arrival) {
    return arrival->offer.envelope.flags == WEFT_OFFER_HAS_DATA ? arrival->offer.bytes : 0;
}

static void set_throttle(int peer, bool envelopes_only) {
    if (unmatched.sources[peer].throttled == envelopes_only) return;
    struct weft_throttle record = {envelopes_only};
    unmatched.sources[peer].throttled = envelopes_only;
    weft_record_send(peer, WEFT_KIND_THROTTLE, &record, sizeof record, NULL, 0);
}

/* A source within its share is not slowed for the backlog of others. */
static size_t fair_share(void) { return weft_settings.unmatched_memory / (size_t)weft_job.size; }

/* A throttled sender's blocking send waits for its receive, so the excess is bounded by the shares,
 * the credits, and the requests that senders themselves keep. */
static void charge(const struct weft_arrival *arrival) {
    struct source *source = &unmatched.sources[arrival->peer];
    size_t bytes = sizeof(weft_message) + data_bytes(arrival);
    source->memory += bytes;
    unmatched.memory += bytes;
    weft_count_peak(WEFT_COUNT_UNMATCHED_MEMORY_PEAK, unmatched.memory);
    if (unmatched.memory <= weft_settings.unmatched_memory || source->memory <= fair_share())
        return;
    if (!source->listed) unmatched.listed[unmatched.listed_count++] = arrival->peer;
    source->listed = true;
    set_throttle(arrival->peer, true);
}

static void refund(const struct weft_arrival *arrival) {
    struct source *source = &unmatched.sources[arrival->peer];
    size_t bytes = sizeof(weft_message) + data_bytes(arrival);
    source->memory -= bytes;
    unmatched.memory -= bytes;
    if (source->throttled && source->memory < fair_share() / 2) set_throttle(arrival->peer, false);
    while (unmatched.listed_count > 0 && unmatched.memory < weft_settings.unmatched_memory / 2) {
        int peer = unmatched.listed[--unmatched.listed_count];
        unmatched.sources[peer].listed = false;
        set_throttle(peer, false);
    }
}

static bool is_in_queue(const weft_message *message, unsigned pattern) {
    return unmatched.indexed[pattern] && weft_pattern_applies(&message->entries[0].key, pattern);
}

static void enqueue(weft_message *message, unsigned pattern) {
    if (!is_in_queue(message, pattern)) return;
    message->entries[pattern].key = weft_key_as(message->entries[0].key, pattern);
    weft_queues_append(&unmatched.queues[pattern], &message->entries[pattern]);
}

static weft_message *message_of(struct weft_entry *entry, unsigned pattern) {
    return WEFT_CONTAINER(entry - pattern, weft_message, entries);
}

bool weft_comes_from_stranger(const struct weft_arrival *arrival) {
    const weft_team *team = weft_team_of_context(arrival->offer.envelope.context);
    return team && weft_team_rank_of(team, arrival->peer) < 0;
}

enum prospect { RECEIVABLE, EARLY, TOO_LATE, FROM_STRANGER };

static enum prospect prospect_of(const struct weft_arrival *arrival) {
    const struct weft_envelope *envelope = &arrival->offer.envelope;
    const weft_team *team = weft_team_of_context(envelope->context);
    /* A peer cannot finish creating a team before this rank has begun to. */
    if (!team) return weft_creation_is_open() ? EARLY : TOO_LATE;
    if (weft_team_rank_of(team, arrival->peer) < 0) return FROM_STRANGER;
    if (envelope->context == team->id) return team->life == WEFT_TEAM_LIVE ? RECEIVABLE : TOO_LATE;
    bool is_over =
        envelope->context == team->collective_context && envelope->tag < team->finished_collectives;
    return is_over ? TOO_LATE : RECEIVABLE;
}

enum weft_verdict weft_unmatched_add(const struct weft_arrival *arrival) {
    enum prospect prospect = prospect_of(arrival);
    if (prospect == FROM_STRANGER) return WEFT_MALFORMED;
    if (prospect == TOO_LATE) {
        weft_answer_offer(arrival->peer, arrival->offer.send, WEFT_OFFER_REFUSED);
        return WEFT_HANDLED;
    }
    weft_message *message = malloc(sizeof *message + data_bytes(arrival));
    if (!message)
        weft_fatal("no memory for a message from rank %d, after %zu bytes of unmatched messages; "
                   "lower WEFT_UNMATCHED_MEMORY",
                   arrival->peer, unmatched.memory);
    message->arrival = *arrival;
    message->arrival.data = message->data;
    message->team = NULL;
    message->entries[0].key = weft_key_of(arrival);
    weft_copy(message->data, arrival->data, data_bytes(arrival));
    weft_list_append(&unmatched.arrived, &message->link);
    for (unsigned pattern = 0; pattern < WEFT_PATTERNS; pattern++) enqueue(message, pattern);
    unmatched.has_early |= prospect == EARLY;
    charge(arrival);
    return WEFT_HANDLED;
}

weft_message *weft_unmatched_find(const struct weft_key *key, unsigned pattern) {
    if (!unmatched.arrived.first) return NULL;
    if (!unmatched.indexed[pattern]) {
        unmatched.indexed[pattern] = true;
        for (struct weft_link *link = unmatched.arrived.first; link; link = link->next)
            enqueue(WEFT_CONTAINER(link, weft_message, link), pattern);
    }
    struct weft_entry *entry = weft_queues_front(&unmatched.queues[pattern], key);
    return entry ? message_of(entry, pattern) : NULL;
}

void weft_unmatched_take(weft_message *message) {
    for (unsigned pattern = 0; pattern < WEFT_PATTERNS; pattern++)
        if (is_in_queue(message, pattern))
            weft_queues_remove(&unmatched.queues[pattern], &message->entries[pattern]);
    weft_list_remove(&unmatched.arrived, &message->link);
    weft_list_append(&unmatched.taken, &message->link);
    if (!unmatched.arrived.first) memset(unmatched.indexed, 0, sizeof unmatched.indexed);
}

void weft_unmatched_free(weft_message *message) {
    weft_list_remove(&unmatched.taken, &message->link);
    refund(&message->arrival);
    free(message);
}

static void discard(weft_message *message, enum weft_outcome outcome) {
    weft_unmatched_take(message);
    weft_answer_offer(message->arrival.peer, message->arrival.offer.send, outcome);
    weft_unmatched_free(message);
}

void weft_unmatched_withdraw(const struct weft_arrival *offer) {
    struct weft_key key = weft_key_of(offer);
    weft_message *oldest = weft_unmatched_find(&key, 0);
    if (!oldest) return;
    /* From both ends at once, since programs cancel in the order sent or in its reverse. */
    weft_message *forward = oldest, *backward = oldest;
    do {
        backward = message_of(backward->entries[0].previous, 0);
        weft_message *message =
            forward->arrival.offer.send == offer->offer.send ? forward : backward;
        if (message->arrival.offer.send == offer->offer.send) {
            discard(message, WEFT_OFFER_WITHDRAWN);
            return;
        }
        forward = message_of(forward->entries[0].next, 0);
    } while (forward != oldest);
}

void weft_unmatched_sweep(void) {
    for (struct weft_link *link = unmatched.arrived.first, *next; link; link = next) {
        next = link->next;
        weft_message *message = WEFT_CONTAINER(link, weft_message, link);
        enum prospect prospect = prospect_of(&message->arrival);
        unmatched.has_early |= prospect == EARLY;
        if (prospect == TOO_LATE || prospect == FROM_STRANGER) discard(message, WEFT_OFFER_REFUSED);
    }
}

void weft_unmatched_sweep_early(void) {
    if (!unmatched.has_early) return;
    unmatched.has_early = false;
    weft_unmatched_sweep();
}

weft_status weft_unmatched_start(void) {
    unmatched.sources = calloc((size_t)weft_job.size, sizeof *unmatched.sources);
    unmatched.listed = calloc((size_t)weft_job.size, sizeof *unmatched.listed);
    if (unmatched.sources && unmatched.listed) return WEFT_OK;
    return weft_fail(WEFT_ERR_NO_MEMORY, "no memory for the message tables");
}

static void free_all(struct weft_list *list) {
    while (list->first) free(WEFT_CONTAINER(weft_list_pop(list), weft_message, link));
}

void weft_unmatched_stop(void) {
    free_all(&unmatched.arrived);
    free_all(&unmatched.taken);
    for (unsigned pattern = 0; pattern < WEFT_PATTERNS; pattern++)
        weft_queues_clear(&unmatched.queues[pattern]);
    free(unmatched.sources);
    free(unmatched.listed);
    memset(&unmatched, 0, sizeof unmatched);
}
