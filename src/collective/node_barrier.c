#include "collective/node_barrier.h"

#include "base/bytes.h"
#include "base/list.h"
#include "base/settings.h"
#include "dispatch/dispatch.h"
#include "dispatch/progress.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { SEGMENT_BYTES = 1 << 20 };

struct weft_node_barrier_cell {
    _Atomic uint64_t arrivals; /* of all members at all barriers so far */
    _Atomic uint64_t released; /* the number of the last barrier that the leader has ended */
    _Atomic uint32_t members;  /* that have joined and not yet left */

    /* The leader's list of cells that it has left. */
    struct weft_link link;
    struct weft_node_barrier_address address;

    /* The last barrier of each member. Kept off the first line, which waiting ranks poll. */
    _Alignas(WEFT_CACHE_LINE) _Atomic uint32_t marks[];
};

/* A segment of cells, this rank's or a neighbour's. Each stays mapped until Weft stops. */
struct mapping {
    struct mapping *next;
    struct weft_segment *segment;
    int owner;
    uint64_t name;
};

static struct {
    struct mapping *mappings;
    struct weft_segment *filling;
    size_t filled;
    size_t cell_bytes;
    struct weft_list retired;
} cells;

/* All of a node's cells have one size, so that any can serve any team. */
static size_t cell_bytes(void) {
    if (cells.cell_bytes > 0) return cells.cell_bytes;
    size_t neighbours = 0;
    for (int rank = 0; rank < weft_job.size; rank++) neighbours += weft_is_near(rank);
    cells.cell_bytes = weft_round_up(
        sizeof(struct weft_node_barrier_cell) + neighbours * sizeof(uint32_t), 2 * WEFT_CACHE_LINE);
    return cells.cell_bytes;
}

/* Attaches a neighbour's segment, or creates one if the owner is this rank. */
static struct weft_segment *map_segment(int owner, uint64_t name) {
    struct weft_transport *near = weft_job.near;
    struct mapping *mapping = malloc(sizeof *mapping);
    if (!mapping) return NULL;
    weft_status status = owner == weft_job.rank
                             ? near->node_ops->create(near, SEGMENT_BYTES, &mapping->segment)
                             : near->node_ops->attach(near, owner, name, &mapping->segment);
    if (status != WEFT_OK) {
        free(mapping);
        return NULL;
    }
    mapping->owner = owner;
    mapping->name = name;
    mapping->next = cells.mappings;
    cells.mappings = mapping;
    return mapping->segment;
}

static struct weft_segment *find_segment(int owner, uint64_t name) {
    for (struct mapping *mapping = cells.mappings; mapping; mapping = mapping->next)
        if (mapping->owner == owner && mapping->name == name) return mapping->segment;
    return map_segment(owner, name);
}

static struct weft_node_barrier_cell *reuse_cell(void) {
    for (int tries = 0; tries < 4 && cells.retired.first; tries++) {
        struct weft_node_barrier_cell *cell =
            WEFT_CONTAINER(weft_list_pop(&cells.retired), struct weft_node_barrier_cell, link);
        /* Pairs with the release in weft_node_barrier_leave: nobody touches the cell any more. */
        if (atomic_load_explicit(&cell->members, memory_order_acquire) == 0) {
            struct weft_node_barrier_address address = cell->address;
            memset(cell, 0, cell_bytes());
            cell->address = address;
            return cell;
        }
        weft_list_append(&cells.retired, &cell->link);
    }
    return NULL;
}

static struct weft_node_barrier_cell *fresh_cell(void) {
    if (!cells.filling || cells.filled + cell_bytes() > cells.filling->size) {
        cells.filling = map_segment(weft_job.rank, 0);
        cells.filled = 0;
        if (!cells.filling) return NULL;
    }
    struct weft_node_barrier_cell *cell = (void *)((char *)cells.filling->base + cells.filled);
    cell->address = (struct weft_node_barrier_address){cells.filling->name, cells.filled + 1};
    cells.filled += cell_bytes();
    return cell;
}

static bool barriers_are_possible(void) {
    return weft_settings.shm_direct && weft_job.near->node_ops && weft_job.near->node_ops->create &&
           cell_bytes() <= SEGMENT_BYTES;
}

static void enter(struct weft_node_barrier *barrier, struct weft_node_barrier_cell *cell) {
    /* Relaxed: the messages that set a board up order this before the leader's leaving. */
    atomic_fetch_add_explicit(&cell->members, 1, memory_order_relaxed);
    *barrier = (struct weft_node_barrier){.cell = cell};
}

