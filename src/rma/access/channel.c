/* Filling a channel's fragments and sending them. */
#include "base/allocate.h"
#include "base/counters.h"
#include "base/settings.h"
#include "data/kernels.h"
#include "rma/access/access.h"
#include "rma/access/order.h"
#include "rma/window/parts.h"

#include <stdlib.h>

/* Bounds the answers that a target may have to keep for one channel. */
enum { MOST_IN_FLIGHT = 4 };

enum { GROWTH = 4, LEAST_ROOM = 2 * WEFT_WIDEST_ELEMENT };

/* Before the epoch has begun at the target, only the fragment that asks for the lock may leave,
 * or one that is flagged as early. */
static bool epoch_allows_sending(const struct weft_channel *channel) {
    return weft_channel_is_open(channel) || weft_remote_lock_is_unasked(&channel->lock);
}

static bool may_send(struct weft_channel *channel) {
    return channel->waiting.first && channel->in_flight_count < MOST_IN_FLIGHT &&
           (epoch_allows_sending(channel) ||
            weft_fragment_of(channel->waiting.first)->flags & WEFT_FLAG_EARLY) &&
           (channel->transfers == 0 ||
            channel->method->may_send(channel, weft_fragment_of(channel->waiting.first)));
}

static struct weft_fragment_header header_for(const struct weft_channel *channel, uint32_t flags) {
    struct weft_fragment_header header = {
        .window = channel->target->window,
        .origin_window = channel->window->number,
        .flags = flags | channel->window->fences.parity,
        .origin = (uint32_t)channel->window->rank,
    };
    if (weft_remote_lock_is_unasked(&channel->lock)) {
        header.flags |= channel->lock.request.flags | WEFT_FLAG_ANSWER;
        header.turn = channel->lock.request.turn;
    }
    return header;
}

static bool send_first(struct weft_channel *channel) {
    struct weft_fragment *fragment = weft_fragment_of(channel->waiting.first);
    assert(fragment->sequence > channel->answered);
    assert(!(fragment->flags & (WEFT_FLAG_UNLOCK | WEFT_FLAG_COMPLETE | WEFT_FLAG_FENCE)) ||
           channel->transfers == 0 || channel->endpoint->loss);
    struct weft_fragment_header header = header_for(channel, fragment->flags);
    size_t size = weft_fragment_size(fragment);
    char *record = weft_record_reserve(channel->endpoint, WEFT_KIND_FRAGMENT, sizeof header + size);
    if (!record) return false;
    memcpy(record, &header, sizeof header);
    memcpy(record + sizeof header, fragment->buffer, size);
    weft_record_commit(channel->endpoint);
    weft_count(WEFT_COUNT_FRAGMENTS, 1);
    weft_count(WEFT_COUNT_FRAGMENT_OPERATIONS, fragment->operations);
    weft_list_remove(&channel->waiting, &fragment->link);
    if (header.flags & WEFT_FLAG_LOCK) channel->lock.request.state = WEFT_LOCK_REQUEST_ASKED;
    if (header.flags & WEFT_FLAG_ANSWER) {
        weft_list_append(&channel->in_flight, &fragment->link);
        channel->in_flight_count++;
    } else {
        if (channel->method->is_ordered) weft_order_note_unanswered(channel, fragment);
        weft_fragment_free(weft_channel_pool(channel), fragment);
    }
    return true;
}

bool weft_channel_send_blocks(struct weft_channel *channel, struct weft_op_header kind,
                              uint64_t offset, const void *source) {
    assert(kind.block % 8 == 0 && kind.count > 0 && !kind.strided && !channel->open);
    if (channel->waiting.first || channel->transfers > 0 || channel->common_flags ||
        !weft_channel_is_open(channel))
        return false;
    struct {
        struct weft_fragment_header header;
        struct weft_op_header kind;
    } start = {header_for(channel, 0), kind};
    char *record = weft_record_reserve(channel->endpoint, WEFT_KIND_FRAGMENT,
                                       sizeof start + weft_op_size(kind));
    if (!record) return false;
    memcpy(record, &start, sizeof start);
    size_t bytes = (size_t)kind.count * kind.block;
    char *next = record + sizeof start;
    for (size_t done = 0; done < bytes; done += kind.block, next += sizeof offset + kind.block) {
        memcpy(next, &(uint64_t){offset + done}, sizeof offset);
        memcpy(next + sizeof offset, (const char *)source + done, kind.block);
    }
    weft_record_commit(channel->endpoint);
    weft_count(WEFT_COUNT_FRAGMENTS, 1);
    weft_count(WEFT_COUNT_FRAGMENT_OPERATIONS, 1);
    channel->opened++;
    weft_channel_note_work(channel);
    if (channel->method->is_ordered)
        weft_order_note_written(channel, (struct weft_region){offset, offset + bytes});
    return true;
}

