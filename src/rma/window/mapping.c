#include "rma/window/mapping.h"

#include "base/error.h"
#include "dispatch/dispatch.h"
#include "rma/access/access.h"
#include "rma/epoch/handshake.h"
#include "rma/lock/lock.h"
#include "rma/window/directory.h"
#include "rma/window/memory.h"

#include <stdlib.h>
#include <unistd.h>

static bool holds_parts(const weft_window *window) {
    return window->kind == WEFT_WINDOW_ALLOCATED || window->kind == WEFT_WINDOW_SHARED;
}

static const struct weft_capabilities *capabilities_to(const weft_window *window, int rank) {
    return weft_capabilities_to(window->worker, window->targets[rank].peer);
}

void weft_window_find_neighbours(weft_window *window) {
    window->neighbour_count = 0;
    for (int rank = 0; rank < window->size; rank++) {
        if (rank == window->rank) window->slot = window->neighbour_count;
        if (rank == window->rank || weft_shares_memory(capabilities_to(window, rank), window->kind))
            window->neighbours[window->neighbour_count++] = rank;
    }
}

static size_t page_size(void) { return (size_t)sysconf(_SC_PAGESIZE); }

static size_t handshakes_offset(const weft_window *window) {
    return weft_round_up(weft_window_locks_size(window), WEFT_CACHE_LINE);
}

static size_t watchers_offset(const weft_window *window) {
    return handshakes_offset(window) + weft_handshakes_size(window);
}

/* The bytes of the segment that come before the parts. */
static size_t head_size(const weft_window *window) {
    size_t counts = weft_min((size_t)window->size, WEFT_WATCHER_COUNTS);
    return weft_round_up(watchers_offset(window) + counts * sizeof *window->watchers, page_size());
}

/* Returns the segment's size, or 0 if that overflows. With a base, also points the neighbours'
 * targets into it. */
static size_t lay_out(weft_window *window, const struct weft_part_info *parts, char *base) {
    size_t page = page_size(), end = head_size(window);
    if (base) window->handshakes = (atomic_uchar *)(base + handshakes_offset(window));
    if (base) window->watchers = (struct weft_watchers *)(base + watchers_offset(window));
    bool adjacent = window->kind == WEFT_WINDOW_SHARED;
    for (int slot = 0; slot < window->neighbour_count; slot++)
        adjacent &= !parts[window->neighbours[slot]].spread;
    for (int slot = 0; slot < window->neighbour_count; slot++) {
        int rank = window->neighbours[slot];
        struct weft_target *target = &window->targets[rank];
        if (!holds_parts(window)) continue;
        if (!adjacent) end = weft_round_up(end, page);
        if (base) target->memory = base + end;
        if (end > PTRDIFF_MAX || parts[rank].size > PTRDIFF_MAX - end) return 0;
        end += parts[rank].size;
    }
    return end;
}

size_t weft_window_segment_size(weft_window *window, const struct weft_part_info *parts) {
    return weft_round_up(lay_out(window, parts, NULL), page_size());
}

weft_status weft_window_make_segment(weft_window *window, const struct weft_part_info *parts,
                                     struct weft_part_info *mine) {
    mine->serial = ++window->worker->rma->windows.serials;
    window->has_used_segment = window->segment != NULL;
    if (window->slot != 0) return WEFT_OK;
    size_t size = lay_out(window, parts, NULL);
    if (size == 0)
        return weft_fail(WEFT_ERR_NO_MEMORY,
                         "the parts of window %s on this node are larger than any memory",
                         window->name);
    weft_status status = WEFT_OK;
    if (window->segment) {
        memset(window->segment->base, 0, head_size(window));
    } else {
        status = weft_segment_create(window->worker, size, &window->segment);
    }
    if (status == WEFT_OK) mine->node_segment = window->segment->name;
    return status;
}

static enum weft_method_number method_for(const weft_window *window, int rank,
                                          const struct weft_part_info *part, bool is_registered) {
    struct weft_part_facts facts = {.is_own = rank == window->rank,
                                    .is_in_segment = holds_parts(window) || part->heap_segment != 0,
                                    .is_registered = is_registered};
    return weft_choose_method(capabilities_to(window, rank), window->kind, facts);
}

