#include "rma/epoch/early.h"

#include "base/allocate.h"
#include "base/clock.h"
#include "base/settings.h"
#include "rma/epoch/epoch.h"

#include <stdlib.h>

/* A target may have to keep this much for each origin. */
enum { LARGEST_EARLY_FRAGMENT = 16384 };

/* Small beside how long a deferred post may lie if no fragment follows. */
static uint64_t at_once_ns(void) { return weft_settings.helper_delay / 50; }

struct weft_kept_fragment {
    struct weft_arrival arrival;
    uint64_t operations[];
};

static bool may_leave_early(const struct weft_channel *channel) {
    const struct weft_fragment *fragment = channel->open;
    return !channel->waiting.first && !channel->common_flags &&
           (!fragment ||
            (!fragment->flags && weft_fragment_size(fragment) <= LARGEST_EARLY_FRAGMENT));
}

uint32_t weft_early_flags(struct weft_channel *channel) {
    const weft_window *window = channel->window;
    if (!channel->endpoint->batches || channel->transfers > 0 ||
        (channel->needs_post && !may_leave_early(channel)))
        return 0;
    uint32_t flags = channel->needs_post ? WEFT_FLAG_EARLY : 0;
    channel->defers_post = window->is_posted && weft_clock_ns() - window->posted_at < at_once_ns();
    if (!channel->owes_post) return flags;
    channel->owes_post = false;
    weft_task_cancel(window->worker, &channel->poster);
    return flags | WEFT_FLAG_POST;
}

enum weft_early_verdict weft_early_admit(weft_window *window, const struct weft_arrival *arrival) {
    uint32_t flags = arrival->header.flags;
    bool is_early = flags & WEFT_FLAG_EARLY;
    if (!(flags & WEFT_FLAG_COMPLETE)) return WEFT_EARLY_MALFORMED;
    struct weft_channel *channel = weft_channel(window, (int)arrival->header.origin);
    if (is_early &&
        (flags & WEFT_FLAG_ANSWER || arrival->size > LARGEST_EARLY_FRAGMENT || channel->kept))
        return WEFT_EARLY_MALFORMED;
    if (flags & WEFT_FLAG_POST) weft_post_arrived(channel);
    if (!is_early || channel->target->is_awaited) return WEFT_EARLY_APPLY;
    channel->kept =
        weft_allocate_or_die(sizeof *channel->kept + arrival->size, "an early fragment");
    channel->kept->arrival = *arrival;
    channel->kept->arrival.operations =
        memcpy(channel->kept->operations, arrival->operations, arrival->size);
    return WEFT_EARLY_KEPT;
}

static bool post_after_all(struct weft_task *task) {
    struct weft_channel *channel = WEFT_CONTAINER(task, struct weft_channel, poster);
    channel->owes_post = false;
    weft_post_send(channel->window, channel->rank);
    return true;
}

bool weft_early_defer_post(struct weft_channel *channel) {
    bool defers = channel->defers_post && !channel->owes_post;
    channel->defers_post = false;
    if (!defers) return false;
    channel->owes_post = true;
    channel->poster.run = post_after_all;
    weft_task_defer(channel->window->worker, &channel->poster);
    return true;
}

void weft_early_apply(struct weft_channel *channel) {
    if (!channel->kept) return;
    weft_serve(channel->window, &channel->kept->arrival);
    weft_exposure_served(channel->window, channel->rank, channel->kept->arrival.header.flags);
    free(channel->kept);
    channel->kept = NULL;
}
