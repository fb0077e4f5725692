/* All-to-alls of small blocks. Each leader has a bundle of m m blocks for each other leader; short
 * bundles go by Bruck's method, and long ones directly. For vectors, an allreduce first surveys the
 * largest block and the most blocks that a rank sends. If they are small and many, they are padded,
 * with their lengths, and go like even ones. If not, they go directly.
 *
 * - alltoall_shared: 1 post, 2 n work
 * - alltoall_leaders, short: log p rounds, 2 log p peers, 0.5 p m m b log p bytes
 * - alltoall_leaders, long: p rounds, p peers, p m m b bytes
 * - alltoall_bruck: log P rounds, 2 log P peers, 0.5 n log P bytes
 * - alltoall_survey: 2 log p + 1 rounds, 3 log p peers, 0.5 p m m b log p + 5 p m m log p bytes
 */
#include "collective/algorithms/algorithms.h"

enum {
    FEW_LEADERS = 4,
    SHORT_BUNDLE = 8192,
    LEADER_BYTES = 32 << 20, /* past this, a single core for the whole node is the slower way */
    DENSE_SHARE = 4          /* a vector is dense if some rank sends to one in this many */
};

/* The arrays are apart, and have a block for each position. */
typedef void (*method)(struct weft_plan *plan, const char *input, char *output, size_t block);

static void alltoall(struct weft_plan *plan, method swap, enum weft_row_form form, size_t block) {
    if (block == 0) return;
    bool in_place = plan->arguments->call->flags & WEFT_IN_PLACE;
    struct weft_row input = weft_stage_row(plan, weft_input_buffer(plan), form, block, in_place);
    struct weft_row output = weft_stage_row(plan, weft_output_buffer(plan), form, block, false);
    weft_row_fill(plan, &input);
    swap(plan, input.data, output.data, block);
    weft_row_drain(plan, &output);
}

static void through_posts(struct weft_plan *plan, const char *input, char *output, size_t block) {
    int64_t own = (int64_t)block * weft_own_position(plan);
    weft_shared_alltoall(plan, input, output, block);
    weft_plan_copy(plan, weft_at(output, own), weft_at(input, own), block);
}

static void among_all_ranks(struct weft_plan *plan, const char *input, char *output, size_t block) {
    const struct weft_rank_map *map = plan->site.rank_map;
    struct weft_members ranks = weft_ranks_from(plan, 0, map->size);
    if (!plan->by_rank)
        ranks = (struct weft_members){map->size, map->position, .root_rank = map->row[0],
                                      .row = map->row};
    weft_bruck_alltoall(plan, &ranks, input, output, block);
}

/* A leader's data. `rows` has a row of blocks for each rank of its node. A bundle has a line for
 * each source, with a block for each target; both are padded to the largest node. */
struct bundles {
    const struct weft_rank_map *map;
    char *rows;
    size_t block;
    int64_t row;
    int64_t line;
    int64_t bundle;
};

static void bundle_by_target(struct weft_plan *plan, const struct bundles *bundles,
                             char *outgoing) {
    const struct weft_rank_map *map = bundles->map;
    for (int node = 0; node < map->group_count; node++)
        weft_plan_copy_strided(
            plan, weft_at(outgoing, node * bundles->bundle), bundles->line,
            weft_at(bundles->rows, map->group_starts[node] * (int64_t)bundles->block), bundles->row,
            (size_t)weft_rank_map_group_size(map, node) * bundles->block,
            (size_t)weft_rank_map_group_size(map, map->group));
}

/* The lines of full nodes follow each other without padding, so one copy serves a run of them. */
static void sort_by_source(struct weft_plan *plan, const struct bundles *bundles,
                           const char *incoming) {
    const struct weft_rank_map *map = bundles->map;
    int64_t block = (int64_t)bundles->block;
    for (int node = 0, first = 0; node < map->group_count; node++) {
        if (weft_rank_map_group_size(map, node) == map->largest_group &&
            node + 1 < map->group_count)
            continue;
        int start = map->group_starts[first];
        for (int target = 0; target < weft_rank_map_group_size(map, map->group); target++)
            weft_plan_copy_strided(
                plan, weft_at(bundles->rows, target * bundles->row + start * block), block,
                weft_at(incoming, first * bundles->bundle + target * block), bundles->line,
                bundles->block, (size_t)(map->group_starts[node + 1] - start));
        first = node + 1;
    }
}

