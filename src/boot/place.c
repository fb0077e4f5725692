#include "boot/place.h"

#include <sched.h>
#include <string.h>

enum { MOST_CPUS = 8192 };

/* Higher numbers of cores wrap around, which at worst makes a huge machine look oversubscribed. */
void weft_place_make(struct weft_node_place *place, const struct weft_card *card) {
    *place = (struct weft_node_place){.kernel = card->kernel, .ranks = 1};
    memcpy(place->host, card->host, sizeof place->host);
    cpu_set_t sets[MOST_CPUS / CPU_SETSIZE];
    if (sched_getaffinity(0, sizeof sets, sets) != 0) memset(sets, 0xff, sizeof sets);
    for (size_t cpu = 0; cpu < MOST_CPUS; cpu++)
        if (CPU_ISSET_S(cpu, sizeof sets, sets))
            place->cpus[cpu / 64 % WEFT_PLACE_CPU_WORDS] |= UINT64_C(1) << cpu % 64;
}

void weft_place_merge(struct weft_node_place *place, const struct weft_node_place *other) {
    place->ranks += other->ranks;
    for (size_t i = 0; i < WEFT_PLACE_CPU_WORDS; i++) place->cpus[i] |= other->cpus[i];
}

bool weft_host_is_oversubscribed(const struct weft_rank_table *table, size_t offset, int rank) {
    struct weft_node_place own, other, host = {0};
    weft_rank_table_read(table, rank, offset, &own, sizeof own);
    for (int first = 0, node = 0; node < table->node_count; node++) {
        while (table->node_of[first] != node) first++;
        weft_rank_table_read(table, first, offset, &other, sizeof other);
        if (other.kernel == own.kernel && strncmp(other.host, own.host, sizeof own.host) == 0)
            weft_place_merge(&host, &other);
    }
    uint64_t cores = 0;
    for (size_t i = 0; i < WEFT_PLACE_CPU_WORDS; i++)
        cores += (uint64_t)__builtin_popcountll(host.cpus[i]);
    return host.ranks > cores;
}
