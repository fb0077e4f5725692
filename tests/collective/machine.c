#include "machine.h"

#include "collective/compute.h"
#include "collective/node/area.h"
#include "support/unit.h"

#include <stdlib.h>

/* One end of a message. */
struct end {
    struct end *next;  /* among its rank's unfinished ends */
    struct end *later; /* among the unmatched ends for the receiving rank */
    struct end *other;
    struct weft_step step;
    int rank;
    size_t number;
    size_t rounds;
    char *copy;
    bool has_moved;
};

struct rank {
    struct weft_rank_map *map;
    struct weft_arguments arguments;
    struct weft_plan plan;
    struct weft_area *area;
    size_t next_step;
    size_t messages;
    struct end *unfinished;
    struct end *unmatched[2]; /* sends to it, and its receives */
    size_t slot_rounds[WEFT_SLOTS];
    size_t slot_network_rounds[WEFT_SLOTS];
    size_t bytes[2];
    uint8_t *is_peer;
    struct machine_cost cost;
    bool is_done;
};

struct machine {
    const struct machine_job *job;
    struct weft_rank_map *map;
    struct rank *ranks;
    size_t events;
};

static void *zeroed(size_t bytes) {
    void *memory = calloc(1, bytes);
    assert_non_null(memory);
    return memory;
}

/* Caches of four members on two NUMA nodes, with neighbours in different ones. */
static void make_areas(struct machine *machine, int group) {
    int first = machine->map->group_starts[group];
    int count = weft_rank_map_group_size(machine->map, group);
    size_t buffer = WEFT_SLOTS * machine->job->slot_bytes, each = WEFT_MEMBER_PAGE + buffer;
    char *memory = aligned_alloc(WEFT_MEMBER_PAGE, (size_t)count * each);
    struct weft_hierarchy hierarchy;
    assert_true(memory && weft_hierarchy_allocate(&hierarchy, count, 0));
    for (int member = 0; member < count; member++)
        hierarchy.relatives[member].locality = (struct weft_locality){member % 2, member / 8};
    weft_hierarchy_arrange(&hierarchy);
    hierarchy.is_crowded = machine->job->is_crowded;
    for (int me = 0; me < count; me++) {
        struct weft_area *area = zeroed(sizeof *area + (size_t)count * sizeof *area->members);
        for (int member = 0; member < count; member++) {
            char *page = memory + (size_t)member * each;
            area->members[member] = (struct weft_area_member){(void *)page, page + WEFT_MEMBER_PAGE,
                                                              machine->map->row[first + member]};
        }
        area->own = memset(area->members[me].page, 0, WEFT_MEMBER_PAGE);
        area->own->serial = area->all_passed.serial = 1;
        area->slot_bytes = machine->job->slot_bytes;
        area->hierarchy = hierarchy;
        area->hierarchy.me = me;
        machine->ranks[machine->map->row[first + me]].area = area;
    }
}

static void plan_rank(struct machine *machine, int index) {
    struct rank *rank = &machine->ranks[index];
    rank->map = memcpy(zeroed(sizeof *rank->map), machine->map, sizeof *rank->map);
    rank->map->rank = index;
    rank->map->position = rank->map->positions[index];
    rank->map->group = weft_rank_map_group_at(rank->map, rank->map->position);
    rank->is_peer = zeroed((size_t)machine->job->size / 8 + 1);
    assert_int_equal(
        weft_arguments_check(&rank->arguments, "test", &machine->job->calls[index], rank->map),
        WEFT_OK);
    struct weft_site site = {rank->map, .forced = machine->job->forced};
    if (rank->area) {
        site.hierarchy = &rank->area->hierarchy;
        site.slot_bytes = rank->area->slot_bytes;
        weft_area_begin(rank->area, 0, rank->arguments.signature);
    }
    weft_plan_write(&rank->plan, &rank->arguments, &site);
    assert_false(rank->plan.out_of_memory || rank->plan.truncates);
}

static bool crosses_nodes(const struct machine *machine, const struct end *end) {
    return machine->job->node_of[end->rank] != machine->job->node_of[end->step.peer];
}

static void take_copy(struct end *send) {
    const struct weft_step *step = &send->step;
    send->copy = zeroed(step->bytes + 1);
    weft_pack(step->to.address, step->items.layout ? step->items.count : step->bytes,
              step->items.layout, send->copy);
}

