/* A record of each rank of a job, and its node. The records of a node are much alike, so each is
 * kept as its differences from an earlier one. A table holds no pointers and can be shared. */
#ifndef WEFT_BASE_RANK_TABLE_H
#define WEFT_BASE_RANK_TABLE_H

#include "weft/common.h"

struct weft_rank_table {
    size_t bytes; /* of the whole table */
    int size;
    int node_count;
    int first_missing; /* the lowest rank that no node has brought yet, or `size` */
    int node_of[];     /* followed by where each rank's record starts, and the nodes' blocks */
};

struct weft_rank_record {
    int rank;
    const void *data;
};

/* Packs the records of one node, given by rising rank, into a block that the caller frees. */
void *weft_rank_block_pack(const struct weft_rank_record *records, int count, size_t record_bytes,
                           size_t *block_bytes);

/* The caller frees it. */
struct weft_rank_table *weft_rank_table_new(int size);

/* Adds the node whose lowest rank is `first_missing`, and may move the table. Returns false, and
 * leaves a table that is good only for freeing, if the block is damaged or has another's rank. */
bool weft_rank_table_add(struct weft_rank_table **table, const void *block, size_t bytes);

/* The table of a job of one node, whose records are those of ranks 0 to `count` - 1. */
struct weft_rank_table *weft_rank_table_of(const struct weft_rank_record *records, int count,
                                           size_t record_bytes);

/* Copies `bytes` of a rank's record, from `offset` on. Beyond the record's end they are zero. */
void weft_rank_table_read(const struct weft_rank_table *table, int rank, size_t offset, void *to,
                          size_t bytes);

#endif
