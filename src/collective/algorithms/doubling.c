/* Allgather and allreduce: up each group's tree, by recursive doubling between the leaders, and
 * down again. A large allreduce instead gives every rank a share of the work. */
#include "collective/plan.h"
#include "data/kernels.h"

enum { LARGE_ALLREDUCE = 32 * 1024 };

/* The data of an allgather, in the order of the row, or of an allreduce. */
struct flow {
    struct weft_collective *collective;
    bool gathers;
    char *data;
    size_t bytes;  /* of one member */
    char *scratch; /* of an allreduce: room for WEFT_FAN_OUT members */
};

static size_t bytes_of(const struct flow *flow, struct weft_positions members) {
    return flow->gathers ? flow->bytes * (size_t)members.count : flow->bytes;
}

static char *place_of(const struct flow *flow, struct weft_positions members) {
    return weft_at(flow->data, flow->gathers ? (int64_t)flow->bytes * members.first : 0);
}

static char *slot(const struct flow *flow, int index) {
    return weft_at(flow->scratch, (int64_t)flow->bytes * index);
}

static void send_part(const struct flow *flow, int position, struct weft_positions members) {
    weft_plan_send(flow->collective, position, place_of(flow, members), bytes_of(flow, members));
}

/* From the first of `members`. */
static void receive_part(const struct flow *flow, struct weft_positions members, int index) {
    weft_plan_receive(flow->collective, members.first,
                      flow->gathers ? place_of(flow, members) : slot(flow, index),
                      bytes_of(flow, members), members);
}

/* The operands are always in the order of the row, so that both sides of an exchange get the same
 * bits even from NaNs and signed zeros. */
static void merge_part(const struct flow *flow, int index, bool comes_first) {
    struct weft_collective *collective = flow->collective;
    if (flow->gathers) {
        weft_plan_step(collective, WEFT_STEP_WAIT);
    } else if (comes_first) {
        weft_plan_compute(collective, WEFT_STEP_REDUCE, slot(flow, index), flow->data, flow->bytes);
        weft_plan_compute(collective, WEFT_STEP_COPY, flow->data, slot(flow, index), flow->bytes);
    } else {
        weft_plan_compute(collective, WEFT_STEP_REDUCE, flow->data, slot(flow, index), flow->bytes);
    }
}

static struct weft_positions members_of(const struct weft_rank_map *rank_map,
                                        struct weft_participants participants, int first,
                                        int count) {
    int start = rank_map->group_starts[weft_candidate_of(participants, first)];
    return (struct weft_positions){
        start, rank_map->group_starts[weft_candidate_of(participants, first + count)] - start};
}

static void double_between_leaders(const struct flow *flow) {
    const struct weft_rank_map *rank_map = flow->collective->team->rank_map;
    struct weft_participants participants = weft_participants_among(rank_map->group_count);
    struct weft_positions own = weft_rank_map_group(rank_map, rank_map->group),
                          all = {0, rank_map->size};
    bool paired = rank_map->group < 2 * participants.pairs;
    if (paired && rank_map->group % 2 == 1) {
        int participant = rank_map->group_starts[rank_map->group - 1];
        send_part(flow, participant, own);
        weft_plan_step(flow->collective, WEFT_STEP_WAIT);
        weft_plan_receive(flow->collective, participant, flow->data, bytes_of(flow, all),
                          weft_positions_outside(rank_map, own));
        return;
    }
    if (paired) {
        receive_part(flow, weft_rank_map_group(rank_map, rank_map->group + 1), 0);
        merge_part(flow, 0, false);
    }
    int me = weft_participant_of(participants, rank_map->group);
    for (int distance = 1; distance < participants.count; distance *= 2) {
        int peer = me ^ distance;
        int position = rank_map->group_starts[weft_candidate_of(participants, peer)];
        struct weft_positions theirs =
            members_of(rank_map, participants, peer & -distance, distance);
        send_part(flow, position, members_of(rank_map, participants, me & -distance, distance));
        weft_plan_receive(flow->collective, position,
                          flow->gathers ? place_of(flow, theirs) : slot(flow, 0),
                          bytes_of(flow, theirs), theirs);
        merge_part(flow, 0, peer < me);
    }
    if (paired) send_part(flow, rank_map->group_starts[rank_map->group + 1], all);
}

static void plan_flow(const struct flow *flow) {
    struct weft_collective *collective = flow->collective;
    const struct weft_rank_map *rank_map = collective->team->rank_map;
    struct weft_tree tree;
    weft_tree_of_group(&tree, rank_map);
    for (int i = 0; i < tree.child_count; i++) receive_part(flow, tree.children[i], i);
    for (int i = 0; i < tree.child_count; i++) merge_part(flow, i, false);
    if (tree.parent >= 0) {
        send_part(flow, tree.parent, tree.subtree);
        weft_plan_step(collective, WEFT_STEP_WAIT);
    } else if (rank_map->one_node || !collective->call.within_node) {
        double_between_leaders(flow);
    }
    weft_plan_spread(collective, &tree, flow->data,
                     bytes_of(flow, (struct weft_positions){0, rank_map->size}));
}

