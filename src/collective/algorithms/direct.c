/* Each block that is not empty goes in one message, straight between the program's buffers. An
 * exchange has d sources and d targets.
 *
 * - gather_direct: 1 round, P peers, n bytes
 * - scatter_direct: 1 round, P peers, n bytes
 * - alltoall_direct: P rounds, P peers, n bytes
 * - exchange_direct: 1 round, 2 d peers, d b bytes
 */
#include "collective/algorithms/algorithms.h"

static void move_block(struct weft_plan *plan, enum weft_step_kind kind, int rank,
                       struct weft_given_block block) {
    if (block.bytes > 0 && rank != WEFT_NO_RANK) weft_plan_message(plan, kind, rank, block);
}

/* One of this rank's buffers, and the ranks at the other end of its blocks. */
struct traffic {
    struct weft_given_buffer buffer;
    bool several;
    int first; /* the rank for the first block, or for the only one */
    int count; /* of ranks */
};

static struct traffic traffic_of(const struct weft_plan *plan, struct weft_given_buffer buffer,
                                 bool several) {
    const weft_collective *call = plan->arguments->call;
    int second = call->second_group, size = plan->site.rank_map->size;
    if (buffer.count == 0) return (struct traffic){0};
    if (!several && weft_has_root(call->kind))
        return (struct traffic){buffer, false, call->root, 1};
    if (plan->site.rank_map->rank < second)
        return (struct traffic){buffer, several, second, size - second};
    return (struct traffic){buffer, several, 0, second ? second : size};
}

static struct weft_given_block block_for(const struct traffic *traffic, int rank) {
    int index = rank - traffic->first;
    if (index < 0 || index >= traffic->count) return (struct weft_given_block){0};
    return weft_buffer_block(&traffic->buffer, traffic->several ? index : 0);
}

/* In step s, ranks whose sum is s swap blocks. That needs room for only one. */
static void swap_in_place(struct weft_plan *plan) {
    const struct weft_rank_map *map = plan->site.rank_map;
    struct weft_given_buffer buffer = weft_output_buffer(plan);
    char *copy = weft_plan_scratch(plan, weft_largest_block(&buffer));
    for (int step = 0; step < map->size; step++) {
        int peer = (step - map->rank + map->size) % map->size;
        struct weft_given_block block = weft_buffer_block(&buffer, peer);
        if (peer == map->rank || block.bytes == 0) continue;
        weft_plan_pack(plan, copy, block, false);
        weft_plan_message(plan, WEFT_STEP_RECEIVE, peer, block);
        weft_plan_send(plan, peer, copy, block.bytes);
        weft_plan_wait(plan);
    }
}

/* In step s a rank sends s ahead and receives from s behind. So no rank is everybody's first, and
 * the earliest unfinished message is within the windows of both its ends. */
void weft_blocks_direct(struct weft_plan *plan) {
    const struct weft_arguments *arguments = plan->arguments;
    const weft_collective *call = arguments->call;
    int me = plan->site.rank_map->rank, size = plan->site.rank_map->size;
    if (call->kind == WEFT_ALLTOALL && call->flags & WEFT_IN_PLACE) {
        swap_in_place(plan);
        return;
    }
    struct traffic out = traffic_of(plan, weft_input_buffer(plan), arguments->input.several);
    struct traffic in = traffic_of(plan, weft_output_buffer(plan), arguments->output.several);
    if (weft_has_root(call->kind) && me != call->root) {
        move_block(plan, WEFT_STEP_SEND, call->root, block_for(&out, call->root));
        move_block(plan, WEFT_STEP_RECEIVE, call->root, block_for(&in, call->root));
        return;
    }
    plan->overlaps_messages = size > 2;
    for (int step = 1; step < size; step++) {
        int source = (me - step + size) % size, target = (me + step) % size;
        move_block(plan, WEFT_STEP_RECEIVE, source, block_for(&in, source));
        move_block(plan, WEFT_STEP_SEND, target, block_for(&out, target));
    }
    if (!call->second_group) weft_plan_copy_block(plan, block_for(&in, me), block_for(&out, me));
}

/* Neighbours have no common order, so all messages are under way at once. */
void weft_exchange_direct(struct weft_plan *plan) {
    const weft_collective *call = plan->arguments->call;
    struct weft_given_buffer input = weft_input_buffer(plan), output = weft_output_buffer(plan);
    plan->window = (unsigned)weft_max(WEFT_WINDOW, call->source_count + call->target_count);
    for (int i = 0; i < output.count; i++)
        move_block(plan, WEFT_STEP_RECEIVE, call->sources[i], weft_buffer_block(&output, i));
    for (int i = 0; i < input.count; i++)
        move_block(plan, WEFT_STEP_SEND, call->targets[i], weft_buffer_block(&input, i));
}
