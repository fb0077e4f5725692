/* Allgathers.
 *
 * - allgather_shared: 1 post, n + b work
 * - allgather_circulant: log p rounds, 2 log p peers, n bytes
 */
#include "collective/algorithms/algorithms.h"

/* Completes a row in which this rank's own part is at `mine`. */
typedef void (*method)(struct weft_plan *plan, const struct weft_row *row, const char *mine);

static void allgather(struct weft_plan *plan, method complete) {
    const struct weft_arguments *arguments = plan->arguments;
    bool is_vector = arguments->call->flags & WEFT_VECTOR;
    struct weft_row row =
        weft_stage_row(plan, weft_output_buffer(plan), is_vector ? WEFT_ROW_VECTOR : WEFT_ROW_EVEN,
                       arguments->bytes, false);
    struct weft_slice own = weft_part(&row.partition, weft_own_position(plan));
    char *mine = weft_start_of(row.data, own);
    struct weft_given_block input = weft_input_buffer(plan).first;
    /* The whole room is sent, so beyond a short input it keeps what the program has there. */
    if (input.bytes < own.bytes)
        weft_plan_pack(plan, mine, weft_buffer_block(&row.buffer, plan->site.rank_map->rank),
                       false);
    weft_plan_copy_block(plan, weft_bytes_at(mine, own.bytes), input);
    complete(plan, &row, mine);
    weft_row_drain(plan, &row);
}

static void through_posts(struct weft_plan *plan, const struct weft_row *row, const char *mine) {
    weft_shared_gather(plan, WEFT_EVERY_MEMBER, &row->partition, mine, row->data);
}

static void through_leaders(struct weft_plan *plan, const struct weft_row *row, const char *mine) {
    struct weft_tiers tiers = weft_tiers_of(plan);
    struct weft_partition by_node = weft_partition_among(row->partition, &tiers.leaders);
    weft_node_gather(plan, &tiers.node, row->partition, mine, row->data);
    weft_circulant_allgather(plan, &tiers.leaders, &by_node, row->data, false);
    weft_node_broadcast(plan, &tiers.node, row->data,
                        weft_part_offset(&row->partition, row->buffer.count));
}

void weft_allgather_shared(struct weft_plan *plan) { allgather(plan, through_posts); }

void weft_allgather_circulant(struct weft_plan *plan) { allgather(plan, through_leaders); }