static void move(struct end *end) {
    if (end->has_moved) return;
    bool sends = end->step.kind == WEFT_STEP_SEND;
    struct end *send = sends ? end : end->other, *receive = sends ? end->other : end;
    const struct weft_step *step = &receive->step;
    assert_int_equal(send->step.bytes, step->bytes);
    if (!send->copy) take_copy(send);
    weft_unpack(send->copy, step->to.address, step->items.layout ? step->items.count : step->bytes,
                step->items.layout);
    free(send->copy);
    receive->rounds = send->rounds;
    send->has_moved = receive->has_moved = true;
}

static void match(struct machine *machine, struct end *end) {
    bool receives = end->step.kind == WEFT_STEP_RECEIVE;
    struct rank *receiver = &machine->ranks[receives ? end->rank : end->step.peer];
    struct end **link = &receiver->unmatched[!receives];
    while (*link && ((*link)->rank != end->step.peer || (*link)->step.peer != end->rank))
        link = &(*link)->later;
    if (!*link) {
        for (link = &receiver->unmatched[receives]; *link;) link = &(*link)->later;
        *link = end;
        return;
    }
    end->other = *link;
    end->other->other = end;
    *link = end->other->later;
    if (machine->job->is_eager) move(end);
}

/* Finishes the rank's messages with numbers below `end`, and returns whether all of them are. Even
 * an eager send needs its receive, since no algorithm may count on buffering. */
static bool finish_messages(struct machine *machine, struct rank *rank, size_t end) {
    for (const struct end *at = rank->unfinished; at; at = at->next)
        if (at->number < end && !at->other && !at->has_moved) return false;
    for (struct end **link = &rank->unfinished, *at; (at = *link);) {
        if (at->number >= end) {
            link = &at->next;
            continue;
        }
        move(at);
        if (at->step.kind == WEFT_STEP_RECEIVE)
            rank->cost.rounds =
                weft_max(rank->cost.rounds, at->rounds + crosses_nodes(machine, at));
        *link = at->next;
        free(at);
    }
    return true;
}

static bool begin_message(struct machine *machine, struct rank *rank,
                          const struct weft_step *step) {
    if (rank->messages >= rank->plan.window &&
        !finish_messages(machine, rank, rank->messages - rank->plan.window + 1))
        return false;
    assert_in_range(step->peer, 0, machine->job->size - 1);
    struct end *end = zeroed(sizeof *end);
    *end = (struct end){rank->unfinished, .step = *step, .rank = rank->map->rank,
                        .number = rank->messages++, .rounds = rank->cost.rounds};
    rank->unfinished = end;
    if (crosses_nodes(machine, end)) {
        uint8_t *byte = &rank->is_peer[step->peer / 8], bit = (uint8_t)(1 << step->peer % 8);
        rank->cost.peers += !(*byte & bit);
        *byte |= bit;
        rank->bytes[step->kind == WEFT_STEP_RECEIVE] += step->bytes;
    }
    if (step->kind == WEFT_STEP_SEND && machine->job->is_eager) take_copy(end);
    match(machine, end);
    return true;
}

static bool await_post(struct machine *machine, struct rank *rank, const struct weft_step *step) {
    if (!weft_area_has_post(rank->area, step->peer, step->round)) return false;
    assert_true(weft_area_post_agrees(rank->area, step->peer, step->round));
    const struct rank *poster = &machine->ranks[rank->area->members[step->peer].peer];
    unsigned slot = weft_slot_index(rank->area, step->round);
    int reader = poster->area->occupants[slot].member;
    assert_true(reader == WEFT_EVERY_MEMBER || reader == rank->area->hierarchy.me);
    rank->cost.post_rounds = weft_max(rank->cost.post_rounds, poster->slot_rounds[slot] + 1);
    rank->cost.rounds = weft_max(rank->cost.rounds, poster->slot_network_rounds[slot]);
    return true;
}

static char *address_of(const struct rank *rank, struct weft_place place, size_t bytes) {
    if (place.is_post) {
        assert_true((uintptr_t)place.address + bytes <=
                    (place.is_inline ? WEFT_INLINE_BYTES : rank->area->slot_bytes));
        bool is_own = place.member == rank->area->hierarchy.me;
        assert_true(is_own || rank->area->own->round <= place.round);
    }
    return weft_area_address(rank->area, place);
}

static void compute(struct rank *rank, const struct weft_step *step) {
    char *to = address_of(rank, step->to, step->bytes);
    const char *from = address_of(rank, step->from, step->bytes);
    if (step->kind == WEFT_STEP_COPY) {
        memmove(to, from, step->bytes);
    } else if (step->kind == WEFT_STEP_COMBINE) {
        weft_combine(&rank->plan, to, from, address_of(rank, step->right, step->bytes),
                     step->bytes);
    } else {
        assert_true(weft_rearrange(&rank->plan, step));
    }
    rank->cost.work +=
        step->bytes * (step->kind == WEFT_STEP_COPY_STRIDED ? step->blocks.count : 1);
}

