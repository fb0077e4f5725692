#include "collective/node_barrier.h"

#include "base/bytes.h"
#include "base/settings.h"
#include "collective/schedule.h"

#include <stdlib.h>

enum { SEGMENT_BYTES = 1 << 20 };

struct weft_node_barrier_cell {
    _Atomic uint64_t arrivals; /* of all members at all barriers so far */
    _Atomic uint64_t released; /* the number of the last barrier that the leader has ended */
    _Atomic uint32_t members;  /* that have joined and not yet left */
    _Atomic uint32_t status;   /* with which it has ended it */

    /* Only the leader uses these. */
    struct weft_link link;
    struct weft_node_barrier_address address;

    /* The last barrier of each member. Kept off the first line, which waiting ranks poll. */
    _Alignas(WEFT_CACHE_LINE) _Atomic uint32_t marks[];
};

/* A segment of cells. Each stays mapped until the worker stops. */
struct mapping {
    struct weft_link link;
    struct weft_segment *segment;
    int owner;
    uint64_t name;
};

static struct weft_node_barriers *barriers_of(const struct weft_worker *worker) {
    return &worker->collectives->node_barriers;
}

void weft_node_barriers_start(struct weft_worker *worker, struct weft_node_barriers *barriers) {
    size_t neighbours = 0;
    for (int rank = 0; rank < worker->job.size; rank++)
        neighbours += weft_capabilities_to(worker, rank)->maps_memory;
    barriers->cell_bytes = weft_round_up(
        sizeof(struct weft_node_barrier_cell) + neighbours * sizeof(uint32_t), 2 * WEFT_CACHE_LINE);
}

void weft_node_barriers_stop(struct weft_worker *worker, struct weft_node_barriers *barriers) {
    while (barriers->mappings.first) {
        struct mapping *mapping =
            WEFT_CONTAINER(weft_list_pop(&barriers->mappings), struct mapping, link);
        weft_segment_release(worker, mapping->segment);
        free(mapping);
    }
}

/* Attaches a neighbour's segment, or creates one if the owner is this rank. */
static struct weft_segment *map_segment(struct weft_worker *worker, int owner, uint64_t name) {
    struct mapping *mapping = malloc(sizeof *mapping);
    if (!mapping) return NULL;
    weft_status status = owner == worker->job.rank
                             ? weft_segment_create(worker, SEGMENT_BYTES, &mapping->segment)
                             : weft_segment_attach(worker, owner, name, &mapping->segment);
    if (status != WEFT_OK) {
        free(mapping);
        return NULL;
    }
    mapping->owner = owner;
    mapping->name = name;
    weft_list_prepend(&barriers_of(worker)->mappings, &mapping->link);
    return mapping->segment;
}

static struct weft_segment *find_segment(struct weft_worker *worker, int owner, uint64_t name) {
    for (struct weft_link *link = barriers_of(worker)->mappings.first; link; link = link->next) {
        const struct mapping *mapping = WEFT_CONTAINER(link, struct mapping, link);
        if (mapping->owner == owner && mapping->name == name) return mapping->segment;
    }
    return map_segment(worker, owner, name);
}

static struct weft_node_barrier_cell *reuse_cell(struct weft_node_barriers *barriers) {
    for (int tries = 0; tries < 4 && barriers->retired.first; tries++) {
        struct weft_node_barrier_cell *cell =
            WEFT_CONTAINER(weft_list_pop(&barriers->retired), struct weft_node_barrier_cell, link);
        /* Pairs with the release in weft_node_barrier_leave: nobody touches the cell any more. */
        if (atomic_load_explicit(&cell->members, memory_order_acquire) == 0) {
            struct weft_node_barrier_address address = cell->address;
            memset(cell, 0, barriers->cell_bytes);
            cell->address = address;
            return cell;
        }
        weft_list_append(&barriers->retired, &cell->link);
    }
    return NULL;
}

static struct weft_node_barrier_cell *fresh_cell(struct weft_worker *worker) {
    struct weft_node_barriers *barriers = barriers_of(worker);
    if (!barriers->filling || barriers->filled + barriers->cell_bytes > barriers->filling->size) {
        barriers->filling = map_segment(worker, worker->job.rank, 0);
        barriers->filled = 0;
        if (!barriers->filling) return NULL;
    }
    struct weft_node_barrier_cell *cell =
        (void *)((char *)barriers->filling->base + barriers->filled);
    cell->address =
        (struct weft_node_barrier_address){barriers->filling->name, barriers->filled + 1};
    barriers->filled += barriers->cell_bytes;
    return cell;
}

static bool cells_are_possible(const struct weft_worker *worker) {
    return weft_settings.shm_direct && barriers_of(worker)->cell_bytes <= SEGMENT_BYTES;
}

