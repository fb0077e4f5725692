/* Reducing along a chain of the node's members, each of which adds its input to the pieces that
 * pass. With many more pieces than members, all work at once.
 *
 * Reduce: m - 1 rounds, n work. Scan: the same, and n more to keep the result.
 * Flat scan, for little data: each reads all earlier members' inputs; one round, m n work. */
#include "collective/node/node.h"

enum keeps { KEEPS_NOTHING, KEEPS_SUM, KEEPS_EARLIER_SUM };

/* A member's place in a chain. */
struct link {
    int before; /* -1 at the ends */
    int after;
    enum keeps keeps;
};

static void add_to_piece(struct weft_plan *plan, struct link link, struct weft_operands piece) {
    uint32_t round = plan->round++;
    struct weft_place sum = weft_private(piece.input), output = weft_private(piece.output);
    if (link.before < 0) {
        weft_plan_publish(plan, round, sum, piece.bytes, link.after);
        if (link.keeps == KEEPS_SUM) weft_plan_move(plan, output, sum, piece.bytes);
        return;
    }
    struct weft_place earlier = weft_plan_await(plan, link.before, round, piece.bytes);
    if (link.keeps == KEEPS_SUM) {
        weft_plan_merge(plan, output, earlier, sum, piece.bytes);
        if (link.after >= 0) weft_plan_publish(plan, round, output, piece.bytes, link.after);
    } else if (link.after >= 0) {
        weft_plan_merge(plan, weft_plan_claim(plan, round, piece.bytes), earlier, sum, piece.bytes);
        weft_plan_post(plan, round, link.after);
    }
    if (link.keeps == KEEPS_EARLIER_SUM) weft_plan_move(plan, output, earlier, piece.bytes);
}

static void run_chain(struct weft_plan *plan, struct link link, struct weft_operands operands) {
    size_t most = weft_pipeline_piece(plan, operands.bytes, plan->site.hierarchy->count);
    for (size_t done = 0; done < operands.bytes; done += most) {
        add_to_piece(plan, link, weft_operands_from(operands, done, most));
        weft_plan_pass(plan, plan->round);
    }
}

void weft_shared_chain_reduce(struct weft_plan *plan, int root, struct weft_operands operands) {
    const struct weft_hierarchy *hierarchy = plan->site.hierarchy;
    int me = hierarchy->me, before = weft_ring_member(hierarchy, me, -1);
    struct link link = {before == root ? -1 : before,
                        me == root ? -1 : weft_ring_member(hierarchy, me, 1),
                        me == root ? KEEPS_SUM : KEEPS_NOTHING};
    run_chain(plan, link, operands);
}

/* The member whose rank is `distance` after this one's, or -1 if that is not on the node. */
static int member_by_rank(const struct weft_plan *plan, int distance) {
    const struct weft_rank_map *map = plan->site.rank_map;
    int first = map->group_starts[map->group], index = map->rank + distance - first;
    if (index < 0 || index >= plan->site.hierarchy->count) return -1;
    return map->positions[first + index] - first;
}

void weft_shared_chain_scan(struct weft_plan *plan, struct weft_operands operands, bool exclusive) {
    struct link link = {member_by_rank(plan, -1), member_by_rank(plan, 1),
                        exclusive ? KEEPS_EARLIER_SUM : KEEPS_SUM};
    run_chain(plan, link, operands);
}

static void scan_piece(struct weft_plan *plan, struct weft_operands piece, bool exclusive) {
    uint32_t round = plan->round++;
    struct weft_place sum = weft_private(piece.input), output = weft_private(piece.output);
    if (member_by_rank(plan, 1) >= 0)
        weft_plan_publish(plan, round, sum, piece.bytes, WEFT_EVERY_MEMBER);
    for (int distance = -1, member; (member = member_by_rank(plan, distance)) >= 0; distance--) {
        struct weft_place earlier = weft_plan_await(plan, member, round, piece.bytes);
        bool is_first = exclusive && distance == -1;
        sum = is_first ? earlier : weft_plan_merge(plan, output, earlier, sum, piece.bytes);
    }
    if (!exclusive || sum.is_post) weft_plan_move(plan, output, sum, piece.bytes);
}

void weft_shared_flat_scan(struct weft_plan *plan, struct weft_operands operands, bool exclusive) {
    size_t most = weft_plan_piece(plan);
    for (size_t done = 0; done < operands.bytes; done += most) {
        scan_piece(plan, weft_operands_from(operands, done, most), exclusive);
        weft_plan_pass(plan, plan->round);
    }
}