static void swap_bundles(struct weft_plan *plan, const struct weft_members *leaders,
                         const struct bundles *bundles) {
    int64_t bundle = bundles->bundle;
    size_t all = (size_t)leaders->count * (size_t)bundle;
    bool is_short = leaders->count > FEW_LEADERS && bundle <= SHORT_BUNDLE;
    char *outgoing = weft_plan_scratch(plan, all);
    char *incoming = is_short ? outgoing : weft_plan_scratch(plan, all);
    bundle_by_target(plan, bundles, outgoing);
    if (is_short) weft_bruck_alltoall(plan, leaders, outgoing, incoming, (size_t)bundle);
    for (int distance = 1; !is_short && distance < leaders->count; distance++) {
        int target = (leaders->me + distance) % leaders->count;
        int source = (leaders->me - distance + leaders->count) % leaders->count;
        weft_plan_send(plan, weft_member_rank(leaders, target), weft_at(outgoing, target * bundle),
                       (size_t)bundle);
        weft_plan_receive(plan, weft_member_rank(leaders, source),
                          weft_at(incoming, source * bundle), (size_t)bundle);
    }
    weft_plan_copy(plan, weft_at(incoming, leaders->me * bundle),
                   weft_at(outgoing, leaders->me * bundle), (size_t)bundle);
    weft_plan_wait(plan);
    sort_by_source(plan, bundles, incoming);
}

static void through_leaders(struct weft_plan *plan, const char *input, char *output, size_t block) {
    const struct weft_rank_map *map = plan->site.rank_map;
    struct weft_tiers tiers = weft_tiers_of(plan);
    int64_t line = map->largest_group * (int64_t)block;
    struct bundles bundles = {
        map, NULL, block, map->size * (int64_t)block, line, map->largest_group * line};
    struct weft_partition rows = weft_even_blocks((size_t)bundles.row);
    if (tiers.leaders.me >= 0)
        bundles.rows = weft_plan_scratch(plan, weft_part_offset(&rows, tiers.node.count));
    char *array = weft_at(bundles.rows, -tiers.node.first * bundles.row);
    weft_node_gather(plan, &tiers.node, rows, input, array);
    if (tiers.leaders.me >= 0) swap_bundles(plan, &tiers.leaders, &bundles);
    weft_node_scatter(plan, &tiers.node, rows, array, output);
}

bool weft_alltoall_suits_leaders(const struct weft_plan *plan, size_t block) {
    const struct weft_rank_map *map = plan->site.rank_map;
    size_t most = (size_t)map->largest_group;
    return map->group_count > 1 && most > 1 && block <= WEFT_SMALL_ALLTOALL + WEFT_LENGTH_BYTES &&
           most * most * block <= LEADER_BYTES / (size_t)map->group_count;
}

void weft_alltoall_shared(struct weft_plan *plan) {
    alltoall(plan, through_posts, WEFT_ROW_EVEN, plan->arguments->bytes);
}

void weft_alltoall_leaders(struct weft_plan *plan) {
    alltoall(plan, through_leaders, WEFT_ROW_EVEN, plan->arguments->bytes);
}

void weft_alltoall_bruck(struct weft_plan *plan) {
    alltoall(plan, among_all_ranks, WEFT_ROW_EVEN, plan->arguments->bytes);
}

static void swap_as_surveyed(struct weft_plan *plan) {
    const struct weft_rank_map *map = plan->site.rank_map;
    if (plan->survey[0] > WEFT_SMALL_ALLTOALL || plan->survey[1] == 0 ||
        plan->survey[1] < (uint64_t)map->size / DENSE_SHARE) {
        weft_blocks_direct(plan);
        return;
    }
    size_t block = plan->survey[0] + WEFT_LENGTH_BYTES;
    method swap = weft_alltoall_suits_leaders(plan, block) ? through_leaders : among_all_ranks;
    if (map->group_count == 1 && plan->site.hierarchy) swap = through_posts;
    alltoall(plan, swap, WEFT_ROW_PADDED, block);
}

void weft_alltoall_survey(struct weft_plan *plan) {
    struct weft_given_buffer input = weft_input_buffer(plan);
    plan->survey[0] = weft_largest_block(&input);
    for (int rank = 0; rank < input.count; rank++)
        plan->survey[1] += weft_buffer_block(&input, rank).bytes > 0;
    char *values = (char *)plan->survey;
    weft_tiered_allreduce(plan, (struct weft_operands){values, values, sizeof plan->survey});
    plan->decide = swap_as_surveyed;
}
