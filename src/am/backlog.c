/* Bounds the copies of forwarded requests that have found no room.
 *
 * Putting off the requests that cause them would deadlock ranks that forward in a circle. So every
 * handler still runs, and the rank throttles the origins instead, whose weft_am_send can wait. */
#include "am/internal.h"
#include "base/allocate.h"
#include "base/error.h"

#include <stdio.h>
#include <stdlib.h>

enum { LIMIT = 256 << 20, THROTTLE_ABOVE = LIMIT / 32, RELEASE_AT = THROTTLE_ABOVE / 2 };

weft_status weft_am_backlog_check(const char *call, const struct weft_endpoint *target,
                                  size_t bytes) {
    size_t backlog = target->worker->am->backlog.bytes;
    if (backlog == 0 || backlog + bytes <= LIMIT) return WEFT_OK;
    return weft_fail(WEFT_ERR_LIMIT,
                     "%s: forwarded requests of %zu bytes wait here for their targets, and one "
                     "more for rank %d would pass the limit of %d MiB",
                     call, backlog, target->peer, LIMIT >> 20);
}

static void tell(struct weft_worker *worker, int origin, uint8_t throttles) {
    weft_record_send(weft_endpoint_to(worker, origin), WEFT_KIND_AM_THROTTLE, &throttles,
                     sizeof throttles);
}

void weft_am_backlog_add(struct weft_worker *worker, size_t bytes, int origin) {
    struct weft_am_backlog *backlog = &worker->am->backlog;
    backlog->bytes += bytes;
    if (backlog->bytes <= THROTTLE_ABOVE) return;
    if (!backlog->is_throttled)
        backlog->is_throttled = weft_allocate_or_die((size_t)worker->job.size * sizeof(bool),
                                                     "throttling active messages");
    if (backlog->is_throttled[origin]) return;
    backlog->is_throttled[origin] = true;
    tell(worker, origin, true);
}

void weft_am_backlog_remove(struct weft_worker *worker, size_t bytes) {
    struct weft_am_backlog *backlog = &worker->am->backlog;
    backlog->bytes -= bytes;
    if (!backlog->is_throttled || backlog->bytes > RELEASE_AT) return;
    bool *is_throttled = backlog->is_throttled;
    backlog->is_throttled = NULL;
    for (int rank = 0; rank < worker->job.size; rank++)
        if (is_throttled[rank]) tell(worker, rank, false);
    free(is_throttled);
}

static enum weft_verdict receive_throttle(struct weft_endpoint *source, const void *data,
                                          size_t size) {
    const uint8_t *throttles = data;
    size_t *throttlers = &source->worker->am->backlog.throttlers;
    if (size != sizeof *throttles || (!*throttles && *throttlers == 0)) return WEFT_MALFORMED;
    *throttlers = *throttles ? *throttlers + 1 : *throttlers - 1;
    return WEFT_HANDLED;
}

void weft_am_backlog_start(struct weft_worker *worker) {
    weft_record_register(worker, WEFT_KIND_AM_THROTTLE,
                         (struct weft_record_kind){WEFT_LANE_CONTROL, false, receive_throttle});
}

static bool is_unthrottled(void *context) {
    return ((const struct weft_am_backlog *)context)->throttlers == 0;
}

static void describe(void *context, char *text, size_t size) {
    snprintf(text, size,
             "%zu ranks to pass on the requests that this rank's active messages made them forward",
             ((const struct weft_am_backlog *)context)->throttlers);
}

weft_status weft_am_await_unthrottled(struct weft_worker *worker) {
    struct weft_waiter waiter = {is_unthrottled, describe, .context = &worker->am->backlog};
    return weft_await(worker, &waiter);
}
