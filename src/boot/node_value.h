/* What a node's first rank gives the launcher: a version, the failure of the node's lowest rank
 * that has one, and a block of the ranks' records. No I/O. */
#ifndef WEFT_BOOT_NODE_VALUE_H
#define WEFT_BOOT_NODE_VALUE_H

#include "base/agreement.h"
#include "boot/card.h"

/* The caller frees the value. */
void *weft_node_value_pack(const struct weft_rank_failure *failure,
                           const struct weft_rank_record *records, int count, size_t record_bytes,
                           size_t *bytes);

/* Adds the value of the table's first missing rank, and keeps the lower of the failures. `first` is
 * rank 0's version. Fails for a value that this rank cannot read. */
weft_status weft_node_value_add(struct weft_rank_table **table, struct weft_rank_failure *failure,
                                struct weft_version first, const void *value, size_t bytes);

#endif