static bool resume(struct weft_sender *sender) {
    struct weft_channel *channel = WEFT_CONTAINER(sender, struct weft_channel, sender);
    while (may_send(channel))
        if (!send_first(channel)) return false;
    channel->is_sending = false;
    return true;
}

static void stop_sending(struct weft_sender *sender) {
    struct weft_channel *channel = WEFT_CONTAINER(sender, struct weft_channel, sender);
    channel->is_sending = false;
    weft_channel_fail(channel);
}

void weft_channel_send_waiting(struct weft_channel *channel) {
    if (channel->is_sending || resume(&channel->sender)) return;
    channel->is_sending = true;
    weft_sender_start(channel->endpoint, WEFT_LANE_WINDOW, &channel->sender);
}

void weft_channel_close(struct weft_channel *channel) {
    struct weft_fragment *fragment = channel->open;
    if (!fragment) return;
    channel->open = NULL;
    assert(fragment->sequence == channel->opened);
    fragment->flags |= channel->common_flags;
    if (fragment->flags & WEFT_FLAG_ANSWER) channel->asked = fragment->sequence;
    if (fragment->fetched_bytes > 0) channel->fetching = fragment->sequence;
    weft_list_append(&channel->waiting, &fragment->link);
    weft_channel_send_waiting(channel);
    weft_task_cancel(channel->window->worker, &channel->closer);
}

static bool close_when_due(struct weft_task *task) {
    struct weft_channel *channel = WEFT_CONTAINER(task, struct weft_channel, closer);
    /* It could not leave anyway, so it may as well fill up. */
    if (!epoch_allows_sending(channel)) return false;
    weft_channel_close(channel);
    return true;
}

void weft_channel_resume(struct weft_channel *channel) {
    if (channel->open) weft_task_defer(channel->window->worker, &channel->closer);
    weft_channel_send_waiting(channel);
}

static void open_fragment(struct weft_channel *channel, size_t capacity) {
    assert(!channel->open && channel->answered <= channel->opened);
    weft_channel_note_work(channel);
    size_t answer_room = channel->largest_fragment - sizeof(struct weft_answer_header);
    channel->open = weft_fragment_new(weft_channel_pool(channel), capacity, answer_room);
    channel->open->sequence = ++channel->opened;
}

static size_t smallest_capacity(const struct weft_channel *channel) {
    return weft_min(WEFT_SMALL_FRAGMENT, channel->largest_fragment);
}

void weft_channel_close_with(struct weft_channel *channel, uint32_t flags) {
    if (!channel->open) open_fragment(channel, smallest_capacity(channel));
    channel->open->flags |= flags;
    weft_channel_close(channel);
}

/* The first capacity from `capacity` up that holds `bytes`, or the last that the pool affords. */
static size_t capacity_for(const struct weft_channel *channel, size_t capacity, size_t bytes) {
    while (capacity < bytes && capacity < channel->largest_fragment) {
        size_t larger = weft_min(GROWTH * capacity, channel->largest_fragment);
        if (!weft_fragment_affordable(weft_channel_pool(channel), larger,
                                      !weft_channel_is_open(channel)))
            break;
        capacity = larger;
    }
    return capacity;
}

/* A channel with nothing waiting can always have a small fragment, so that no channel depends on
 * another for memory. Fragments pile up only while the target has not posted or has queued the
 * lock, which may take long; otherwise the origin waits for the last one to leave. */
static bool may_open_another(void *context) {
    const struct weft_channel *channel = context;
    if (channel->open || !channel->waiting.first) return true;
    return (channel->needs_post || weft_remote_lock_is_put_off(&channel->lock)) &&
           weft_fragment_affordable(weft_channel_pool(channel), smallest_capacity(channel), true);
}

