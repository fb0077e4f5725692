/* Segments, which in one process are just memory. */
#include "machine.h"

#include "base/list.h"

#include <stdlib.h>
#include <string.h>

enum { PAGE = 4096 };

struct segment {
    struct weft_segment shared;
    struct weft_link link;
    int owner;
    int users;
    bool sealed;
};

static struct weft_list segments;
static uint64_t segments_made;

weft_status segment_create(struct weft_transport *transport, size_t size,
                           struct weft_segment **made) {
    (void)transport;
    if (sim_allocation_fails()) return WEFT_ERR_LIMIT;
    size = (size + PAGE - 1) / PAGE * PAGE;
    struct segment *segment = malloc(sizeof *segment);
    void *base = aligned_alloc(PAGE, size);
    if (!segment || !base) sim_fail("the simulator is out of memory");
    *segment = (struct segment){{memset(base, 0, size), size, .name = ++segments_made},
                                .owner = scheduler_current(),
                                .users = 1};
    weft_list_prepend(&segments, &segment->link);
    *made = &segment->shared;
    return WEFT_OK;
}

weft_status segment_attach(struct weft_transport *transport, int owner, uint64_t name,
                           struct weft_segment **found) {
    (void)transport;
    scheduler_maybe_switch();
    const int *node_of = sim_world()->node_of;
    if (node_of[owner] != node_of[scheduler_current()]) sim_fail("attached across nodes");
    if (sim_allocation_fails()) return WEFT_ERR_LIMIT;
    for (struct weft_link *link = segments.first; link; link = link->next) {
        struct segment *segment = WEFT_CONTAINER(link, struct segment, link);
        if (segment->shared.name != name || segment->owner != owner || segment->sealed) continue;
        segment->users++;
        *found = &segment->shared;
        return WEFT_OK;
    }
    sim_fail("attached to a segment that rank %d no longer offers", owner);
}

void segment_seal(struct weft_transport *transport, struct weft_segment *segment) {
    (void)transport;
    WEFT_CONTAINER(segment, struct segment, shared)->sealed = true;
}

void segment_release(struct weft_transport *transport, struct weft_segment *shared) {
    (void)transport;
    struct segment *segment = WEFT_CONTAINER(shared, struct segment, shared);
    segment->sealed |= segment->owner == scheduler_current();
    if (--segment->users > 0) return;
    weft_list_remove(&segments, &segment->link);
    free(shared->base);
    free(segment);
}

void segment_place(struct weft_transport *transport, void *memory, size_t bytes) {
    (void)transport, (void)memory, (void)bytes;
}

void segment_discard(struct weft_transport *transport, void *memory, size_t bytes) {
    (void)transport;
    memset(memory, 0, bytes);
}

void segments_check_none_left(void) {
    if (segments.first) sim_fail("a segment outlived the job");
}
