#include "rma/window/mapping.h"

#include "base/error.h"
#include "dispatch/dispatch.h"
#include "rma/access/access.h"
#include "rma/epoch/handshake.h"
#include "rma/lock/lock.h"
#include "rma/window/memory.h"
#include "rma/window/parts.h"

#include <stdlib.h>
#include <unistd.h>

static bool holds_parts(const weft_window *window) {
    return window->kind == WEFT_WINDOW_ALLOCATED || window->kind == WEFT_WINDOW_SHARED;
}

static const struct weft_capabilities *capabilities_to(const weft_window *window, int rank) {
    return weft_capabilities_to(window->worker, weft_window_peer(window, rank));
}

static int compare_ranks(const void *first, const void *second) {
    return *(const int *)first - *(const int *)second;
}

weft_status weft_window_find_neighbours(weft_window *window) {
    const struct weft_rank_map *map = window->rank_map;
    bool shares = weft_shares_memory(capabilities_to(window, window->rank), window->kind);
    size_t count = shares ? (size_t)weft_rank_map_group_size(map, map->group) : 1;
    window->neighbours = malloc(count * sizeof(int));
    if (!window->neighbours) return weft_fail_window_memory(window->size);
    memcpy(window->neighbours, &map->row[shares ? map->group_starts[map->group] : map->position],
           count * sizeof(int));
    qsort(window->neighbours, count, sizeof(int), compare_ranks);
    window->neighbour_count = (int)count;
    for (int slot = 0; slot < window->neighbour_count; slot++) {
        int rank = window->neighbours[slot];
        window->targets[rank].peer = weft_window_peer(window, rank);
        if (rank == window->rank) window->slot = slot;
    }
    return WEFT_OK;
}

static size_t page_size(void) { return (size_t)sysconf(_SC_PAGESIZE); }

static size_t handshakes_offset(const weft_window *window) {
    return weft_round_up(weft_window_locks_size(window), WEFT_CACHE_LINE);
}

static size_t watchers_offset(const weft_window *window) {
    return handshakes_offset(window) + weft_handshakes_size(window);
}

static size_t table_offset(const weft_window *window) {
    size_t counts = weft_min((size_t)window->size, WEFT_WATCHER_COUNTS);
    return watchers_offset(window) + counts * sizeof *window->watchers;
}

/* Returns the segment's size, or 0 if that overflows. With a base, also points the window and the
 * neighbours' targets into it. */
static size_t lay_out(weft_window *window, const struct weft_part_offer *offers, char *base) {
    size_t page = page_size();
    size_t end = weft_round_up(table_offset(window) + weft_parts_shared_size(window), page);
    if (base) window->handshakes = (atomic_uchar *)(base + handshakes_offset(window));
    if (base) window->watchers = (struct weft_watchers *)(base + watchers_offset(window));
    if (base) window->parts = (struct weft_part_info *)(base + table_offset(window));
    bool adjacent = window->kind == WEFT_WINDOW_SHARED;
    for (int slot = 0; slot < window->neighbour_count; slot++) adjacent &= !offers[slot].spread;
    for (int slot = 0; holds_parts(window) && slot < window->neighbour_count; slot++) {
        if (!adjacent) end = weft_round_up(end, page);
        if (base) window->targets[window->neighbours[slot]].memory = base + end;
        if (end > PTRDIFF_MAX || offers[slot].size > PTRDIFF_MAX - end) return 0;
        end += offers[slot].size;
    }
    return end;
}

size_t weft_window_segment_size(weft_window *window, const struct weft_part_offer *offers) {
    return weft_round_up(lay_out(window, offers, NULL), page_size());
}

weft_status weft_window_make_segment(weft_window *window, const struct weft_part_offer *offers) {
    if (window->segment) {
        /* Not the table, which another neighbour may be filling already. */
        memset(window->segment->base, 0, table_offset(window));
        return WEFT_OK;
    }
    size_t size = lay_out(window, offers, NULL);
    if (size > 0) return weft_segment_create(window->worker, size, &window->segment);
    return weft_fail(WEFT_ERR_NO_MEMORY,
                     "the parts of window %s on this node are larger than any memory",
                     window->name);
}

static enum weft_method_number method_for(const weft_window *window, int rank,
                                          const struct weft_part_offer *offer) {
    struct weft_part_facts facts = {.is_own = rank == window->rank,
                                    .is_in_segment =
                                        holds_parts(window) || offer->heap_segment != 0,
                                    .is_registered = offer->is_registered};
    return weft_choose_method(capabilities_to(window, rank), window->kind, facts);
}

