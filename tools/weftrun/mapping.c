/* How many ranks each host gets, and which. */
#include "hosts.h"

#include <stdlib.h>

static int slots_of(const struct hosts *hosts, int host) {
    int slots = hosts->items[host].slots;
    return slots == 0 && hosts->repeats ? 1 : slots;
}

int hosts_total_slots(const struct hosts *hosts) {
    int total = 0;
    for (int i = 0; i < hosts->count; i++)
        total += hosts->items[i].slots ? hosts->items[i].slots : 1;
    return total;
}

struct deal {
    const struct hosts *hosts;
    int *shares;
    int *order; /* the host of each rank dealt so far */
    int dealt;
    int size;
};

static bool give(struct deal *deal, int host) {
    int limit = deal->hosts->items[host].max_ranks;
    if (deal->dealt == deal->size || (limit > 0 && deal->shares[host] >= limit)) return false;
    deal->shares[host]++;
    deal->order[deal->dealt++] = host;
    return true;
}

static void fill_slots_in_order(struct deal *deal) {
    for (int host = 0; host < deal->hosts->count; host++)
        while (deal->shares[host] < slots_of(deal->hosts, host) && give(deal, host)) continue;
}

/* Gives one rank to each host that has no slot count, or has used fewer than `rounds` times its
 * slots. */
static bool deal_one_each(struct deal *deal, int rounds) {
    int before = deal->dealt;
    for (int host = 0; host < deal->hosts->count; host++) {
        int slots = slots_of(deal->hosts, host);
        if (slots == 0 || deal->shares[host] / slots < rounds) give(deal, host);
    }
    return deal->dealt > before;
}

bool hosts_map_ranks(const struct hosts *hosts, int size, bool in_turn, int *host_of_rank,
                     struct problem *problem) {
    struct deal deal = {.hosts = hosts, .order = host_of_rank, .size = size};
    deal.shares = allocate((size_t)hosts->count, sizeof *deal.shares);
    if (!in_turn) fill_slots_in_order(&deal);
    /* Ranks beyond the slots use them all again. */
    for (int rounds = 1; deal.dealt < size;)
        if (!deal_one_each(&deal, rounds) && !deal_one_each(&deal, ++rounds)) break;

    for (int host = 0, rank = 0; !in_turn && host < hosts->count; host++)
        for (int i = 0; i < deal.shares[host]; i++) host_of_rank[rank++] = host;
    free(deal.shares);
    if (deal.dealt == size) return true;
    return refuse(problem, "the hosts' max_slots allow %d ranks, not %d", deal.dealt, size);
}
