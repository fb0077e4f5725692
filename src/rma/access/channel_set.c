/* The sets of a window's channels. They keep a flush of all targets from visiting idle ones. */
#include "base/error.h"
#include "rma/access/channel.h"

#include <stdlib.h>

void weft_channel_join(struct weft_channel *channel, enum weft_channel_set_kind kind) {
    struct weft_channel_set *set = &channel->window->channels[kind];
    if (channel->places[kind]) return;
    if (set->count == set->capacity) {
        set->capacity = set->capacity ? 2 * set->capacity : 4;
        struct weft_channel **grown = realloc(set->members, (size_t)set->capacity * sizeof *grown);
        if (!grown) weft_fatal("no memory for a window's channels");
        set->members = grown;
    }
    set->members[set->count++] = channel;
    channel->places[kind] = set->count;
}

static void leave(struct weft_channel *channel, enum weft_channel_set_kind kind) {
    struct weft_channel_set *set = &channel->window->channels[kind];
    if (!channel->places[kind]) return;
    struct weft_channel *last = set->members[--set->count];
    set->members[channel->places[kind] - 1] = last;
    last->places[kind] = channel->places[kind];
    channel->places[kind] = 0;
}

void weft_channel_leave_if_idle(struct weft_channel *channel) {
    bool in_epoch = channel->target->place != 0;
    /* An open fragment counts, since a fetch can join it without telling the sets. */
    bool is_busy = channel->open || channel->fetching > channel->answered ||
                   channel->transfers > 0 || channel->refused_fetches.count > 0;
    if (in_epoch && is_busy) return;
    leave(channel, WEFT_CHANNELS_BUSY);
    bool is_unflushed = channel->opened > channel->answered || channel->has_refusals ||
                        !weft_remote_lock_is_open(&channel->lock);
    if (!in_epoch || !is_unflushed) leave(channel, WEFT_CHANNELS_UNFLUSHED);
}
