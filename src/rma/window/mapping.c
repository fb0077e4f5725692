#include "rma/window/mapping.h"

#include "base/error.h"
#include "base/settings.h"
#include "dispatch/dispatch.h"
#include "rma/lock/lock.h"
#include "rma/window/memory.h"

#include <unistd.h>

enum { NEAR, FAR };

static bool holds_parts(const weft_window *window) {
    return window->kind == WEFT_WINDOW_ALLOCATED || window->kind == WEFT_WINDOW_SHARED;
}

static void find_neighbours(weft_window *window) {
    bool direct = weft_settings.shm_direct || window->kind == WEFT_WINDOW_SHARED;
    for (int rank = 0; rank < window->size; rank++) {
        if (rank == window->rank) window->slot = window->neighbour_count;
        if (rank == window->rank ||
            (direct &&
             weft_capabilities_to(window->worker, window->targets[rank].peer)->maps_memory))
            window->neighbours[window->neighbour_count++] = rank;
    }
}

/* Returns the segment's size, or 0 if that overflows. With a base, also points the neighbours'
 * targets into it. */
static size_t lay_out(weft_window *window, const struct weft_part_info *parts, char *base) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t end = weft_round_up(weft_window_locks_size(window), page);
    bool adjacent = window->kind == WEFT_WINDOW_SHARED;
    for (int rank = 0; rank < window->size; rank++) adjacent &= !parts[rank].spread;
    for (int slot = 0; slot < window->neighbour_count; slot++) {
        int rank = window->neighbours[slot];
        struct weft_target *target = &window->targets[rank];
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
    weft_status status = weft_segment_create(window->worker, size, &window->segment);
    if (status == WEFT_OK) mine->node_segment = window->segment->name;
    return status;
}

static void expose(weft_window *window, struct weft_part_info *mine) {
    struct weft_target *own = weft_own_part(window);
    mine->address = (uintptr_t)own->memory;
    if (window->kind == WEFT_WINDOW_DYNAMIC || own->size == 0) return;
    bool wanted[2] = {false, false};
    for (int rank = 0; rank < window->size; rank++)
        wanted[FAR] |=
            !weft_capabilities_to(window->worker, window->targets[rank].peer)->maps_memory;
    if (window->kind == WEFT_WINDOW_CREATED && window->neighbour_count > 1) {
        const struct weft_segment *segment =
            weft_memory_segment_of(window->worker, own->memory, own->size);
        wanted[NEAR] = !segment;
        mine->allocator_segment = segment ? segment->name : 0;
        mine->allocator_offset = segment ? (uint64_t)(own->memory - (char *)segment->base) : 0;
    }
    for (int rank = 0; rank < window->size; rank++) {
        int peer = window->targets[rank].peer;
        unsigned way = weft_transport_number(window->worker, peer);
        if (!wanted[way]) continue;
        wanted[way] = false;
        struct weft_memory memory = {own->memory, own->size, WEFT_MEMORY_HOST};
        mine->exposed[way] = weft_register(window->worker, peer, memory, &window->registered[way]);
        mine->remote[way] = window->registered[way].remote;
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
            weft_segment_attach(window->worker, owner, parts[first].node_segment, &window->segment);
        if (status != WEFT_OK) return status;
    }
    size_t size = lay_out(window, parts, NULL);
    if (size == 0 || size > window->segment->size) return too_small(owner);
    lay_out(window, parts, window->segment->base);
    weft_window_locks_map(window, window->segment->base, parts[0].node_segment);
    struct weft_target *own = weft_own_part(window);
    if (holds_parts(window) && own->size > 0)
        weft_segment_place(window->worker, own->memory, own->size);
    expose(window, mine);
    return WEFT_OK;
}

/* Maps a part that lies in a neighbour's allocator. */
static weft_status borrow(const weft_window *window, struct weft_target *target,
                          const struct weft_part_info *part) {
    weft_status status = weft_segment_attach(window->worker, target->peer, part->allocator_segment,
                                             &target->borrowed);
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
        int way = weft_capabilities_to(window->worker, target->peer)->maps_memory ? NEAR : FAR;
        target->is_exposed = parts[rank].exposed[way];
        target->remote = parts[rank].remote[way];
        if (!target->guard || parts[rank].allocator_segment == 0) continue;
        weft_status status = borrow(window, target, &parts[rank]);
        if (status != WEFT_OK) return status;
    }
    return WEFT_OK;
}

void weft_window_seal(weft_window *window) {
    if (window->slot == 0) weft_segment_seal(window->worker, window->segment);
}

void weft_window_unmap(weft_window *window) {
    for (int way = 0; way < WEFT_TRANSPORTS; way++) weft_deregister(&window->registered[way]);
    for (int rank = 0; rank < window->size; rank++)
        if (window->targets[rank].borrowed)
            weft_segment_release(window->worker, window->targets[rank].borrowed);
    if (window->segment) weft_segment_release(window->worker, window->segment);
}
