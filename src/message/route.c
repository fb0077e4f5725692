/* A direct transfer on a node is one copy, but the kernel's, which pins every page first. Chunks
 * are two copies, made by both ranks at once. Either can be more than twice as fast as the other.
 */
#include "message/route.h"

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

struct weft_contest *weft_route_contest(struct weft_endpoint *source, size_t bytes) {
    if (!weft_endpoint_can(source)->direct_is_contested || !can_pipeline(source, bytes))
        return NULL;
    return &source->routes[(bytes >= MEDIUM) + (bytes >= LARGE)];
}

void weft_route_note_direct(struct weft_contest *contest, uint64_t nanoseconds, size_t bytes) {
    weft_contest_note(contest, WEFT_ROUTE_DIRECT, weft_cost_of(nanoseconds, bytes));
}

/* Not all of both copies counts. They overlap unless both ranks send. And a direct transfer has a
 * cost that cannot be timed here: the sender's next stores must take its buffer back from this
 * core's cache. */
void weft_route_note_chunk(struct weft_contest *contest, uint64_t nanoseconds, size_t bytes,
                           uint32_t fill_cost) {
    uint64_t both = (uint64_t)weft_cost_of(nanoseconds, bytes) + fill_cost;
    weft_contest_note(contest, WEFT_ROUTE_CHUNKS, (uint32_t)(both * 5 / 8 + 1));
}
