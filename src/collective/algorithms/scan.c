/* Scans. In a chain, pieces pass from rank to rank, and each further piece adds a round.
 *
 * - scan_shared: 1 post, m n work
 * - scan_shared_chain: m posts, 2 n work
 * - scan_doubling: log P rounds, 2 log P peers, n log P bytes
 * - scan_chain: P rounds, 2 peers, n bytes
 */
#include "collective/algorithms/algorithms.h"

enum { CHAIN_PIECE = 128 << 10 };

static void scan(struct weft_plan *plan,
                 void (*method)(struct weft_plan *plan, struct weft_operands, bool exclusive)) {
    struct weft_operands operands = weft_stage_operands(plan);
    if (operands.bytes == 0) return;
    method(plan, operands, plan->arguments->call->kind == WEFT_EXCLUSIVE_SCAN);
    weft_unstage_operands(plan, operands);
}

static void by_doubling(struct weft_plan *plan, struct weft_operands operands, bool exclusive) {
    struct weft_members ranks = weft_ranks_from(plan, 0, plan->site.rank_map->size);
    weft_doubling_scan(plan, &ranks, operands, exclusive);
}

/* A piece goes on to the next rank while the one after it comes in. */
static void along_a_chain(struct weft_plan *plan, struct weft_operands operands, bool exclusive) {
    int rank = plan->site.rank_map->rank;
    bool has_next = rank + 1 < plan->site.rank_map->size;
    size_t unit = plan->arguments->unit, most = weft_max(CHAIN_PIECE / unit, 1) * unit;
    for (size_t done = 0; done < operands.bytes; done += most) {
        struct weft_operands piece = weft_operands_from(operands, done, most);
        const char *sum = piece.input;
        if (rank > 0) {
            char *earlier = weft_plan_work(plan, WEFT_WORK_INCOMING, piece.bytes);
            char *place =
                exclusive ? weft_plan_work(plan, WEFT_WORK_OUTGOING, piece.bytes) : piece.output;
            weft_plan_receive(plan, rank - 1, earlier, piece.bytes);
            weft_plan_wait(plan);
            if (has_next || !exclusive) weft_plan_combine(plan, place, earlier, sum, piece.bytes);
            if (exclusive) weft_plan_copy(plan, piece.output, earlier, piece.bytes);
            sum = place;
        }
        if (has_next) weft_plan_send(plan, rank + 1, sum, piece.bytes);
        if (!exclusive) weft_plan_copy(plan, piece.output, sum, piece.bytes);
    }
    weft_plan_wait(plan);
}

void weft_scan_shared(struct weft_plan *plan) { scan(plan, weft_shared_flat_scan); }

void weft_scan_shared_chain(struct weft_plan *plan) { scan(plan, weft_shared_chain_scan); }

void weft_scan_doubling(struct weft_plan *plan) { scan(plan, by_doubling); }

void weft_scan_chain(struct weft_plan *plan) { scan(plan, along_a_chain); }
