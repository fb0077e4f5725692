#include "rma/window/spare.h"

/* A reused segment has to be zeroed, where a new one gets only the pages that are touched. Both
 * limits are on a rank's share. */
enum { LARGEST_SPARE = 2 << 20, ALL_SPARES = 4 << 20 };

static struct weft_spare_segment spare_of(const weft_window *window) {
    return (struct weft_spare_segment){window->segment, window->targets[window->neighbours[0]].peer,
                                       window->neighbour_count};
}

static size_t share_of(struct weft_spare_segment spare) {
    return spare.segment->size / (size_t)spare.users;
}

static struct weft_segment *take(struct weft_spare_segments *spares, size_t index) {
    struct weft_spare_segment taken = spares->kept[index];
    spares->count--;
    memmove(&spares->kept[index], &spares->kept[index + 1], (spares->count - index) * sizeof taken);
    spares->bytes -= share_of(taken);
    return taken.segment;
}

static void keep(struct weft_worker *worker, struct weft_spare_segment spare) {
    struct weft_spare_segments *spares = &worker->rma->spare_segments;
    while (spares->count == WEFT_SPARE_SEGMENTS || spares->bytes + share_of(spare) > ALL_SPARES)
        weft_segment_release(worker, take(spares, 0));
    spares->kept[spares->count++] = spare;
    spares->bytes += share_of(spare);
}

void weft_spare_keep(weft_window *window) {
    if (share_of(spare_of(window)) > LARGEST_SPARE) return;
    keep(window->worker, spare_of(window));
    window->segment = NULL;
}

void weft_spares_claim(const weft_window *window, struct weft_spare_segments *claimed) {
    struct weft_spare_segments *spares = &window->worker->rma->spare_segments;
    struct weft_spare_segment wanted = spare_of(window);
    for (size_t i = spares->count; i-- > 0;) {
        if (spares->kept[i].owner != wanted.owner || spares->kept[i].users != wanted.users)
            continue;
        wanted.segment = take(spares, i);
        claimed->kept[claimed->count++] = wanted;
    }
}

void weft_spares_choose(weft_window *window, struct weft_spare_segments *claimed, unsigned common,
                        size_t size) {
    for (size_t i = 0; i < claimed->count && !window->segment; i++)
        if (common >> i & 1 && claimed->kept[i].segment->size == size)
            window->segment = claimed->kept[i].segment;
    window->has_used_segment = window->segment != NULL;
    while (claimed->count > 0)
        if (claimed->kept[--claimed->count].segment != window->segment)
            keep(window->worker, claimed->kept[claimed->count]);
}

void weft_spares_release(struct weft_worker *worker) {
    struct weft_spare_segments *spares = &worker->rma->spare_segments;
    while (spares->count > 0) weft_segment_release(worker, take(spares, 0));
}