void weft_node_barrier_create(struct weft_node_barrier *barrier,
                              const struct weft_rank_map *rank_map,
                              struct weft_node_barrier_address *address) {
    if (weft_rank_map_neighbours(rank_map).count == 1 || !barriers_are_possible()) return;
    struct weft_node_barrier_cell *cell = reuse_cell();
    if (!cell) cell = fresh_cell();
    if (!cell) return;
    enter(barrier, cell);
    *address = cell->address;
}

void weft_node_barrier_join(struct weft_node_barrier *barrier, const struct weft_rank_map *rank_map,
                            const struct weft_node_barrier_address *address) {
    if (address->offset_plus_one == 0 || !barriers_are_possible()) return;
    int leader = weft_rank_map_job_rank_at(rank_map, weft_rank_map_neighbours(rank_map).first);
    struct weft_segment *segment = find_segment(leader, address->segment);
    uint64_t offset = address->offset_plus_one - 1;
    if (segment && offset % cell_bytes() == 0 &&
        offset / cell_bytes() < segment->size / cell_bytes())
        enter(barrier, (void *)((char *)segment->base + offset));
}

void weft_node_barrier_leave(struct weft_node_barrier *barrier,
                             const struct weft_rank_map *rank_map) {
    if (!barrier->cell) return;
    if (rank_map->position == weft_rank_map_neighbours(rank_map).first)
        weft_list_append(&cells.retired, &barrier->cell->link);
    /* Pairs with the acquire in reuse_cell. */
    atomic_fetch_sub_explicit(&barrier->cell->members, 1, memory_order_release);
    barrier->cell = NULL;
}

static void wake_others(const struct weft_rank_map *rank_map, struct weft_positions span) {
    /* Pairs with the fence of a rank that arms its sleep and then looks at the board again. */
    atomic_thread_fence(memory_order_seq_cst);
    for (int position = span.first; position < span.first + span.count; position++)
        if (position != rank_map->position)
            weft_wake_peer(weft_rank_map_job_rank_at(rank_map, position));
}

void weft_node_barrier_arrive(struct weft_node_barrier *barrier,
                              const struct weft_rank_map *rank_map) {
    struct weft_positions node = weft_rank_map_neighbours(rank_map);
    uint64_t full = ++barrier->barriers * (uint64_t)node.count;
    /* Pairs with the acquire in weft_node_barrier_is_full, on every member. */
    bool last =
        atomic_fetch_add_explicit(&barrier->cell->arrivals, 1, memory_order_acq_rel) + 1 == full;
    if (last)
        wake_others(rank_map, rank_map->one_node ? node : (struct weft_positions){node.first, 1});
    if (last && rank_map->one_node) return;
    /* Relaxed: only reports read it. */
    atomic_store_explicit(&barrier->cell->marks[rank_map->position - node.first],
                          (uint32_t)barrier->barriers, memory_order_relaxed);
}

bool weft_node_barrier_is_full(const struct weft_node_barrier *barrier,
                               const struct weft_rank_map *rank_map) {
    /* Pairs with the additions in weft_node_barrier_arrive. */
    return atomic_load_explicit(&barrier->cell->arrivals, memory_order_acquire) >=
           barrier->barriers * (uint64_t)weft_rank_map_neighbours(rank_map).count;
}

void weft_node_barrier_release(const struct weft_node_barrier *barrier,
                               const struct weft_rank_map *rank_map) {
    /* Pairs with the acquire in weft_node_barrier_is_released. */
    atomic_store_explicit(&barrier->cell->released, barrier->barriers, memory_order_release);
    wake_others(rank_map, weft_rank_map_neighbours(rank_map));
}

bool weft_node_barrier_is_released(const struct weft_node_barrier *barrier) {
    /* Pairs with the release in weft_node_barrier_release. */
    return atomic_load_explicit(&barrier->cell->released, memory_order_acquire) >=
           barrier->barriers;
}

bool weft_node_barrier_has_arrived(const struct weft_node_barrier *barrier, int neighbour) {
    return atomic_load_explicit(&barrier->cell->marks[neighbour], memory_order_relaxed) ==
           (uint32_t)barrier->barriers;
}

void weft_node_barriers_stop(void) {
    while (cells.mappings) {
        struct mapping *mapping = cells.mappings;
        cells.mappings = mapping->next;
        weft_job.near->node_ops->release(weft_job.near, mapping->segment);
        free(mapping);
    }
    memset(&cells, 0, sizeof cells);
}
