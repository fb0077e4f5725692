/* Up and down the node's hierarchy, piece by piece. No post has more readers, and no member reads
 * more posts of a piece, than WEFT_CLUSTER for each level.
 *
 * Broadcast: a round for each level, 2 n work.
 * Reduce:    a round for each level, n work for each post read.
 * Allreduce: the top members all combine each other's posts, which saves the last round up. */
#include "collective/node/node.h"

/* Combines `sum` with the posts of this member's children into `to`. Returns where the result is.
 */
static struct weft_place add_children(struct weft_plan *plan, struct weft_place to,
                                      struct weft_place sum, size_t bytes, uint32_t round) {
    const struct weft_hierarchy *hierarchy = plan->site.hierarchy;
    for (int child = hierarchy->relatives[hierarchy->me].first_child; child >= 0;
         child = hierarchy->relatives[child].next_sibling)
        sum = weft_plan_merge(plan, to, sum, weft_plan_await(plan, child, round, bytes), bytes);
    return sum;
}

/* Posts the result of this member's subtree. `top_reader` reads it if this is a top member. */
static struct weft_place post_subtree(struct weft_plan *plan, struct weft_operands piece,
                                      uint32_t round, int top_reader) {
    const struct weft_relatives *own = &plan->site.hierarchy->relatives[plan->site.hierarchy->me];
    struct weft_place post = weft_plan_claim(plan, round, piece.bytes);
    if (own->first_child < 0) weft_plan_move(plan, post, weft_private(piece.input), piece.bytes);
    add_children(plan, post, weft_private(piece.input), piece.bytes, round);
    weft_plan_post(plan, round, own->parent >= 0 ? own->parent : top_reader);
    return post;
}

/* Gets a piece from `source`, and passes it on if this member has children. */
static void hand_down(struct weft_plan *plan, struct weft_place source, char *data, size_t bytes,
                      uint32_t round) {
    const struct weft_hierarchy *hierarchy = plan->site.hierarchy;
    if (hierarchy->relatives[hierarchy->me].first_child >= 0)
        weft_plan_publish(plan, round, source, bytes, WEFT_EVERY_MEMBER);
    weft_plan_move(plan, weft_private(data), source, bytes);
}

void weft_shared_broadcast(struct weft_plan *plan, int root, char *data, size_t bytes) {
    const struct weft_hierarchy *hierarchy = plan->site.hierarchy;
    int parent = hierarchy->relatives[hierarchy->me].parent;
    int source = parent < 0 || parent == hierarchy->relatives[root].parent ? root : parent;
    size_t most = bytes <= WEFT_INLINE_BYTES ? bytes : weft_pipeline_piece(plan, bytes, 2);
    size_t done = 0;
    do {
        size_t piece = weft_min(bytes - done, most);
        char *place = weft_at(data, (int64_t)done);
        uint32_t round = plan->round++;
        if (hierarchy->me == root) {
            weft_plan_publish(plan, round, weft_private(place), piece, WEFT_EVERY_MEMBER);
        } else {
            hand_down(plan, weft_plan_await(plan, source, round, piece), place, piece, round);
        }
        weft_plan_pass(plan, plan->round);
        done += piece;
    } while (done < bytes);
}

/* Combines the top members' posts in their order into the output. This member's own is at `own`. */
static void add_tops(struct weft_plan *plan, struct weft_operands piece, uint32_t round,
                     struct weft_place own, bool own_comes_first) {
    const struct weft_hierarchy *hierarchy = plan->site.hierarchy;
    struct weft_place sum = own, output = weft_private(piece.output);
    bool has_sum = own_comes_first;
    for (int top = hierarchy->first_top; top >= 0; top = hierarchy->relatives[top].next_sibling) {
        if (top == hierarchy->me && own_comes_first) continue;
        struct weft_place next =
            top == hierarchy->me ? own : weft_plan_await(plan, top, round, piece.bytes);
        sum = has_sum ? weft_plan_merge(plan, output, sum, next, piece.bytes) : next;
        has_sum = true;
    }
}

static void reduce_piece(struct weft_plan *plan, int root, struct weft_operands piece) {
    const struct weft_hierarchy *hierarchy = plan->site.hierarchy;
    uint32_t round = plan->round++;
    bool is_top_root = hierarchy->me == root && hierarchy->relatives[root].parent < 0;
    struct weft_place own = is_top_root
                                ? add_children(plan, weft_private(piece.output),
                                               weft_private(piece.input), piece.bytes, round)
                                : post_subtree(plan, piece, round, root);
    if (hierarchy->me == root) add_tops(plan, piece, round, own, is_top_root);
}

static void allreduce_piece(struct weft_plan *plan, struct weft_operands piece) {
    const struct weft_hierarchy *hierarchy = plan->site.hierarchy;
    const struct weft_relatives *own = &hierarchy->relatives[hierarchy->me];
    uint32_t up = plan->round++, down = hierarchy->count > WEFT_CLUSTER ? plan->round++ : up;
    struct weft_place post = post_subtree(plan, piece, up, WEFT_EVERY_MEMBER);
    if (own->parent >= 0) {
        hand_down(plan, weft_plan_await(plan, own->parent, down, piece.bytes), piece.output,
                  piece.bytes, down);
        return;
    }
    /* Readers may take the post's lines out of this cache, but not the input's. */
    bool input_serves = own->first_child < 0 && piece.input != piece.output;
    add_tops(plan, piece, up, input_serves ? weft_private(piece.input) : post, false);
    if (own->first_child >= 0)
        weft_plan_publish(plan, down, weft_private(piece.output), piece.bytes, WEFT_EVERY_MEMBER);
}

static void reduce_in_pieces(struct weft_plan *plan, int reader, struct weft_operands operands) {
    size_t most = weft_plan_piece(plan), done = 0;
    do {
        struct weft_operands piece = weft_operands_from(operands, done, most);
        if (reader == WEFT_EVERY_MEMBER) {
            allreduce_piece(plan, piece);
        } else {
            reduce_piece(plan, reader, piece);
        }
        weft_plan_pass(plan, plan->round);
        done += piece.bytes;
    } while (done < operands.bytes);
}

void weft_shared_reduce(struct weft_plan *plan, int root, struct weft_operands operands) {
    reduce_in_pieces(plan, root, operands);
}

void weft_shared_allreduce(struct weft_plan *plan, struct weft_operands operands) {
    reduce_in_pieces(plan, WEFT_EVERY_MEMBER, operands);
}