static void enter(weft_team *team, struct weft_node_barrier_cell *cell) {
    /* Relaxed: the messages that set the barrier up order this before the leader's leaving. */
    atomic_fetch_add_explicit(&cell->members, 1, memory_order_relaxed);
    team->barrier = (struct weft_node_barrier){.cell = cell};
}

void weft_node_barrier_create(weft_team *team, struct weft_node_barrier_address *address) {
    struct weft_worker *worker = team->worker;
    if (weft_rank_map_neighbours(team->rank_map).count == 1 || !cells_are_possible(worker)) return;
    struct weft_node_barrier_cell *cell = reuse_cell(barriers_of(worker));
    if (!cell) cell = fresh_cell(worker);
    if (!cell) return;
    enter(team, cell);
    *address = cell->address;
}

void weft_node_barrier_join(weft_team *team, const struct weft_node_barrier_address *address) {
    struct weft_worker *worker = team->worker;
    if (address->offset_plus_one == 0 || !cells_are_possible(worker)) return;
    struct weft_segment *segment =
        find_segment(worker, weft_node_barrier_leader(team), address->segment);
    uint64_t offset = address->offset_plus_one - 1;
    size_t cell_bytes = barriers_of(worker)->cell_bytes;
    if (segment && offset % cell_bytes == 0 && offset / cell_bytes < segment->size / cell_bytes)
        enter(team, (void *)((char *)segment->base + offset));
}

void weft_node_barrier_leave(weft_team *team) {
    struct weft_node_barrier_cell *cell = team->barrier.cell;
    if (!cell) return;
    if (weft_node_barrier_leader(team) == team->worker->job.rank)
        weft_list_append(&barriers_of(team->worker)->retired, &cell->link);
    /* Pairs with the acquire in reuse_cell. */
    atomic_fetch_sub_explicit(&cell->members, 1, memory_order_release);
    team->barrier.cell = NULL;
}

static void wake_others(const weft_team *team, struct weft_positions members) {
    const struct weft_rank_map *rank_map = team->rank_map;
    /* Pairs with the fence of a rank that arms its sleep and then looks at the cell again. */
    atomic_thread_fence(memory_order_seq_cst);
    for (int position = members.first; position < members.first + members.count; position++)
        if (position != rank_map->position)
            weft_wake_peer(team->worker, weft_rank_map_job_rank_at(rank_map, position));
}

void weft_node_barrier_arrive(weft_team *team) {
    const struct weft_rank_map *rank_map = team->rank_map;
    struct weft_node_barrier *barrier = &team->barrier;
    struct weft_positions node = weft_rank_map_neighbours(rank_map);
    uint64_t full = ++barrier->barriers * (uint64_t)node.count;
    /* Pairs with the acquire in weft_node_barrier_is_full, on every member. */
    bool last =
        atomic_fetch_add_explicit(&barrier->cell->arrivals, 1, memory_order_acq_rel) + 1 == full;
    if (last) wake_others(team, rank_map->one_node ? node : (struct weft_positions){node.first, 1});
    if (last && rank_map->one_node) return;
    /* Relaxed: only reports read it. */
    atomic_store_explicit(&barrier->cell->marks[rank_map->position - node.first],
                          (uint32_t)barrier->barriers, memory_order_relaxed);
}

bool weft_node_barrier_is_full(const weft_team *team) {
    /* Pairs with the additions in weft_node_barrier_arrive. */
    return atomic_load_explicit(&team->barrier.cell->arrivals, memory_order_acquire) >=
           team->barrier.barriers * (uint64_t)weft_rank_map_neighbours(team->rank_map).count;
}

void weft_node_barrier_release(const weft_team *team, weft_status status) {
    struct weft_node_barrier_cell *cell = team->barrier.cell;
    /* The release publishes both. It pairs with the acquire in weft_node_barrier_is_released. */
    atomic_store_explicit(&cell->status, status, memory_order_relaxed);
    atomic_store_explicit(&cell->released, team->barrier.barriers, memory_order_release);
    wake_others(team, weft_rank_map_neighbours(team->rank_map));
}

bool weft_node_barrier_is_released(const weft_team *team) {
    /* Pairs with the release in weft_node_barrier_release. */
    return atomic_load_explicit(&team->barrier.cell->released, memory_order_acquire) >=
           team->barrier.barriers;
}

weft_status weft_node_barrier_status(const weft_team *team) {
    /* Relaxed: the caller has seen the release, and the next one needs its arrival. */
    return (weft_status)atomic_load_explicit(&team->barrier.cell->status, memory_order_relaxed);
}

bool weft_node_barrier_has_arrived(const weft_team *team, int neighbour) {
    /* Relaxed: a report is a snapshot. */
    return atomic_load_explicit(&team->barrier.cell->marks[neighbour], memory_order_relaxed) ==
           (uint32_t)team->barrier.barriers;
}
