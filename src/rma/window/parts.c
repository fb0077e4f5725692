#include "rma/window/parts.h"

#include "base/allocate.h"
#include "base/counters.h"
#include "base/settings.h"
#include "collective/collective.h"
#include "rma/access/access.h"
#include "rma/window/directory.h"

#include <stdlib.h>

struct postponed {
    struct weft_link link;
    struct weft_endpoint *source;
    enum weft_verdict (*handle)(struct weft_endpoint *source, const void *data, size_t size);
    size_t size;
    uint64_t data[];
};

static size_t table_size(int ranks) { return (size_t)ranks * sizeof(struct weft_part_info); }

size_t weft_parts_shared_size(const weft_window *window) {
    return weft_settings.shm_direct ? table_size(window->size) : 0;
}

/* For a rank that is no neighbour. A transport can do the same in both directions, so this is also
 * that rank's method for this one. */
static enum weft_method_number far_method(const weft_window *window, int rank, bool is_registered) {
    return weft_choose_method(weft_capabilities_to(window->worker, weft_window_peer(window, rank)),
                              window->kind,
                              (struct weft_part_facts){.is_registered = is_registered});
}

/* The registration for the ranks of other nodes, or null. */
static const struct weft_registered *register_own_part(weft_window *window) {
    const struct weft_rank_map *map = window->rank_map;
    const struct weft_target *own = weft_own_part(window);
    if (map->group_count == 1 || own->size == 0) return NULL;
    int rank = map->row[map->group_starts[map->group == 0]], peer = weft_window_peer(window, rank);
    if (!weft_methods[far_method(window, rank, true)]->needs_registration) return NULL;
    struct weft_memory memory = window->kind == WEFT_WINDOW_DYNAMIC
                                    ? weft_directory_open(window, peer)
                                    : (struct weft_memory){.base = own->memory, .bytes = own->size};
    if (memory.bytes == 0) return NULL;
    struct weft_registered *registered =
        &window->registered[weft_transport_number(window->worker, peer)];
    return weft_register(window->worker, peer, memory, registered) ? registered : NULL;
}

struct weft_part_info weft_parts_offer(weft_window *window) {
    const struct weft_target *own = weft_own_part(window);
    const struct weft_registered *registered = register_own_part(window);
    struct weft_part_info part = {.size = own->size,
                                  .unit = own->unit,
                                  .window = window->number,
                                  .kind = (uint8_t)window->kind,
                                  .misalignment = (uintptr_t)own->memory % 8,
                                  .is_registered = registered != NULL};
    if (registered) part.remote = registered->remote;
    return part;
}

weft_status weft_parts_exchange(weft_team *team, weft_window *window,
                                const struct weft_part_info *mine) {
    if (weft_settings.shm_direct)
        return weft_team_allgather_to_nodes(team, mine, window ? window->parts : NULL,
                                            sizeof *mine);
    /* Without this memory a rank could not even tell the others that it has failed. */
    struct weft_part_info *table =
        weft_allocate_or_die(table_size(team->rank_map->size), "making a window");
    weft_status status = weft_team_allgather(team, mine, table, sizeof *mine);
    if (window) {
        window->parts = table;
        window->owns_parts = true;
    } else {
        free(table);
    }
    return status;
}

const struct weft_part_info *weft_part_of(const weft_window *window, int rank) {
    return &window->parts[window->owns_parts ? rank : window->rank_map->positions[rank]];
}

const struct weft_remote_memory *weft_remote_part(const weft_window *window, int rank) {
    const struct weft_target *target = &window->targets[rank];
    return target->guard ? &window->near_parts[weft_neighbour_slot(window, target)]
                         : &weft_part_of(window, rank)->remote;
}

void weft_target_learn(const weft_window *window, int rank) {
    assert(window->has_parts);
    const struct weft_part_info *part = weft_part_of(window, rank);
    struct weft_target *target = &window->targets[rank];
    target->peer = weft_window_peer(window, rank);
    target->size = part->size;
    target->unit = part->unit;
    target->window = part->window;
    target->misalignment = part->misalignment % 8U;
    if (!target->guard) target->method = (uint8_t)far_method(window, rank, part->is_registered);
    target->is_known = true;
}

enum weft_verdict weft_postpone(weft_window *window, struct weft_endpoint *source, const void *data,
                                size_t size,
                                enum weft_verdict (*handle)(struct weft_endpoint *source,
                                                            const void *data, size_t size)) {
    struct postponed *record = weft_allocate_or_die(sizeof *record + size, "an early record");
    *record = (struct postponed){.source = source, .handle = handle, .size = size};
    memcpy(record->data, data, size);
    weft_list_append(&window->postponed, &record->link);
    return WEFT_HANDLED;
}

static struct postponed *next_postponed(weft_window *window) {
    struct weft_link *link = weft_list_pop(&window->postponed);
    return link ? WEFT_CONTAINER(link, struct postponed, link) : NULL;
}

void weft_parts_adopt(weft_window *window) {
    window->has_parts = true;
    for (int slot = 0; slot < window->neighbour_count; slot++)
        weft_target_learn(window, window->neighbours[slot]);
    for (struct postponed *record; (record = next_postponed(window)); free(record))
        if (record->handle(record->source, record->data, record->size) != WEFT_HANDLED)
            weft_count(WEFT_COUNT_FRAMES_DROPPED, 1);
}

void weft_parts_close(weft_window *window) {
    for (struct postponed *record; (record = next_postponed(window));) free(record);
    if (window->owns_parts) free(window->parts);
    for (int i = 0; i < WEFT_TRANSPORTS; i++) weft_deregister(&window->registered[i]);
    weft_directory_close(window);
}
