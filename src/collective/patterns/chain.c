/* A scan in which pieces pass from member to member. A piece goes on to the next member while the
 * one after it comes in.
 *
 * p rounds and one for each further piece, 2 peers, n bytes. */
#include "collective/patterns/patterns.h"

enum { PIECE = 128 << 10 };

void weft_chain_scan(struct weft_plan *plan, const struct weft_members *members,
                     struct weft_operands operands, bool exclusive) {
    bool has_next = members->me + 1 < members->count;
    size_t unit = plan->arguments->unit, most = weft_max(PIECE / unit, 1) * unit;
    for (size_t done = 0; done < operands.bytes; done += most) {
        struct weft_operands piece = weft_operands_from(operands, done, most);
        const char *sum = piece.input;
        if (members->me > 0) {
            char *earlier = weft_plan_work(plan, WEFT_WORK_INCOMING, piece.bytes);
            char *place =
                exclusive ? weft_plan_work(plan, WEFT_WORK_OUTGOING, piece.bytes) : piece.output;
            weft_plan_receive(plan, weft_rank_ahead(members, -1), earlier, piece.bytes);
            weft_plan_wait(plan);
            if (has_next || !exclusive) weft_plan_combine(plan, place, earlier, sum, piece.bytes);
            if (exclusive) weft_plan_copy(plan, piece.output, earlier, piece.bytes);
            sum = place;
        }
        if (has_next) weft_plan_send(plan, weft_rank_ahead(members, 1), sum, piece.bytes);
        if (!exclusive) weft_plan_copy(plan, piece.output, sum, piece.bytes);
    }
    weft_plan_wait(plan);
}
