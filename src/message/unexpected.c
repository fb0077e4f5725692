/* Each team keeps its own unexpected messages in a list, so nothing that is done to one team walks
 * those of another. A list enters an index only once a receive has searched that way past its
 * oldest message, and leaves all of them when it runs empty; so wildcards cost nothing to a program
 * that has none. */
#include "base/counters.h"
#include "base/error.h"
#include "base/settings.h"
#include "message/state.h"

#include <stdlib.h>

static struct weft_unexpected *table_of(const weft_message *message) {
    return &message->incoming.source->worker->messages->unexpected;
}

static weft_message *message_of(struct weft_link *link) {
    return WEFT_CONTAINER(link, weft_message, link);
}

static void set_throttle(struct weft_endpoint *source, bool throttles) {
    struct weft_list *throttled = &source->worker->messages->unexpected.throttled;
    if (source->flow.throttles == throttles) return;
    source->flow.throttles = throttles;
    if (throttles) {
        weft_list_append(throttled, &source->flow.throttled_link);
    } else {
        weft_list_remove(throttled, &source->flow.throttled_link);
    }
    struct weft_throttle record = {throttles};
    weft_record_send(source, WEFT_KIND_THROTTLE, &record, sizeof record);
}

/* A source within its share is not slowed for the backlog of others. */
static size_t fair_share(const struct weft_endpoint *source) {
    return weft_settings.unmatched_memory / (size_t)source->worker->job.size;
}

/* Past the memory limit, a source is throttled: its sends then wait for their receives. So the
 * excess is bounded by the shares, the credits, and the requests that senders themselves keep. */
static void charge(const weft_message *message) {
    struct weft_unexpected *table = table_of(message);
    struct weft_endpoint *source = message->incoming.source;
    size_t bytes = sizeof *message + weft_rts_body_size(&message->incoming.rts);
    source->flow.unexpected_bytes += bytes;
    table->bytes += bytes;
    weft_count_peak(WEFT_COUNT_UNMATCHED_MEMORY_PEAK, table->bytes);
    if (table->bytes > weft_settings.unmatched_memory &&
        source->flow.unexpected_bytes > fair_share(source))
        set_throttle(source, true);
}

static void refund(const weft_message *message) {
    struct weft_unexpected *table = table_of(message);
    struct weft_endpoint *source = message->incoming.source;
    size_t bytes = sizeof *message + weft_rts_body_size(&message->incoming.rts);
    source->flow.unexpected_bytes -= bytes;
    table->bytes -= bytes;
    if (source->flow.throttles && source->flow.unexpected_bytes < fair_share(source) / 2)
        set_throttle(source, false);
    while (table->throttled.first && table->bytes < weft_settings.unmatched_memory / 2)
        set_throttle(
            WEFT_CONTAINER(table->throttled.first, struct weft_endpoint, flow.throttled_link),
            false);
}

static struct weft_key key_by_handle(const struct weft_incoming *incoming) {
    return (struct weft_key){.context = incoming->rts.send, .peer = incoming->source->peer};
}

static bool belongs_in(const weft_message *message, unsigned index) {
    if (index == WEFT_INDEX_BY_HANDLE) return message->incoming.rts.send != 0;
    return weft_pattern_applies(message->incoming.rts.envelope.tag, index);
}

static void add_to_index(weft_message *message, unsigned index) {
    if (!belongs_in(message, index)) return;
    const struct weft_incoming *incoming = &message->incoming;
    message->entries[index].key = index == WEFT_INDEX_BY_HANDLE
                                      ? key_by_handle(incoming)
                                      : weft_key_as(weft_key_of(incoming), index);
    weft_queues_append(&table_of(message)->indexes[index], &message->entries[index]);
}

static void enlist(weft_message *message, struct weft_unexpected_list *list) {
    message->list = list;
    weft_list_append(&list->messages, &message->link);
    for (unsigned left = list->indexed; left; left &= left - 1)
        add_to_index(message, (unsigned)__builtin_ctz(left));
}

static void unlist(weft_message *message) {
    struct weft_unexpected_list *list = message->list;
    for (unsigned left = list->indexed; left; left &= left - 1) {
        unsigned index = (unsigned)__builtin_ctz(left);
        if (belongs_in(message, index))
            weft_queues_remove(&table_of(message)->indexes[index], &message->entries[index]);
    }
    weft_list_remove(&list->messages, &message->link);
    if (!list->messages.first) list->indexed = 0;
}

/* The oldest message of a list that is not empty with this key in this index, or null. */
static weft_message *search(struct weft_unexpected_list *list, const struct weft_key *key,
                            unsigned index) {
    struct weft_unexpected *table = table_of(message_of(list->messages.first));
    if (!(list->indexed & 1U << index)) {
        list->indexed |= 1U << index;
        for (struct weft_link *link = list->messages.first; link; link = link->next)
            add_to_index(message_of(link), index);
    }
    struct weft_entry *entry = weft_queues_front(&table->indexes[index], key);
    return entry ? WEFT_CONTAINER(entry - index, weft_message, entries) : NULL;
}

