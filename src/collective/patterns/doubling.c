/* Patterns in which the distance to the peer doubles in each round.
 *
 * Dissemination: log p rounds, 2 log p peers.
 * Allreduce:     log p rounds and peers, n log p bytes; one round more unless p is a power of two.
 * Scan:          log p rounds, 2 log p peers, n log p bytes. */
#include "collective/patterns/patterns.h"

void weft_disseminate(struct weft_plan *plan, const struct weft_members *members) {
    for (int distance = 1; members->me >= 0 && distance < members->count; distance *= 2) {
        weft_plan_send(plan, weft_rank_ahead(members, distance), NULL, 0);
        weft_plan_receive(plan, weft_rank_ahead(members, -distance), NULL, 0);
        weft_plan_wait(plan);
    }
}

/* Receives from a member, and combines what it sent with `sum` into the output. */
static void take_in(struct weft_plan *plan, const struct weft_members *members, int member,
                    struct weft_operands operands, const char *sum) {
    char *theirs = weft_plan_work(plan, WEFT_WORK_INCOMING, operands.bytes);
    bool comes_first = member < members->me;
    weft_plan_receive(plan, weft_member_rank(members, member), theirs, operands.bytes);
    weft_plan_wait(plan);
    weft_plan_combine(plan, operands.output, comes_first ? theirs : sum, comes_first ? sum : theirs,
                      operands.bytes);
}

/* The rounds need a power of two of players. So the first `pairs` pairs of members each play
 * through their first. */
void weft_doubling_allreduce(struct weft_plan *plan, const struct weft_members *members,
                             struct weft_operands operands) {
    int me = members->me;
    if (me < 0) return;
    int players = 1 << (31 - __builtin_clz((unsigned)members->count));
    int pairs = members->count - players;
    bool paired = me < 2 * pairs;
    const char *sum = operands.input;
    if (paired && me % 2 == 1) {
        weft_plan_send(plan, weft_member_rank(members, me - 1), sum, operands.bytes);
        weft_plan_wait(plan);
        weft_plan_receive(plan, weft_member_rank(members, me - 1), operands.output, operands.bytes);
        weft_plan_wait(plan);
        return;
    }
    if (paired) {
        take_in(plan, members, me + 1, operands, sum);
        sum = operands.output;
    }
    for (int distance = 1; distance < players; distance *= 2, sum = operands.output) {
        int player = (paired ? me / 2 : me - pairs) ^ distance;
        int peer = player < pairs ? 2 * player : player + pairs;
        weft_plan_send(plan, weft_member_rank(members, peer), sum, operands.bytes);
        take_in(plan, members, peer, operands, sum);
    }
    weft_plan_copy(plan, operands.output, sum, operands.bytes);
    if (paired) weft_plan_send(plan, weft_member_rank(members, me + 1), sum, operands.bytes);
    weft_plan_wait(plan);
}

/* In each round a member passes on the result of the run of members that ends with itself, and
 * doubles that run. */
void weft_doubling_scan(struct weft_plan *plan, const struct weft_members *members,
                        struct weft_operands operands, bool exclusive) {
    int me = members->me;
    size_t bytes = operands.bytes;
    const char *sum = operands.input;
    char *place = exclusive ? weft_plan_work(plan, WEFT_WORK_SUBTREE, bytes) : operands.output;
    for (int distance = 1; distance < members->count; distance *= 2) {
        if (distance < members->count - me)
            weft_plan_send(plan, weft_member_rank(members, me + distance), sum, bytes);
        if (distance > me) continue;
        char *earlier = weft_plan_work(plan, WEFT_WORK_INCOMING, bytes);
        weft_plan_receive(plan, weft_member_rank(members, me - distance), earlier, bytes);
        weft_plan_wait(plan);
        if (!exclusive || distance < (members->count - me + 1) / 2)
            weft_plan_combine(plan, place, earlier, sum, bytes);
        sum = place;
        if (exclusive && distance == 1) weft_plan_copy(plan, operands.output, earlier, bytes);
        if (exclusive && distance > 1)
            weft_plan_combine(plan, operands.output, earlier, operands.output, bytes);
    }
    if (!exclusive) weft_plan_copy(plan, operands.output, sum, bytes);
    weft_plan_wait(plan);
}