void weft_plan_allgather(struct weft_collective *collective, const void *mine, void *all) {
    const struct weft_rank_map *rank_map = collective->team->rank_map;
    size_t bytes = collective->call.count;
    struct flow flow = {.collective = collective, .gathers = true, .data = all, .bytes = bytes};
    if (!rank_map->in_rank_order)
        flow.data = weft_schedule_scratch(collective, bytes * (size_t)rank_map->size);
    char *own_place = place_of(&flow, (struct weft_positions){rank_map->position, 1});
    if (own_place != mine) weft_plan_compute(collective, WEFT_STEP_COPY, own_place, mine, bytes);
    plan_flow(&flow);
    if (!rank_map->in_rank_order)
        weft_plan_compute(collective, WEFT_STEP_SORT, all, flow.data, bytes);
}

/* Bytes of an allreduce's array. */
struct share {
    size_t offset;
    size_t bytes;
};

static struct share half_of(struct share whole, size_t extent, bool upper) {
    size_t lower = whole.bytes / extent / 2 * extent;
    return upper ? (struct share){whole.offset + lower, whole.bytes - lower}
                 : (struct share){whole.offset, lower};
}

/* Rabenseifner's method: the participants halve the array between them, round by round, reducing as
 * they go, and then swap the finished shares back. Neighbours in the row go first, so the largest
 * halves stay inside a node. `input` is this rank's data, wherever it is before the first round. */
static void halve_and_double(struct weft_collective *collective,
                             struct weft_participants participants, const char *input, char *result,
                             char *scratch) {
    size_t extent = weft_types[collective->call.type].extent;
    int me = weft_participant_of(participants, collective->team->rank_map->position), rounds = 0;
    struct share kept[32] = {{0, collective->call.count * extent}};
    for (; 1 << rounds < participants.count; rounds++, input = result) {
        int peer = weft_candidate_of(participants, me ^ (1 << rounds));
        bool upper = me & (1 << rounds);
        struct share given = half_of(kept[rounds], extent, !upper);
        struct share own = kept[rounds + 1] = half_of(kept[rounds], extent, upper);
        char *place = result + own.offset;
        weft_plan_send(collective, peer, input + given.offset, given.bytes);
        weft_plan_receive(collective, peer, input == result ? scratch : place, own.bytes,
                          (struct weft_positions){peer, 1});
        weft_plan_compute(collective, WEFT_STEP_REDUCE, place,
                          input == result ? scratch : input + own.offset, own.bytes);
    }
    while (rounds-- > 0) {
        int peer = weft_candidate_of(participants, me ^ (1 << rounds));
        struct share own = kept[rounds + 1];
        struct share other = half_of(kept[rounds], extent, !(me & (1 << rounds)));
        weft_plan_send(collective, peer, result + own.offset, own.bytes);
        weft_plan_receive(collective, peer, result + other.offset, other.bytes,
                          (struct weft_positions){peer, 1});
        weft_plan_step(collective, WEFT_STEP_WAIT);
    }
}

static void plan_large(struct weft_collective *collective, const void *source, void *result,
                       size_t bytes) {
    /* The small method without data shows first that all ranks have chosen this one. */
    plan_flow(&(struct flow){.collective = collective});
    weft_plan_step(collective, WEFT_STEP_CHECK);
    struct weft_participants participants =
        weft_participants_among(collective->team->rank_map->size);
    int position = collective->team->rank_map->position, mate = position ^ 1;
    bool paired = position < 2 * participants.pairs;
    if (paired && position % 2 == 1) {
        weft_plan_send(collective, mate, source, bytes);
        weft_plan_step(collective, WEFT_STEP_WAIT);
        weft_plan_receive(collective, mate, result, bytes, (struct weft_positions){mate, 1});
        return;
    }
    bool in_place = source == result;
    char *scratch = weft_schedule_scratch(
        collective, paired && in_place ? bytes : bytes / 2 + WEFT_WIDEST_ELEMENT);
    if (paired) {
        weft_plan_receive(collective, mate, in_place ? scratch : result, bytes,
                          (struct weft_positions){mate, 1});
        weft_plan_compute(collective, WEFT_STEP_REDUCE, result, in_place ? scratch : source, bytes);
    }
    halve_and_double(collective, participants, paired ? result : source, result, scratch);
    if (paired) weft_plan_send(collective, mate, result, bytes);
}

void weft_plan_allreduce(struct weft_collective *collective, const void *source, void *result) {
    size_t bytes = collective->call.count * weft_types[collective->call.type].extent;
    bool alone = collective->team->rank_map->size == 1;
    if (bytes >= LARGE_ALLREDUCE && !alone) {
        plan_large(collective, source, result, bytes);
        return;
    }
    if (source != result) weft_plan_compute(collective, WEFT_STEP_COPY, result, source, bytes);
    if (alone) return;
    char *scratch = weft_schedule_scratch(collective, WEFT_FAN_OUT * bytes);
    plan_flow(&(struct flow){collective, false, result, bytes, scratch});
}
