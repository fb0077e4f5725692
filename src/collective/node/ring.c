/* Reducing around the node's ring. The sum of each part starts after its owner and goes from post
 * to post, so each member reads only its neighbour's, which mostly shares its cache.
 *
 * Reduce-scatter: m - 1 rounds, n work. To hand the parts round takes one more round and n work. */
#include "collective/node/node.h"

enum { NOBODY = -2 };

struct ring {
    struct weft_plan *plan;
    const struct weft_partition *partition;
    const char *input;
    char *output; /* the whole array if there is a reader, and otherwise this member's part */
    int reader;
    size_t piece;
    /* Of the pieces of each part that go round together. */
    size_t skipped;
    unsigned burst;
};

static struct weft_slice piece_of(const struct ring *ring, int owner, unsigned index) {
    return weft_slice_within(weft_part(ring->partition, owner), ring->skipped + index * ring->piece,
                             ring->piece);
}

/* Adds this member's input to a piece that has made `hops` hops, and posts it. */
static void add_own(const struct ring *ring, int hops, unsigned index, uint32_t round) {
    struct weft_plan *plan = ring->plan;
    const struct weft_hierarchy *hierarchy = plan->site.hierarchy;
    int me = hierarchy->me, next = weft_ring_member(hierarchy, me, 1);
    struct weft_slice piece = piece_of(ring, weft_ring_member(hierarchy, me, -1 - hops), index);
    struct weft_place input = weft_private(weft_start_of(ring->input, piece));
    if (piece.bytes == 0) return;
    if (hops == 0) {
        weft_plan_publish(plan, round, input, piece.bytes, next);
        return;
    }
    struct weft_place sum = weft_plan_await(plan, weft_ring_member(hierarchy, me, -1),
                                            round - ring->burst, piece.bytes);
    bool is_last = hops == hierarchy->count - 1;
    size_t offset = ring->reader == NOBODY ? ring->skipped + index * ring->piece : piece.offset;
    struct weft_place output = weft_private(weft_at(ring->output, (int64_t)offset));
    if (is_last && (ring->reader < 0 || ring->reader == me)) {
        weft_plan_merge(plan, output, input, sum, piece.bytes);
        if (ring->reader == WEFT_EVERY_MEMBER)
            weft_plan_publish(plan, round, output, piece.bytes, WEFT_EVERY_MEMBER);
        return;
    }
    weft_plan_merge(plan, weft_plan_claim(plan, round, piece.bytes), input, sum, piece.bytes);
    weft_plan_post(plan, round, is_last ? ring->reader : next);
}

/* Copies the others' finished pieces, the nearest first. */
static void collect(const struct ring *ring, uint32_t first_round) {
    const struct weft_hierarchy *hierarchy = ring->plan->site.hierarchy;
    for (int distance = 1; distance < hierarchy->count; distance++) {
        int owner = weft_ring_member(hierarchy, hierarchy->me, -distance);
        for (unsigned index = 0; index < ring->burst; index++) {
            struct weft_slice piece = piece_of(ring, owner, index);
            if (piece.bytes == 0) break;
            weft_plan_move(ring->plan, weft_private(weft_start_of(ring->output, piece)),
                           weft_plan_await(ring->plan, owner, first_round + index, piece.bytes),
                           piece.bytes);
        }
    }
}

static void go_round(struct ring *ring) {
    struct weft_plan *plan = ring->plan;
    const struct weft_hierarchy *hierarchy = plan->site.hierarchy;
    size_t largest = weft_largest_part(ring->partition, hierarchy->count);
    ring->piece = weft_plan_piece(plan);
    for (; ring->skipped < largest; ring->skipped += ring->burst * ring->piece) {
        ring->burst =
            (unsigned)weft_min((largest - ring->skipped - 1) / ring->piece + 1, WEFT_BURST);
        for (int hops = 0; hops < hierarchy->count; hops++) {
            for (unsigned index = 0; index < ring->burst; index++)
                add_own(ring, hops, index, plan->round++);
            weft_plan_pass(plan, plan->round - ring->burst);
        }
        if (ring->reader == WEFT_EVERY_MEMBER || ring->reader == hierarchy->me)
            collect(ring, plan->round - ring->burst);
        weft_plan_pass(plan, plan->round);
    }
}

void weft_shared_reduce_scatter(struct weft_plan *plan, const struct weft_partition *partition,
                                const char *input, char *result) {
    go_round(&(struct ring){plan, partition, input, result, .reader = NOBODY});
}

void weft_shared_ring_reduce(struct weft_plan *plan, int reader, struct weft_operands operands) {
    struct weft_partition shares =
        weft_shares_of(operands.bytes, plan->arguments->unit, plan->site.hierarchy->count);
    go_round(&(struct ring){plan, &shares, operands.input, operands.output, .reader = reader});
}