weft_message *weft_unexpected_find(const struct weft_transfer *receive) {
    struct weft_unexpected_list *list = &receive->team->unexpected;
    if (!list->messages.first) return NULL;
    weft_message *oldest = message_of(list->messages.first);
    struct weft_key key = weft_key_of(&oldest->incoming);
    if (weft_receive_matches(receive, &key)) return oldest;
    return search(list, &receive->entry.key, receive->pattern);
}

enum prospect { RECEIVABLE, EARLY, TOO_LATE, FROM_NON_MEMBER };

/* `team` is null if the message's context is not known here. */
static enum prospect prospect_of(const struct weft_incoming *incoming, const weft_team *team) {
    const struct weft_envelope *envelope = &incoming->rts.envelope;
    /* A peer cannot finish making a team before this rank has begun to. */
    if (!team) return incoming->source->worker->teams->open_creations > 0 ? EARLY : TOO_LATE;
    if (weft_team_rank_of(team, incoming->source->peer) < 0 &&
        envelope->context != WEFT_OPEN_CONTEXT)
        return FROM_NON_MEMBER;
    if (envelope->context == team->id) return team->life == WEFT_TEAM_LIVE ? RECEIVABLE : TOO_LATE;
    bool is_over =
        envelope->context == team->collective_context && envelope->tag < team->finished_collectives;
    return is_over || team->references == 0 ? TOO_LATE : RECEIVABLE;
}

static weft_team *team_of(const struct weft_incoming *incoming) {
    return weft_team_of_context(incoming->source->worker, incoming->rts.envelope.context);
}

enum weft_verdict weft_unexpected_add(const struct weft_incoming *incoming) {
    struct weft_unexpected *table = &incoming->source->worker->messages->unexpected;
    weft_team *team = team_of(incoming);
    enum prospect prospect = prospect_of(incoming, team);
    if (prospect == FROM_NON_MEMBER) return WEFT_MALFORMED;
    if (prospect == TOO_LATE) {
        weft_send_fin(incoming->source, incoming->rts.send, WEFT_FIN_REFUSED);
        return WEFT_HANDLED;
    }
    weft_message *message = malloc(sizeof *message + weft_rts_body_size(&incoming->rts));
    if (!message)
        weft_fatal("no memory for a message from rank %d, after %zu bytes of unmatched messages; "
                   "lower WEFT_UNMATCHED_MEMORY",
                   incoming->source->peer, table->bytes);
    message->incoming = *incoming;
    message->incoming.body = message->body;
    message->team = NULL;
    weft_copy(message->body, incoming->body, weft_rts_body_size(&incoming->rts));
    enlist(message, team ? &team->unexpected : &table->early);
    charge(message);
    return WEFT_HANDLED;
}

void weft_unexpected_take(weft_message *message) {
    unlist(message);
    weft_list_append(&table_of(message)->taken, &message->link);
}

void weft_unexpected_free(weft_message *message) {
    weft_list_remove(&table_of(message)->taken, &message->link);
    refund(message);
    free(message);
}

static void discard(weft_message *message, enum weft_fin_outcome outcome) {
    weft_unexpected_take(message);
    weft_send_fin(message->incoming.source, message->incoming.rts.send, outcome);
    weft_unexpected_free(message);
}

void weft_unexpected_cancel(const struct weft_incoming *cancel) {
    weft_team *team = team_of(cancel);
    struct weft_unexpected_list *list =
        team ? &team->unexpected : &cancel->source->worker->messages->unexpected.early;
    struct weft_key key = key_by_handle(cancel);
    weft_message *message = list->messages.first ? search(list, &key, WEFT_INDEX_BY_HANDLE) : NULL;
    if (message) discard(message, WEFT_FIN_CANCELLED);
}

void weft_messages_refuse_late(weft_team *team) {
    for (struct weft_link *link = team->unexpected.messages.first, *next; link; link = next) {
        next = link->next;
        if (prospect_of(&message_of(link)->incoming, team) != RECEIVABLE)
            discard(message_of(link), WEFT_FIN_REFUSED);
    }
}

void weft_messages_adopt_early(struct weft_worker *worker) {
    struct weft_list *early = &worker->messages->unexpected.early.messages;
    for (struct weft_link *link = early->first, *next; link; link = next) {
        next = link->next;
        weft_message *message = message_of(link);
        weft_team *team = team_of(&message->incoming);
        enum prospect prospect = prospect_of(&message->incoming, team);
        if (prospect == RECEIVABLE) {
            unlist(message);
            enlist(message, &team->unexpected);
        } else if (prospect != EARLY) {
            discard(message, WEFT_FIN_REFUSED);
        }
    }
}

static void free_all(struct weft_list *list) {
    while (list->first) free(message_of(weft_list_pop(list)));
}

void weft_unexpected_stop(struct weft_worker *worker) {
    struct weft_unexpected *table = &worker->messages->unexpected;
    for (struct weft_link *link = worker->teams->used.first; link; link = link->next)
        free_all(&WEFT_CONTAINER(link, weft_team, link)->unexpected.messages);
    free_all(&table->early.messages);
    free_all(&table->taken);
    for (unsigned index = 0; index < WEFT_INDEXES; index++)
        weft_queues_clear(&table->indexes[index]);
}
