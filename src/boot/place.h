/* Where a node is, and the cores that its ranks may use. */
#ifndef WEFT_BOOT_PLACE_H
#define WEFT_BOOT_PLACE_H

#include "base/rank_table.h"
#include "boot/card.h"

enum { WEFT_PLACE_CPU_WORDS = 16 };

struct weft_node_place {
    uint64_t kernel;
    uint64_t ranks;
    char host[WEFT_HOST_SIZE];
    uint64_t cpus[WEFT_PLACE_CPU_WORDS];
};

/* That of this rank alone. */
void weft_place_make(struct weft_node_place *place, const struct weft_card *card);

/* Adds the ranks and the cores of `other`. */
void weft_place_merge(struct weft_node_place *place, const struct weft_node_place *other);

/* Whether the ranks on a rank's host, in all its nodes, outnumber the cores that they may use. The
 * records have their node's place at `offset`. */
bool weft_host_is_oversubscribed(const struct weft_rank_table *table, size_t offset, int rank);

#endif
