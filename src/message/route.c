/* A direct transfer on a node is one copy, but the kernel's, which pins every page first. Chunks
 * are two copies, made by both ranks at once. Either can be more than twice as fast as the other.
 */
#include "message/route.h"

#include "message/state.h"

/* The costs differ with the cache that the data fit. */
enum { MEDIUM = 256 << 10, LARGE = 2 << 20 };

enum { WORTH_WAKING = 1 << 20 };

/* Chunks need both ranks to run, whereas a direct transfer leaves the sender to its computing.
 * A progress thread also finishes one in a single turn, and may wait long for a second. */
static bool can_pipeline(const struct weft_endpoint *source, size_t bytes) {
    const struct weft_worker *worker = source->worker;
    if (source->peer == worker->job.rank || worker->oversubscribed || worker->lock.in_background)
        return false;
    enum weft_activity sender = weft_activity_of(worker, source->peer);
    return sender == WEFT_POLLING || (sender == WEFT_ASLEEP && bytes >= WORTH_WAKING);
}

/* Several receivers can get their data at once, but a sender copies for one at a time. That is no
 * loss only if they have as much to send as it has. */
static bool fans_out(const struct weft_messages *messages, int peer) {
    bool receives =
        messages->moving.first || messages->posted.recent.first || messages->posted.queues.keys > 0;
    return messages->sends_announced > 0 && messages->last_announced_to != peer && !receives;
}

bool weft_route_is_receivers(const struct weft_transfer *send) {
    return !weft_is_attended(send) ||
           fans_out(send->endpoint->worker->messages, send->endpoint->peer);
}

struct weft_route_trial weft_route_trial(struct weft_endpoint *source, size_t bytes) {
    if (!weft_endpoint_can(source)->direct_is_contested || !can_pipeline(source, bytes))
        return (struct weft_route_trial){0};
    return (struct weft_route_trial){&source->routes[(bytes >= MEDIUM) + (bytes >= LARGE)],
                                     bytes >= LARGE, source->worker->messages->sends_announced > 0};
}

/* A direct transfer has a cost that cannot be timed here: the sender's next stores must take its
 * buffer back from this core's cache. Less of a large one stays there. */
void weft_route_note_direct(struct weft_route_trial trial, uint64_t nanoseconds, size_t bytes) {
    uint32_t cost = weft_cost_of(nanoseconds, bytes);
    cost += trial.is_large ? cost / 4 : cost / 2;
    weft_contest_note(trial.contest, WEFT_ROUTE_DIRECT,
                      weft_route_splits(trial) ? cost / 2 + 1 : cost);
}

/* The two copies overlap, unless both ranks have to make both. */
void weft_route_note_chunk(struct weft_route_trial trial, uint64_t nanoseconds, size_t bytes,
                           uint32_t fill_cost) {
    uint64_t both = (uint64_t)weft_cost_of(nanoseconds, bytes) + fill_cost;
    uint64_t cost = weft_min(trial.is_two_way ? both : both / 2 + 1, UINT32_MAX);
    weft_contest_note(trial.contest, WEFT_ROUTE_CHUNKS, (uint32_t)cost);
}
