#include "base/contest.h"

#include "base/bytes.h"

/* Sums and small multiples of costs still fit. */
enum { HIGHEST_COST = 1 << 28 };

uint32_t weft_cost_of(uint64_t nanoseconds, size_t bytes) {
    uint64_t cost = (weft_min(nanoseconds, UINT32_MAX) << 16) / weft_max(bytes, 1);
    return (uint32_t)weft_min(cost + 1, HIGHEST_COST);
}

/* Page faults and interrupts only ever add time. So a cost falls at once, but rises in steps. */
void weft_contest_note(struct weft_contest *contest, unsigned way, uint32_t cost) {
    uint32_t *costs = contest->costs;
    uint32_t most = costs[way] ? costs[way] + costs[way] / 4 + 1 : HIGHEST_COST;
    costs[way] = (uint32_t)weft_min(weft_min(cost, most), HIGHEST_COST);
    uint32_t other = costs[!contest->winner];
    if (other == 0 || other + other / 8 >= costs[contest->winner]) return;
    contest->winner = !contest->winner;
    contest->turn = 0;
    contest->growths = 1;
}
