#include "message/unexpected.h"

#include "base/counters.h"
#include "base/error.h"
#include "base/settings.h"
#include "dispatch/dispatch.h"
#include "group/team.h"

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
} unexpected;

static size_t data_bytes(const struct weft_incoming *incoming) {
    return incoming->rts.envelope.flags == WEFT_MESSAGE_INLINE ? incoming->rts.bytes : 0;
}

static void set_throttle(int peer, bool envelopes_only) {
    if (unexpected.sources[peer].throttled == envelopes_only) return;
    struct weft_throttle record = {envelopes_only};
    unexpected.sources[peer].throttled = envelopes_only;
    weft_record_send(peer, WEFT_KIND_THROTTLE, &record, sizeof record, NULL, 0);
}

/* A source within its share is not slowed for the backlog of others. */
static size_t fair_share(void) { return weft_settings.unmatched_memory / (size_t)weft_job.size; }

/* A throttled sender's blocking send waits for its receive, so the excess is bounded by the shares,
 * the credits, and the requests that senders themselves keep. */
static void charge(const struct weft_incoming *incoming) {
    struct source *source = &unexpected.sources[incoming->peer];
    size_t bytes = sizeof(weft_message) + data_bytes(incoming);
    source->memory += bytes;
    unexpected.memory += bytes;
    weft_count_peak(WEFT_COUNT_UNMATCHED_MEMORY_PEAK, unexpected.memory);
    if (unexpected.memory <= weft_settings.unmatched_memory || source->memory <= fair_share())
        return;
    if (!source->listed) unexpected.listed[unexpected.listed_count++] = incoming->peer;
    source->listed = true;
    set_throttle(incoming->peer, true);
}

static void refund(const struct weft_incoming *incoming) {
    struct source *source = &unexpected.sources[incoming->peer];
    size_t bytes = sizeof(weft_message) + data_bytes(incoming);
    source->memory -= bytes;
    unexpected.memory -= bytes;
    if (source->throttled && source->memory < fair_share() / 2) set_throttle(incoming->peer, false);
    while (unexpected.listed_count > 0 && unexpected.memory < weft_settings.unmatched_memory / 2) {
        int peer = unexpected.listed[--unexpected.listed_count];
        unexpected.sources[peer].listed = false;
        set_throttle(peer, false);
    }
}

static bool is_in_queue(const weft_message *message, unsigned pattern) {
    return unexpected.indexed[pattern] && weft_pattern_applies(&message->entries[0].key, pattern);
}

static void enqueue(weft_message *message, unsigned pattern) {
    if (!is_in_queue(message, pattern)) return;
    message->entries[pattern].key = weft_key_as(message->entries[0].key, pattern);
    weft_queues_append(&unexpected.queues[pattern], &message->entries[pattern]);
}

static weft_message *message_of(struct weft_entry *entry, unsigned pattern) {
    return WEFT_CONTAINER(entry - pattern, weft_message, entries);
}

bool weft_comes_from_stranger(const struct weft_incoming *incoming) {
    const weft_team *team = weft_team_of_context(incoming->rts.envelope.context);
    return team && weft_team_rank_of(team, incoming->peer) < 0;
}

enum prospect { RECEIVABLE, EARLY, TOO_LATE, FROM_STRANGER };

static enum prospect prospect_of(const struct weft_incoming *incoming) {
    const struct weft_envelope *envelope = &incoming->rts.envelope;
    const weft_team *team = weft_team_of_context(envelope->context);
    /* A peer cannot finish creating a team before this rank has begun to. */
    if (!team) return weft_creation_is_open() ? EARLY : TOO_LATE;
    if (weft_team_rank_of(team, incoming->peer) < 0) return FROM_STRANGER;
    if (envelope->context == team->id) return team->life == WEFT_TEAM_LIVE ? RECEIVABLE : TOO_LATE;
    bool is_over =
        envelope->context == team->collective_context && envelope->tag < team->finished_collectives;
    return is_over ? TOO_LATE : RECEIVABLE;
}

