/* Bruck's all-to-all: a block that has to go d members ahead moves in the rounds that are the bits
 * of d. With n bytes in each member's input: log p rounds, 2 log p peers, n / 2 log p bytes. */
#include "collective/patterns/patterns.h"

/* Copies the blocks whose index has the bit `distance` between `blocks` and `packed`, and returns
 * their bytes. */
static size_t move_runs(struct weft_plan *plan, char *blocks, char *packed, size_t block, int count,
                        int distance, bool packs) {
    size_t run = (size_t)distance * block, period = 2 * (size_t)distance;
    size_t runs = (size_t)count / period, rest = (size_t)count % period;
    size_t last = rest > (size_t)distance ? (rest - (size_t)distance) * block : 0;
    char *ends[2] = {weft_at(blocks, (int64_t)run), packed};
    int64_t strides[2] = {2 * (int64_t)run, (int64_t)run};
    weft_plan_copy_strided(plan, ends[packs], strides[packs], ends[!packs], strides[!packs], run,
                           runs);
    weft_plan_copy(plan, weft_at(ends[packs], strides[packs] * (int64_t)runs),
                   weft_at(ends[!packs], strides[!packs] * (int64_t)runs), last);
    return runs * run + last;
}

void weft_bruck_alltoall(struct weft_plan *plan, const struct weft_members *members,
                         const char *input, char *output, size_t block) {
    if (members->me < 0) return;
    size_t me = (size_t)members->me, count = (size_t)members->count;
    int64_t stride = (int64_t)block;
    char *blocks = weft_plan_work(plan, WEFT_WORK_SUBTREE, count * block);
    char *outgoing = weft_plan_work(plan, WEFT_WORK_OUTGOING, count / 2 * block);
    char *incoming = weft_plan_work(plan, WEFT_WORK_INCOMING, count / 2 * block);
    weft_plan_copy(plan, blocks, weft_at(input, stride * (int64_t)me), (count - me) * block);
    weft_plan_copy(plan, weft_at(blocks, stride * (int64_t)(count - me)), input, me * block);
    for (int distance = 1; distance < members->count; distance *= 2) {
        size_t bytes = move_runs(plan, blocks, outgoing, block, members->count, distance, true);
        weft_plan_send(plan, weft_rank_ahead(members, distance), outgoing, bytes);
        weft_plan_receive(plan, weft_rank_ahead(members, -distance), incoming, bytes);
        weft_plan_wait(plan);
        move_runs(plan, blocks, incoming, block, members->count, distance, false);
    }
    /* Block d has come from d members behind. */
    weft_plan_copy_strided(plan, weft_at(output, stride * (int64_t)me), -stride, blocks, stride,
                           block, me + 1);
    weft_plan_copy_strided(plan, weft_at(output, stride * (int64_t)(count - 1)), -stride,
                           weft_at(blocks, stride * (int64_t)(me + 1)), stride, block,
                           count - me - 1);
}
