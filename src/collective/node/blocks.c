/* Moving blocks inside a node: each is posted once and copied out by those who want it. All take
 * one round, and copy each byte once on either side. */
#include "collective/node/node.h"

static void post_pieces(struct weft_plan *plan, int reader, const char *data,
                        struct weft_slice burst, size_t most) {
    for (uint32_t round = plan->round; burst.bytes > 0; round++) {
        weft_plan_publish(plan, round, weft_private(weft_start_of(data, burst)),
                          weft_min(burst.bytes, most), reader);
        burst = weft_slice_within(burst, most, SIZE_MAX);
    }
}

static void read_pieces(struct weft_plan *plan, int member, char *data, struct weft_slice burst,
                        size_t most) {
    for (uint32_t round = plan->round; burst.bytes > 0; round++) {
        size_t bytes = weft_min(burst.bytes, most);
        weft_plan_move(plan, weft_private(weft_start_of(data, burst)),
                       weft_plan_await(plan, member, round, bytes), bytes);
        burst = weft_slice_within(burst, most, SIZE_MAX);
    }
}

static void end_burst(struct weft_plan *plan, size_t bytes, size_t most) {
    plan->round += (uint32_t)weft_min((bytes + most - 1) / most, WEFT_BURST);
    weft_plan_pass(plan, plan->round);
}

void weft_shared_gather(struct weft_plan *plan, int reader, const struct weft_partition *partition,
                        const char *mine, char *array) {
    const struct weft_hierarchy *hierarchy = plan->site.hierarchy;
    int me = hierarchy->me;
    size_t largest = weft_largest_part(partition, hierarchy->count);
    size_t most = plan->site.slot_bytes, burst = WEFT_BURST * most;
    struct weft_slice own = {0, weft_part(partition, me).bytes};
    bool reads = reader == WEFT_EVERY_MEMBER || reader == me;
    for (size_t done = 0; done < largest; done += burst) {
        if (reader != me)
            post_pieces(plan, reader, mine, weft_slice_within(own, done, burst), most);
        for (int distance = 1; reads && distance < hierarchy->count; distance++) {
            int member = weft_ring_member(hierarchy, me, -distance);
            read_pieces(plan, member, array,
                        weft_slice_within(weft_part(partition, member), done, burst), most);
        }
        end_burst(plan, largest - done, most);
    }
}

/* The root posts the whole array, so that small parts share a post. */
void weft_shared_scatter(struct weft_plan *plan, int root, const struct weft_partition *partition,
                         const char *array, char *mine) {
    const struct weft_hierarchy *hierarchy = plan->site.hierarchy;
    struct weft_slice all = weft_parts(partition, 0, hierarchy->count);
    struct weft_slice own = weft_part(partition, hierarchy->me);
    size_t most = plan->site.slot_bytes;
    for (size_t done = 0; done < all.bytes; done += most) {
        struct weft_slice piece = weft_slice_within(all, done, most);
        size_t first = weft_max(piece.offset, own.offset);
        size_t end = weft_min(piece.offset + piece.bytes, own.offset + own.bytes);
        uint32_t round = plan->round++;
        bool is_all_mine = first == piece.offset && end == piece.offset + piece.bytes;
        if (hierarchy->me == root && !is_all_mine) {
            weft_plan_publish(plan, round, weft_private(weft_start_of(array, piece)), piece.bytes,
                              WEFT_EVERY_MEMBER);
        } else if (hierarchy->me != root && first < end) {
            struct weft_place post = weft_plan_await(plan, root, round, piece.bytes);
            weft_plan_move(plan, weft_private(weft_at(mine, (int64_t)(first - own.offset))),
                           weft_place_at(post, first - piece.offset), end - first);
        }
        weft_plan_pass(plan, plan->round);
    }
}

/* A post has the blocks for the members from `first` to before `end` places ahead. */
static void swap_small_blocks(struct weft_plan *plan, const char *input, char *output, size_t block,
                              int first, int end) {
    int me = plan->site.hierarchy->me, count = plan->site.hierarchy->count;
    uint32_t round = plan->round++;
    size_t bytes = (size_t)(end - first) * block, start = (size_t)((me + first) % count) * block;
    size_t before_end = weft_min(bytes, (size_t)count * block - start);
    struct weft_place post = weft_plan_claim(plan, round, bytes);
    weft_plan_move(plan, post, weft_private(weft_at(input, (int64_t)start)), before_end);
    weft_plan_move(plan, weft_place_at(post, before_end), weft_private(input), bytes - before_end);
    weft_plan_post(plan, round, WEFT_EVERY_MEMBER);
    for (int distance = first; distance < end; distance++) {
        int member = (me - distance + count) % count;
        post = weft_plan_await(plan, member, round, bytes);
        weft_plan_move(plan, weft_private(weft_at(output, (int64_t)((size_t)member * block))),
                       weft_place_at(post, (size_t)(distance - first) * block), block);
    }
    weft_plan_pass(plan, plan->round);
}

static void swap_large_block(struct weft_plan *plan, const char *input, char *output, size_t block,
                             int distance) {
    int me = plan->site.hierarchy->me, count = plan->site.hierarchy->count;
    int target = (me + distance) % count, source = (me - distance + count) % count;
    struct weft_slice given = {(size_t)target * block, block},
                      taken = {(size_t)source * block, block};
    size_t most = plan->site.slot_bytes, burst = WEFT_BURST * most;
    for (size_t done = 0; done < block; done += burst) {
        post_pieces(plan, target, input, weft_slice_within(given, done, burst), most);
        read_pieces(plan, source, output, weft_slice_within(taken, done, burst), most);
        end_burst(plan, block - done, most);
    }
}

void weft_shared_alltoall(struct weft_plan *plan, const char *input, char *output, size_t block) {
    int count = plan->site.hierarchy->count;
    int together = (int)weft_min(plan->site.slot_bytes / block, (size_t)count);
    for (int distance = 1; together == 0 && distance < count; distance++)
        swap_large_block(plan, input, output, block, distance);
    for (int first = 1; together > 0 && first < count; first += together)
        swap_small_blocks(plan, input, output, block, first,
                          first + together < count ? first + together : count);
}