struct weft_part_offer weft_window_make_offer(weft_window *window, bool spread) {
    const struct weft_target *own = weft_own_part(window);
    struct weft_part_offer offer = {.kind = window->kind, .size = own->size, .spread = spread};
    if (window->kind != WEFT_WINDOW_CREATED || window->neighbour_count == 1 || own->size == 0)
        return offer;
    const struct weft_segment *segment =
        weft_memory_segment_of(window->worker, own->memory, own->size);
    offer.heap_segment = segment ? segment->name : 0;
    offer.heap_offset = segment ? (uint64_t)(own->memory - (char *)segment->base) : 0;
    /* A transport can do the same in both directions, so this is the neighbours' choice too. */
    int other = window->neighbours[window->slot == 0], peer = weft_window_peer(window, other);
    struct weft_registered *registered =
        &window->registered[weft_transport_number(window->worker, peer)];
    offer.is_registered = true;
    offer.is_registered =
        weft_methods[method_for(window, other, &offer)]->needs_registration &&
        weft_register(window->worker, peer,
                      (struct weft_memory){.base = own->memory, .bytes = own->size}, registered);
    offer.remote = registered->remote;
    return offer;
}

static weft_status too_small(int owner) {
    return weft_fail(WEFT_ERR_MISMATCH, "the segment of rank %d is too small for the window",
                     owner);
}

/* Maps a part that lies in a neighbour's heap. */
static weft_status map_heap_part(weft_window *window, int slot,
                                 const struct weft_part_offer *offer) {
    struct weft_target *target = &window->targets[window->neighbours[slot]];
    if (!window->part_segments)
        window->part_segments =
            calloc((size_t)window->neighbour_count, sizeof *window->part_segments);
    if (!window->part_segments) return weft_fail_window_memory(window->size);
    weft_status status = weft_segment_attach(window->worker, target->peer, offer->heap_segment,
                                             &window->part_segments[slot]);
    if (status != WEFT_OK) return status;
    const struct weft_segment *segment = window->part_segments[slot];
    if (offer->size > segment->size || offer->heap_offset > segment->size - offer->size)
        return too_small(target->peer);
    target->memory = (char *)segment->base + offer->heap_offset;
    return WEFT_OK;
}

static weft_status reach_neighbour(weft_window *window, int slot,
                                   const struct weft_part_offer *offer) {
    struct weft_target *target = &window->targets[window->neighbours[slot]];
    target->method = (uint8_t)method_for(window, window->neighbours[slot], offer);
    if (slot != window->slot && offer->heap_segment != 0) return map_heap_part(window, slot, offer);
    if (!weft_method_of(target)->needs_registration) return WEFT_OK;
    if (!window->near_parts)
        window->near_parts = calloc((size_t)window->neighbour_count, sizeof *window->near_parts);
    if (!window->near_parts) return weft_fail_window_memory(window->size);
    window->near_parts[slot] = offer->remote;
    return WEFT_OK;
}

weft_status weft_window_map(weft_window *window, const struct weft_part_offer *offers,
                            uint64_t name) {
    int owner = weft_window_peer(window, window->neighbours[0]);
    weft_status status = WEFT_OK;
    if (!window->segment)
        status = weft_segment_attach(window->worker, owner, name, &window->segment);
    if (status != WEFT_OK) return status;
    size_t size = lay_out(window, offers, NULL);
    if (size == 0 || size > window->segment->size) return too_small(owner);
    lay_out(window, offers, window->segment->base);
    weft_window_locks_map(window, window->segment->base);
    struct weft_target *own = weft_own_part(window);
    if (holds_parts(window) && own->size > 0) {
        weft_segment_place(window->worker, own->memory, own->size);
        if (window->has_used_segment) memset(own->memory, 0, own->size);
    }
    for (int slot = 0; status == WEFT_OK && slot < window->neighbour_count; slot++)
        status = reach_neighbour(window, slot, &offers[slot]);
    return status;
}

void weft_window_seal(weft_window *window) {
    if (window->slot == 0) weft_segment_seal(window->worker, window->segment);
}

void weft_window_unmap(weft_window *window) {
    free(window->near_parts);
    for (int slot = 0; window->part_segments && slot < window->neighbour_count; slot++)
        if (window->part_segments[slot])
            weft_segment_release(window->worker, window->part_segments[slot]);
    free(window->part_segments);
    if (window->segment) weft_segment_release(window->worker, window->segment);
}