static bool make_room(struct weft_channel *channel, size_t wanted) {
    struct weft_fragment *fragment = channel->open;
    size_t used = fragment->capacity - weft_fragment_room(fragment);
    size_t capacity =
        capacity_for(channel, fragment->capacity, used + wanted + WEFT_OPERATION_OVERHEAD);
    if (capacity > fragment->capacity)
        channel->open = weft_fragment_grow(weft_channel_pool(channel), fragment, capacity);
    return weft_fragment_fits(channel->open, LEAST_ROOM, WEFT_WIDEST_ELEMENT);
}

struct weft_fragment *weft_channel_fragment(struct weft_channel *channel, size_t wanted) {
    wanted = weft_min(weft_max(wanted, LEAST_ROOM), channel->largest_fragment);
    /* A loop, since other threads may use the channel during the wait. */
    for (;;) {
        if (channel->open && make_room(channel, wanted)) return channel->open;
        if (channel->open) {
            /* A channel that has filled one fragment is likely to fill the next. */
            wanted = weft_max(wanted, weft_fragment_size(channel->open) / 2);
            weft_channel_close(channel);
            weft_poll_incoming(channel->window->worker);
        }
        if (may_open_another(channel) && !channel->open) break;
        if (weft_channel_await_state(channel, may_open_another) != WEFT_OK) return NULL;
    }
    if (channel->endpoint->loss) return NULL;
    open_fragment(channel, capacity_for(channel, smallest_capacity(channel),
                                        wanted + WEFT_OPERATION_OVERHEAD));
    weft_task_defer(channel->window->worker, &channel->closer);
    return channel->open;
}

struct weft_channel *weft_channel_create(weft_window *window, int rank) {
    const struct weft_method *method = weft_method_of(weft_known_target(window, rank));
    struct weft_channel *channel = weft_allocate_or_die(method->channel_size, "a window's channel");
    channel->method = method;
    channel->common_flags = method->common_flags;
    channel->window = window;
    channel->target = &window->targets[rank];
    channel->endpoint = weft_endpoint_to(window->worker, channel->target->peer);
    channel->rank = rank;
    if (method->needs_registration) channel->remote = weft_remote_part(window, rank);
    size_t limit = weft_record_limit(channel->endpoint) - sizeof(struct weft_fragment_header);
    channel->largest_fragment = weft_min(weft_settings.fragment_size, limit) & ~(size_t)7;
    channel->sender.resume = resume;
    channel->sender.fail = stop_sending;
    channel->closer.run = close_when_due;
    channel->target->channel = channel;
    weft_channel_join(channel, WEFT_CHANNELS_ALL);
    return channel;
}

static void drop_fragments(struct weft_channel *channel) {
    weft_task_cancel(channel->window->worker, &channel->closer);
    weft_task_cancel(channel->window->worker, &channel->poster);
    free(channel->kept);
    channel->kept = NULL;
    weft_remote_lock_discard(channel);
    if (channel->open) weft_list_append(&channel->waiting, &channel->open->link);
    for (struct weft_link *link; (link = weft_list_pop(&channel->in_flight)) ||
                                 (link = weft_list_pop(&channel->waiting));) {
        weft_fragment_store_results(weft_fragment_of(link), NULL);
        weft_fragment_free(weft_channel_pool(channel), weft_fragment_of(link));
    }
    channel->open = NULL;
    channel->in_flight_count = 0;
}

void weft_channel_fail(struct weft_channel *channel) {
    assert(channel->endpoint->loss);
    drop_fragments(channel);
    channel->lock.request.state = WEFT_LOCK_REQUEST_NONE;
    channel->needs_post = false;
    /* From now on a flush waits for a fragment that cannot be answered, and so fails. */
    channel->asked = channel->fetching = ++channel->opened;
    weft_channel_note_work(channel);
    weft_channel_fail_requests(channel);
}

void weft_channel_destroy(struct weft_channel *channel) {
    assert(channel->transfers == 0 && channel->streams == 0);
    weft_channel_discard_requests(channel);
    drop_fragments(channel);
    if (channel->method->close) channel->method->close(channel);
    free(channel);
}
