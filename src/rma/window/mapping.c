#include "rma/window/mapping.h"

#include "base/error.h"
#include "base/settings.h"
#include "dispatch/dispatch.h"
#include "rma/window/memory.h"

#include <unistd.h>

enum { NEAR, FAR };

static const struct weft_node_ops *node(void) { return weft_job.near->node_ops; }

static bool holds_parts(const weft_window *window) {
    return window->kind == WEFT_WINDOW_ALLOCATED || window->kind == WEFT_WINDOW_SHARED;
}

static void find_neighbours(weft_window *window) {
    bool direct = weft_settings.shm_direct || window->kind == WEFT_WINDOW_SHARED;
    for (int rank = 0; rank < window->size; rank++) {
        if (rank == window->rank) window->slot = window->neighbour_count;
        if (rank == window->rank || (direct && weft_is_near(window->targets[rank].peer)))
            window->neighbours[window->neighbour_count++] = rank;
    }
}

/* Returns the segment's size, or 0 if that overflows. With a base, also points the neighbours'
 * targets into it. */
static size_t lay_out(weft_window *window, const struct weft_part_info *parts, char *base) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t guard_size = weft_guard_size((size_t)window->neighbour_count);
    size_t end = weft_round_up(guard_size * (size_t)window->neighbour_count, page);
    bool adjacent = window->kind == WEFT_WINDOW_SHARED;
    for (int rank = 0; rank < window->size; rank++) adjacent &= !parts[rank].spread;
    for (int slot = 0; slot < window->neighbour_count; slot++) {
        int rank = window->neighbours[slot];
        struct weft_target *target = &window->targets[rank];
        if (base) target->guard = (struct weft_guard *)(base + (size_t)slot * guard_size);
        if (!holds_parts(window)) continue;
        if (!adjacent) end = weft_round_up(end, page);
        if (base) {
            target->memory = base + end;
            target->is_mapped = true;
        }
        if (end > PTRDIFF_MAX || parts[rank].size > PTRDIFF_MAX - end) return 0;
        end += parts[rank].size;
    }
    return end;
}

weft_status weft_window_make_segment(weft_window *window, const struct weft_part_info *parts,
                                     struct weft_part_info *mine) {
    find_neighbours(window);
    if (window->slot != 0) return WEFT_OK;
    size_t size = lay_out(window, parts, NULL);
    if (size == 0)
        return weft_fail(WEFT_ERR_NO_MEMORY,
                         "the parts of window %s on this node are larger than any memory",
                         window->name);
    weft_status status = node()->create(weft_job.near, size, &window->segment);
    if (status == WEFT_OK) mine->node_segment = window->segment->name;
    return status;
}

static void expose(weft_window *window, struct weft_part_info *mine) {
    struct weft_target *own = weft_own_part(window);
    mine->address = (uintptr_t)own->memory;
    if (window->kind == WEFT_WINDOW_DYNAMIC || own->size == 0) return;
    bool wanted[2] = {false, false};
    for (int rank = 0; rank < window->size; rank++)
        wanted[FAR] |= !weft_is_near(window->targets[rank].peer);
    if (window->kind == WEFT_WINDOW_CREATED && window->neighbour_count > 1) {
        const struct weft_segment *segment = weft_memory_segment_of(own->memory, own->size);
        wanted[NEAR] = !segment;
        mine->allocator_segment = segment ? segment->name : 0;
        mine->allocator_offset = segment ? (uint64_t)(own->memory - (char *)segment->base) : 0;
    }
    for (int way = NEAR; way <= FAR; way++) {
        struct weft_transport *transport = way == NEAR ? weft_job.near : weft_job.far;
        mine->exposed[way] =
            wanted[way] &&
            transport->ops->register_memory(
                transport, (struct weft_memory){.base = own->memory, .bytes = own->size},
                &mine->remote[way], &window->registrations[way]);
        if (!mine->exposed[way]) window->registrations[way] = NULL;
    }
}

static weft_status too_small(int owner) {
    return weft_fail(WEFT_ERR_MISMATCH, "the segment of rank %d is too small for the window",
                     owner);
}

weft_status weft_window_map(weft_window *window, const struct weft_part_info *parts,
                            struct weft_part_info *mine) {
    int first = window->neighbours[0];
    if (parts[first].node_segment == 0) return WEFT_OK; /* that rank reports why */
    int owner = window->targets[first].peer;
    if (!window->segment) {
        weft_status status =
            node()->attach(weft_job.near, owner, parts[first].node_segment, &window->segment);
        if (status != WEFT_OK) return status;
    }
    size_t size = lay_out(window, parts, NULL);
    if (size == 0 || size > window->segment->size) return too_small(owner);
    lay_out(window, parts, window->segment->base);
    struct weft_target *own = weft_own_part(window);
    if (holds_parts(window) && own->size > 0) node()->place(weft_job.near, own->memory, own->size);
    expose(window, mine);
    return WEFT_OK;
}

/* Maps a part that lies in a neighbour's allocator. */
static weft_status borrow(struct weft_target *target, const struct weft_part_info *part) {
    weft_status status =
        node()->attach(weft_job.near, target->peer, part->allocator_segment, &target->borrowed);
    if (status != WEFT_OK) return status;
    const struct weft_segment *segment = target->borrowed;
    if (target->size > segment->size || part->allocator_offset > segment->size - target->size)
        return too_small(target->peer);
    target->memory = (char *)segment->base + part->allocator_offset;
    target->is_mapped = true;
    return WEFT_OK;
}

weft_status weft_window_reach(weft_window *window, const struct weft_part_info *parts) {
    for (int rank = 0; rank < window->size; rank++) {
        struct weft_target *target = &window->targets[rank];
        target->misalignment = parts[rank].address % 8;
        if (target->is_mapped) continue;
        int way = weft_is_near(target->peer) ? NEAR : FAR;
        target->is_exposed = parts[rank].exposed[way];
        target->remote = parts[rank].remote[way];
        if (!target->guard || parts[rank].allocator_segment == 0) continue;
        weft_status status = borrow(target, &parts[rank]);
        if (status != WEFT_OK) return status;
    }
    return WEFT_OK;
}

void weft_window_seal(weft_window *window) {
    if (window->slot == 0) node()->seal(weft_job.near, window->segment);
}

void weft_window_unmap(weft_window *window) {
    if (window->registrations[NEAR])
        weft_job.near->ops->deregister_memory(weft_job.near, window->registrations[NEAR]);
    if (window->registrations[FAR])
        weft_job.far->ops->deregister_memory(weft_job.far, window->registrations[FAR]);
    for (int rank = 0; rank < window->size; rank++)
        if (window->targets[rank].borrowed)
            node()->release(weft_job.near, window->targets[rank].borrowed);
    if (window->segment) node()->release(weft_job.near, window->segment);
}
