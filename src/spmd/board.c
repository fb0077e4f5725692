#include "spmd/board.h"

#include "base/bytes.h"
#include "base/list.h"
#include "base/settings.h"
#include "dispatch/dispatch.h"
#include "dispatch/progress.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { SEGMENT_BYTES = 1 << 20 };

struct weft_board_cell {
    _Atomic uint64_t arrivals; /* of all members at all barriers so far */
    _Atomic uint64_t released; /* the number of the last barrier that the leader has ended */
    _Atomic uint32_t members;  /* that have joined and not yet left */

    /* The leader's list of cells that it has left. */
    struct weft_link link;
    struct weft_board_address address;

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
} boards;

/* All of a node's cells have one size, so that any can serve any team. */
static size_t cell_bytes(void) {
    if (boards.cell_bytes > 0) return boards.cell_bytes;
    size_t neighbours = 0;
    for (int rank = 0; rank < weft_job.size; rank++) neighbours += weft_is_near(rank);
    boards.cell_bytes = weft_round_up(
        sizeof(struct weft_board_cell) + neighbours * sizeof(uint32_t), 2 * WEFT_CACHE_LINE);
    return boards.cell_bytes;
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
    mapping->next = boards.mappings;
    boards.mappings = mapping;
    return mapping->segment;
}

static struct weft_segment *find_segment(int owner, uint64_t name) {
    for (struct mapping *mapping = boards.mappings; mapping; mapping = mapping->next)
        if (mapping->owner == owner && mapping->name == name) return mapping->segment;
    return map_segment(owner, name);
}

static struct weft_board_cell *reuse_cell(void) {
    for (int tries = 0; tries < 4 && boards.retired.first; tries++) {
        struct weft_board_cell *cell =
            WEFT_CONTAINER(weft_list_pop(&boards.retired), struct weft_board_cell, link);
        /* Pairs with the release in weft_board_leave: nobody touches the cell any more. */
        if (atomic_load_explicit(&cell->members, memory_order_acquire) == 0) {
            struct weft_board_address address = cell->address;
            memset(cell, 0, cell_bytes());
            cell->address = address;
            return cell;
        }
        weft_list_append(&boards.retired, &cell->link);
    }
    return NULL;
}

static struct weft_board_cell *fresh_cell(void) {
    if (!boards.filling || boards.filled + cell_bytes() > boards.filling->size) {
        boards.filling = map_segment(weft_job.rank, 0);
        boards.filled = 0;
        if (!boards.filling) return NULL;
    }
    struct weft_board_cell *cell = (void *)((char *)boards.filling->base + boards.filled);
    cell->address = (struct weft_board_address){boards.filling->name, boards.filled + 1};
    boards.filled += cell_bytes();
    return cell;
}

static bool boards_are_possible(void) {
    return weft_settings.shm_direct && weft_job.near->node_ops && weft_job.near->node_ops->create &&
           cell_bytes() <= SEGMENT_BYTES;
}

static void enter(struct weft_board *board, struct weft_board_cell *cell) {
    /* Relaxed: the messages that set a board up order this before the leader's leaving. */
    atomic_fetch_add_explicit(&cell->members, 1, memory_order_relaxed);
    *board = (struct weft_board){.cell = cell};
}

void weft_board_create(struct weft_board *board, const struct weft_roster *roster,
                       struct weft_board_address *address) {
    if (weft_roster_neighbours(roster).count == 1 || !boards_are_possible()) return;
    struct weft_board_cell *cell = reuse_cell();
    if (!cell) cell = fresh_cell();
    if (!cell) return;
    enter(board, cell);
    *address = cell->address;
}

void weft_board_join(struct weft_board *board, const struct weft_roster *roster,
                     const struct weft_board_address *address) {
    if (address->offset_plus_one == 0 || !boards_are_possible()) return;
    int leader = weft_roster_job_rank_at(roster, weft_roster_neighbours(roster).first);
    struct weft_segment *segment = find_segment(leader, address->segment);
    uint64_t offset = address->offset_plus_one - 1;
    if (segment && offset % cell_bytes() == 0 &&
        offset / cell_bytes() < segment->size / cell_bytes())
        enter(board, (void *)((char *)segment->base + offset));
}

void weft_board_leave(struct weft_board *board, const struct weft_roster *roster) {
    if (!board->cell) return;
    if (roster->position == weft_roster_neighbours(roster).first)
        weft_list_append(&boards.retired, &board->cell->link);
    /* Pairs with the acquire in reuse_cell. */
    atomic_fetch_sub_explicit(&board->cell->members, 1, memory_order_release);
    board->cell = NULL;
}

static void wake_others(const struct weft_roster *roster, struct weft_span span) {
    /* Pairs with the fence of a rank that arms its sleep and then looks at the board again. */
    atomic_thread_fence(memory_order_seq_cst);
    for (int position = span.first; position < span.first + span.count; position++)
        if (position != roster->position) weft_wake_peer(weft_roster_job_rank_at(roster, position));
}

void weft_board_arrive(struct weft_board *board, const struct weft_roster *roster) {
    struct weft_span node = weft_roster_neighbours(roster);
    uint64_t full = ++board->barriers * (uint64_t)node.count;
    /* Pairs with the acquire in weft_board_is_full, on every member. */
    bool last =
        atomic_fetch_add_explicit(&board->cell->arrivals, 1, memory_order_acq_rel) + 1 == full;
    if (last) wake_others(roster, roster->one_node ? node : (struct weft_span){node.first, 1});
    if (last && roster->one_node) return;
    /* Relaxed: only reports read it. */
    atomic_store_explicit(&board->cell->marks[roster->position - node.first],
                          (uint32_t)board->barriers, memory_order_relaxed);
}

bool weft_board_is_full(const struct weft_board *board, const struct weft_roster *roster) {
    /* Pairs with the additions in weft_board_arrive. */
    return atomic_load_explicit(&board->cell->arrivals, memory_order_acquire) >=
           board->barriers * (uint64_t)weft_roster_neighbours(roster).count;
}

void weft_board_release(const struct weft_board *board, const struct weft_roster *roster) {
    /* Pairs with the acquire in weft_board_is_released. */
    atomic_store_explicit(&board->cell->released, board->barriers, memory_order_release);
    wake_others(roster, weft_roster_neighbours(roster));
}

bool weft_board_is_released(const struct weft_board *board) {
    /* Pairs with the release in weft_board_release. */
    return atomic_load_explicit(&board->cell->released, memory_order_acquire) >= board->barriers;
}

bool weft_board_has_arrived(const struct weft_board *board, int neighbour) {
    return atomic_load_explicit(&board->cell->marks[neighbour], memory_order_relaxed) ==
           (uint32_t)board->barriers;
}

void weft_boards_stop(void) {
    while (boards.mappings) {
        struct mapping *mapping = boards.mappings;
        boards.mappings = mapping->next;
        weft_job.near->node_ops->release(weft_job.near, mapping->segment);
        free(mapping);
    }
    memset(&boards, 0, sizeof boards);
}
