/* How many ranks each host gets, and which. */
#include "hosts.h"

#include <stdlib.h>
#include <string.h>

static int slots_of(const struct hosts *hosts, int host) {
    int slots = hosts->items[host].slots;
    return slots == 0 && hosts->repeats ? 1 : slots;
}

int64_t hosts_total_slots(const struct hosts *hosts) {
    int64_t total = 0;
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

static bool is_full(const struct deal *deal, int host) {
    int limit = deal->hosts->items[host].max_ranks;
    return limit > 0 && deal->shares[host] >= limit;
}

static bool give(struct deal *deal, int host) {
    if (deal->dealt == deal->size || is_full(deal, host)) return false;
    deal->shares[host]++;
    deal->order[deal->dealt++] = host;
    return true;
}

static void fill_slots_in_order(struct deal *deal) {
    for (int host = 0; host < deal->hosts->count; host++)
        while (deal->shares[host] < slots_of(deal->hosts, host) && give(deal, host)) continue;
}

/* Gives ranks in turn to the listed hosts, until each has used `rounds` times its slots. One
 * without a slot count always takes more. A host leaves the list as soon as it takes none, so the
 * work is linear in the ranks. */
static void deal_in_turn(struct deal *deal, int *list, int count, int rounds) {
    while (count > 0) {
        int kept = 0;
        for (int i = 0; i < count; i++) {
            int slots = slots_of(deal->hosts, list[i]);
            if ((slots == 0 || deal->shares[list[i]] / slots < rounds) && give(deal, list[i]))
                list[kept++] = list[i];
        }
        count = kept;
    }
}

/* Ranks beyond the slots use them all again. */
static void deal_rounds(struct deal *deal) {
    int count = deal->hosts->count;
    int *open = allocate((size_t)count, sizeof *open);
    int *list = allocate((size_t)count, sizeof *list);
    for (int host = 0; host < count; host++) open[host] = host;
    for (int rounds = 1; count > 0 && deal->dealt < deal->size; rounds++) {
        int kept = 0;
        for (int i = 0; i < count; i++)
            if (!is_full(deal, open[i])) open[kept++] = open[i];
        count = kept;
        memcpy(list, open, (size_t)count * sizeof *list);
        deal_in_turn(deal, list, count, rounds);
    }
    free(open);
    free(list);
}

bool hosts_map_ranks(const struct hosts *hosts, int size, bool in_turn, int *host_of_rank,
                     struct problem *problem) {
    struct deal deal = {.hosts = hosts, .order = host_of_rank, .size = size};
    deal.shares = allocate((size_t)hosts->count, sizeof *deal.shares);
    if (!in_turn) fill_slots_in_order(&deal);
    deal_rounds(&deal);

    for (int host = 0, rank = 0; !in_turn && host < hosts->count; host++)
        for (int i = 0; i < deal.shares[host]; i++) host_of_rank[rank++] = host;
    free(deal.shares);
    if (deal.dealt == size) return true;
    return refuse(problem, "the hosts' max_slots allow %d ranks, not %d", deal.dealt, size);
}
