/* Filling a channel's fragments and sending them. */
#include "rma/access/channel.h"

#include "base/allocate.h"
#include "base/counters.h"
#include "base/settings.h"
#include "data/kernels.h"

#include <stdlib.h>

/* Bounds the answers that a target may have to keep for one channel. */
enum { MOST_IN_FLIGHT = 4 };

enum { GROWTH = 4, LEAST_ROOM = 2 * WEFT_WIDEST_ELEMENT };

static struct weft_fragment *fragment_of(struct weft_link *link) {
    return WEFT_CONTAINER(link, struct weft_fragment, link);
}

static bool may_send(const struct weft_channel *channel) {
    return channel->waiting.first && channel->in_flight_count < MOST_IN_FLIGHT &&
           (weft_channel_is_open(channel) || weft_remote_lock_is_unasked(&channel->lock));
}

static struct weft_fragment_header header_for(const struct weft_channel *channel,
                                              const struct weft_fragment *fragment) {
    struct weft_fragment_header header = {
        .window = channel->target->window,
        .origin_window = channel->window->number,
        .marks = fragment->marks,
        .origin = (uint32_t)channel->window->rank,
    };
    if (weft_remote_lock_is_unasked(&channel->lock)) {
        header.marks |= channel->lock.request.marks | WEFT_MARK_ANSWER;
        header.turn = channel->lock.request.turn;
    }
    return header;
}

static bool send_first(struct weft_channel *channel) {
    struct weft_fragment *fragment = fragment_of(channel->waiting.first);
    struct weft_fragment_header header = header_for(channel, fragment);
    size_t size = weft_fragment_size(fragment);
    char *record = weft_record_reserve(channel->endpoint, WEFT_KIND_FRAGMENT, sizeof header + size);
    if (!record) return false;
    memcpy(record, &header, sizeof header);
    memcpy(record + sizeof header, fragment->buffer, size);
    weft_record_commit(channel->endpoint);
    weft_count(WEFT_COUNT_FRAGMENTS, 1);
    weft_count(WEFT_COUNT_FRAGMENT_OPERATIONS, fragment->operations);
    weft_list_remove(&channel->waiting, &fragment->link);
    if (header.marks & WEFT_MARK_LOCK) channel->lock.request.state = WEFT_LOCK_REQUEST_ASKED;
    if (header.marks & WEFT_MARK_ANSWER) {
        weft_list_append(&channel->in_flight, &fragment->link);
        channel->in_flight_count++;
    } else {
        weft_fragment_free(weft_channel_pool(channel), fragment);
    }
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
    WEFT_CONTAINER(sender, struct weft_channel, sender)->is_sending = false;
}

void weft_channel_pump(struct weft_channel *channel) {
    if (channel->is_sending || resume(&channel->sender)) return;
    channel->is_sending = true;
    weft_sender_start(channel->endpoint, WEFT_LANE_WINDOW, &channel->sender);
}

void weft_channel_close(struct weft_channel *channel) {
    struct weft_fragment *fragment = channel->open;
    if (!fragment) return;
    channel->open = NULL;
    /* Only an answer can say that an address was not attached. */
    if (channel->window->kind == WEFT_WINDOW_DYNAMIC) fragment->marks |= WEFT_MARK_ANSWER;
    if (fragment->marks & WEFT_MARK_ANSWER) channel->asked = fragment->sequence;
    if (fragment->fetched_bytes > 0) channel->fetching = fragment->sequence;
    weft_list_append(&channel->waiting, &fragment->link);
    weft_channel_pump(channel);
    weft_task_cancel(channel->window->worker, &channel->departure);
}

static bool depart(struct weft_task *task) {
    struct weft_channel *channel = WEFT_CONTAINER(task, struct weft_channel, departure);
    /* It could not leave anyway, so it may as well fill up. */
    if (!weft_channel_is_open(channel) && !weft_remote_lock_is_unasked(&channel->lock))
        return false;
    weft_channel_close(channel);
    return true;
}

static void open_fragment(struct weft_channel *channel, size_t capacity) {
    size_t answer_room = channel->largest_fragment - sizeof(struct weft_answer_header);
    channel->open = weft_fragment_new(weft_channel_pool(channel), capacity, answer_room);
    channel->open->sequence = ++channel->opened;
}

static size_t smallest_capacity(const struct weft_channel *channel) {
    return weft_min(WEFT_SMALL_FRAGMENT, channel->largest_fragment);
}

void weft_channel_mark(struct weft_channel *channel, uint32_t marks) {
    if (!channel->open) open_fragment(channel, smallest_capacity(channel));
    channel->open->marks |= marks;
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

/* A channel with nothing waiting can always have a small fragment, so none depends on another.
 * More pile up only for a target that may take long to open the epoch. */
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
            wanted = weft_max(wanted, weft_fragment_size(channel->open) / 2);
            weft_channel_close(channel);
            weft_poll_incoming(channel->window->worker);
        }
        if (may_open_another(channel) && !channel->open) break;
        weft_channel_await_state(channel, may_open_another);
    }
    open_fragment(channel, capacity_for(channel, smallest_capacity(channel),
                                        wanted + WEFT_OPERATION_OVERHEAD));
    weft_task_defer(channel->window->worker, &channel->departure);
    return channel->open;
}

struct weft_channel *weft_channel_create(weft_window *window, int rank) {
    struct weft_channel *channel = weft_allocate_or_die(sizeof *channel, "a window's channel");
    channel->window = window;
    channel->target = &window->targets[rank];
    channel->endpoint = weft_endpoint_to(window->worker, channel->target->peer);
    channel->rank = rank;
    size_t limit = weft_record_limit(channel->endpoint) - sizeof(struct weft_fragment_header);
    channel->largest_fragment = weft_min(weft_settings.fragment_size, limit) & ~(size_t)7;
    channel->sender.resume = resume;
    channel->sender.fail = stop_sending;
    channel->departure.run = depart;
    channel->target->channel = channel;
    return channel;
}

void weft_channel_destroy(struct weft_channel *channel) {
    weft_task_cancel(channel->window->worker, &channel->departure);
    weft_remote_lock_discard(channel);
    if (channel->open) weft_list_append(&channel->waiting, &channel->open->link);
    for (struct weft_link *link; (link = weft_list_pop(&channel->in_flight)) ||
                                 (link = weft_list_pop(&channel->waiting));) {
        weft_fragment_land(fragment_of(link), NULL);
        weft_fragment_free(weft_channel_pool(channel), fragment_of(link));
    }
    weft_channel_discard_requests(channel);
    free(channel);
}