static void offer_own_part(weft_window *window, struct weft_part_info *mine) {
    const struct weft_target *own = weft_own_part(window);
    mine->address = (uintptr_t)own->memory;
    if (own->size == 0) return;
    if (window->kind == WEFT_WINDOW_CREATED && window->neighbour_count > 1) {
        const struct weft_segment *segment =
            weft_memory_segment_of(window->worker, own->memory, own->size);
        mine->heap_segment = segment ? segment->name : 0;
        mine->heap_offset = segment ? (uint64_t)(own->memory - (char *)segment->base) : 0;
    }
    bool has_asked[WEFT_TRANSPORTS] = {false};
    for (int rank = 0; rank < window->size; rank++) {
        int peer = window->targets[rank].peer;
        unsigned transport = weft_transport_number(window->worker, peer);
        /* A transport can do the same in both directions, so this is the peer's choice too. */
        if (has_asked[transport] ||
            !weft_methods[method_for(window, rank, mine, true)]->needs_registration)
            continue;
        has_asked[transport] = true;
        struct weft_registered *registered = &window->registered[transport];
        struct weft_memory memory = {own->memory, own->size, WEFT_MEMORY_HOST, false};
        if (window->kind == WEFT_WINDOW_DYNAMIC) memory = weft_directory_open(window, peer);
        mine->is_registered[transport] = weft_register(window->worker, peer, memory, registered);
        mine->remote[transport] = registered->remote;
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
    weft_window_locks_map(window, window->segment->base);
    struct weft_target *own = weft_own_part(window);
    if (holds_parts(window) && own->size > 0) {
        weft_segment_place(window->worker, own->memory, own->size);
        if (window->has_used_segment) memset(own->memory, 0, own->size);
    }
    offer_own_part(window, mine);
    return WEFT_OK;
}

static weft_status no_memory(const weft_window *window) {
    return weft_fail(WEFT_ERR_NO_MEMORY, "no memory for a window of %d ranks", window->size);
}

/* Maps a part that lies in a neighbour's heap. */
static weft_status map_heap_part(weft_window *window, int slot, const struct weft_part_info *part) {
    struct weft_target *target = &window->targets[window->neighbours[slot]];
    if (!window->part_segments)
        window->part_segments =
            calloc((size_t)window->neighbour_count, sizeof *window->part_segments);
    if (!window->part_segments) return no_memory(window);
    weft_status status = weft_segment_attach(window->worker, target->peer, part->heap_segment,
                                             &window->part_segments[slot]);
    if (status != WEFT_OK) return status;
    const struct weft_segment *segment = window->part_segments[slot];
    if (target->size > segment->size || part->heap_offset > segment->size - target->size)
        return too_small(target->peer);
    target->memory = (char *)segment->base + part->heap_offset;
    return WEFT_OK;
}

weft_status weft_window_choose_methods(weft_window *window, const struct weft_part_info *parts) {
    window->locks.gate.serial = parts[0].serial;
    for (int rank = 0; rank < window->size; rank++) {
        struct weft_target *target = &window->targets[rank];
        const struct weft_part_info *part = &parts[rank];
        unsigned transport = weft_transport_number(window->worker, target->peer);
        target->misalignment = part->address % 8;
        target->method = (uint8_t)method_for(window, rank, part, part->is_registered[transport]);
        if (!weft_method_of(target)->needs_registration) continue;
        if (!window->remote_parts)
            window->remote_parts = calloc((size_t)window->size, sizeof *window->remote_parts);
        if (!window->remote_parts) return no_memory(window);
        window->remote_parts[rank] = part->remote[transport];
    }
    weft_status status = WEFT_OK;
    for (int slot = 0; status == WEFT_OK && slot < window->neighbour_count; slot++) {
        const struct weft_part_info *part = &parts[window->neighbours[slot]];
        if (slot != window->slot && part->heap_segment != 0)
            status = map_heap_part(window, slot, part);
    }
    return status;
}

void weft_window_seal(weft_window *window) {
    if (window->slot == 0) weft_segment_seal(window->worker, window->segment);
}

void weft_window_drop_segment(weft_window *window) {
    if (window->segment) weft_segment_release(window->worker, window->segment);
    window->segment = NULL;
}

void weft_window_unmap(weft_window *window) {
    for (int i = 0; i < WEFT_TRANSPORTS; i++) weft_deregister(&window->registered[i]);
    weft_directory_close(window);
    free(window->remote_parts);
    for (int slot = 0; window->part_segments && slot < window->neighbour_count; slot++)
        if (window->part_segments[slot])
            weft_segment_release(window->worker, window->part_segments[slot]);
    free(window->part_segments);
    weft_window_drop_segment(window);
}