enum weft_verdict weft_unexpected_add(const struct weft_incoming *incoming) {
    enum prospect prospect = prospect_of(incoming);
    if (prospect == FROM_STRANGER) return WEFT_MALFORMED;
    if (prospect == TOO_LATE) {
        weft_send_fin(incoming->peer, incoming->rts.send, WEFT_FIN_REFUSED);
        return WEFT_HANDLED;
    }
    weft_message *message = malloc(sizeof *message + data_bytes(incoming));
    if (!message)
        weft_fatal("no memory for a message from rank %d, after %zu bytes of unmatched messages; "
                   "lower WEFT_UNMATCHED_MEMORY",
                   incoming->peer, unexpected.memory);
    message->incoming = *incoming;
    message->incoming.data = message->data;
    message->team = NULL;
    message->entries[0].key = weft_key_of(incoming);
    weft_copy(message->data, incoming->data, data_bytes(incoming));
    weft_list_append(&unexpected.arrived, &message->link);
    for (unsigned pattern = 0; pattern < WEFT_PATTERNS; pattern++) enqueue(message, pattern);
    unexpected.has_early |= prospect == EARLY;
    charge(incoming);
    return WEFT_HANDLED;
}

weft_message *weft_unexpected_find(const struct weft_key *key, unsigned pattern) {
    if (!unexpected.arrived.first) return NULL;
    if (!unexpected.indexed[pattern]) {
        unexpected.indexed[pattern] = true;
        for (struct weft_link *link = unexpected.arrived.first; link; link = link->next)
            enqueue(WEFT_CONTAINER(link, weft_message, link), pattern);
    }
    struct weft_entry *entry = weft_queues_front(&unexpected.queues[pattern], key);
    return entry ? message_of(entry, pattern) : NULL;
}

void weft_unexpected_take(weft_message *message) {
    for (unsigned pattern = 0; pattern < WEFT_PATTERNS; pattern++)
        if (is_in_queue(message, pattern))
            weft_queues_remove(&unexpected.queues[pattern], &message->entries[pattern]);
    weft_list_remove(&unexpected.arrived, &message->link);
    weft_list_append(&unexpected.taken, &message->link);
    if (!unexpected.arrived.first) memset(unexpected.indexed, 0, sizeof unexpected.indexed);
}

void weft_unexpected_free(weft_message *message) {
    weft_list_remove(&unexpected.taken, &message->link);
    refund(&message->incoming);
    free(message);
}

static void discard(weft_message *message, enum weft_outcome outcome) {
    weft_unexpected_take(message);
    weft_send_fin(message->incoming.peer, message->incoming.rts.send, outcome);
    weft_unexpected_free(message);
}

void weft_unexpected_withdraw(const struct weft_incoming *rts) {
    struct weft_key key = weft_key_of(rts);
    weft_message *oldest = weft_unexpected_find(&key, 0);
    if (!oldest) return;
    /* From both ends at once, since programs cancel in the order sent or in its reverse. */
    weft_message *forward = oldest, *backward = oldest;
    do {
        backward = message_of(backward->entries[0].previous, 0);
        weft_message *message = forward->incoming.rts.send == rts->rts.send ? forward : backward;
        if (message->incoming.rts.send == rts->rts.send) {
            discard(message, WEFT_FIN_CANCELLED);
            return;
        }
        forward = message_of(forward->entries[0].next, 0);
    } while (forward != oldest);
}

void weft_unexpected_sweep(void) {
    for (struct weft_link *link = unexpected.arrived.first, *next; link; link = next) {
        next = link->next;
        weft_message *message = WEFT_CONTAINER(link, weft_message, link);
        enum prospect prospect = prospect_of(&message->incoming);
        unexpected.has_early |= prospect == EARLY;
        if (prospect == TOO_LATE || prospect == FROM_STRANGER) discard(message, WEFT_FIN_REFUSED);
    }
}

void weft_unexpected_sweep_early(void) {
    if (!unexpected.has_early) return;
    unexpected.has_early = false;
    weft_unexpected_sweep();
}

weft_status weft_unexpected_start(void) {
    unexpected.sources = calloc((size_t)weft_job.size, sizeof *unexpected.sources);
    unexpected.listed = calloc((size_t)weft_job.size, sizeof *unexpected.listed);
    if (unexpected.sources && unexpected.listed) return WEFT_OK;
    return weft_fail(WEFT_ERR_NO_MEMORY, "no memory for the message tables");
}

static void free_all(struct weft_list *list) {
    while (list->first) free(WEFT_CONTAINER(weft_list_pop(list), weft_message, link));
}

void weft_unexpected_stop(void) {
    free_all(&unexpected.arrived);
    free_all(&unexpected.taken);
    for (unsigned pattern = 0; pattern < WEFT_PATTERNS; pattern++)
        weft_queues_clear(&unexpected.queues[pattern]);
    free(unexpected.sources);
    free(unexpected.listed);
    memset(&unexpected, 0, sizeof unexpected);
}
