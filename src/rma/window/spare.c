#include "rma/window/spare.h"

/* A reused segment has to be zeroed, where a new one gets only the pages that are touched. */
enum { MOST_BYTES_PER_RANK = 2 << 20 };

static int owner_of_segment(const weft_window *window) {
    return window->targets[window->neighbours[0]].peer;
}

void weft_spare_keep(weft_window *window) {
    if (window->segment->size / (size_t)window->neighbour_count > MOST_BYTES_PER_RANK) return;
    weft_spare_release(window->worker);
    window->worker->rma->spare_segment = (struct weft_spare_segment){
        window->segment, owner_of_segment(window), window->neighbour_count};
    window->segment = NULL;
}

void weft_spare_take(weft_window *window) {
    struct weft_spare_segment *spare = &window->worker->rma->spare_segment;
    if (spare->owner != owner_of_segment(window) || spare->users != window->neighbour_count) return;
    window->segment = spare->segment;
    spare->segment = NULL;
}

void weft_spare_release(struct weft_worker *worker) {
    struct weft_spare_segment *spare = &worker->rma->spare_segment;
    if (spare->segment) weft_segment_release(worker, spare->segment);
    spare->segment = NULL;
}