static bool take_step(struct machine *machine, struct rank *rank, const struct weft_step *step) {
    switch (step->kind) {
    case WEFT_STEP_SEND:
    case WEFT_STEP_RECEIVE:
        return begin_message(machine, rank, step);
    case WEFT_STEP_WAIT:
        return finish_messages(machine, rank, SIZE_MAX);
    case WEFT_STEP_CLAIM:
        return weft_area_laggard(rank->area, step->round) < 0;
    case WEFT_STEP_POST:
        rank->slot_rounds[weft_slot_index(rank->area, step->round)] = rank->cost.post_rounds;
        rank->slot_network_rounds[weft_slot_index(rank->area, step->round)] = rank->cost.rounds;
        weft_area_post(rank->area, step->round, step->peer);
        return true;
    case WEFT_STEP_AWAIT:
        return await_post(machine, rank, step);
    case WEFT_STEP_PASS:
        weft_area_pass(rank->area, step->round);
        return true;
    case WEFT_STEP_DECIDE:
        weft_plan_decide(&rank->plan);
        return true;
    default:
        compute(rank, step);
        return true;
    }
}

/* Runs a rank as far as it can go, which finds those that run too far ahead. */
static void advance(struct machine *machine, struct rank *rank) {
    for (; rank->next_step < rank->plan.step_count; rank->next_step++, machine->events++)
        if (!take_step(machine, rank, &rank->plan.steps[rank->next_step])) return;
    if (rank->is_done || !finish_messages(machine, rank, SIZE_MAX)) return;
    if (rank->area) weft_area_end(rank->area, WEFT_OK, false);
    rank->is_done = true;
    machine->events++;
}

static void add_cost(struct machine_cost *most, const struct rank *rank) {
    most->rounds = weft_max(most->rounds, rank->cost.rounds);
    most->peers = weft_max(most->peers, rank->cost.peers);
    most->bytes = weft_max(most->bytes, weft_max(rank->bytes[0], rank->bytes[1]));
    most->post_rounds = weft_max(most->post_rounds, rank->cost.post_rounds);
    most->work = weft_max(most->work, rank->cost.work);
}

static void finish_node(struct machine *machine, int group, struct machine_cost *cost) {
    const struct weft_rank_map *map = machine->map;
    size_t on_network = 0;
    for (int position = map->group_starts[group]; position < map->group_starts[group + 1];
         position++) {
        struct rank *rank = &machine->ranks[map->row[position]];
        if (!rank->is_done)
            fail_msg("%s on %d ranks: rank %d is stuck at step %zu", rank->plan.algorithm->name,
                     map->size, rank->map->rank, rank->next_step);
        add_cost(cost, rank);
        on_network += rank->cost.peers > 0;
        if (rank->area && rank->area->hierarchy.me == 0) {
            weft_hierarchy_clear(&rank->area->hierarchy);
            free(rank->area->own);
        }
        free(rank->map);
        free(rank->area);
        free(rank->is_peer);
        weft_plan_clear(&rank->plan);
    }
    cost->network_ranks_per_node = weft_max(cost->network_ranks_per_node, on_network);
}

const struct weft_algorithm *machine_run(const struct machine_job *job, struct machine_cost *cost) {
    struct machine machine = {
        job,
        weft_rank_map_new(NULL, job->size,
                          &(struct weft_job){.size = job->size, .node_of = job->node_of}),
        zeroed((size_t)job->size * sizeof(struct rank)), 1};
    assert_non_null(machine.map);
    for (int group = 0; job->slot_bytes && group < machine.map->group_count; group++)
        if (weft_rank_map_group_size(machine.map, group) > 1) make_areas(&machine, group);
    for (int rank = 0; rank < job->size; rank++) plan_rank(&machine, rank);
    const struct weft_algorithm *algorithm = machine.ranks[0].plan.algorithm;
    for (int rank = 0; rank < job->size; rank++)
        assert_ptr_equal(machine.ranks[rank].plan.algorithm, algorithm);
    for (size_t before = 0, sweep = job->is_eager; machine.events != before; sweep++) {
        before = machine.events;
        for (int i = 0; i < job->size; i++)
            advance(&machine, &machine.ranks[sweep % 2 ? i : job->size - 1 - i]);
    }
    *cost = (struct machine_cost){0};
    for (int group = 0; group < machine.map->group_count; group++)
        finish_node(&machine, group, cost);
    weft_rank_map_release(machine.map);
    free(machine.ranks);
    return algorithm;
}
