/* Between the program's buffers and the consecutive bytes that algorithms work on. Where the two
 * are the same, nothing is copied. */
#ifndef WEFT_COLLECTIVE_STAGING_H
#define WEFT_COLLECTIVE_STAGING_H

#include "collective/members.h"

/* One of the program's buffers. */
struct weft_given_buffer {
    int count;
    struct weft_given_block first;
    int64_t stride;                      /* from one block to the next, */
    const struct weft_given_block *list; /* unless they are listed here */
};

/* If the call is in place, the buffer that is missing has what stands in for it. */
struct weft_given_buffer weft_input_buffer(struct weft_plan *plan);
struct weft_given_buffer weft_output_buffer(struct weft_plan *plan);

static inline struct weft_given_block weft_buffer_block(const struct weft_given_buffer *buffer,
                                                        int index) {
    if (buffer->list) return buffer->list[index];
    struct weft_given_block block = buffer->first;
    block.data = weft_at(block.data, (int64_t)((uint64_t)buffer->stride * (uint64_t)index));
    return block;
}

size_t weft_largest_block(const struct weft_given_buffer *buffer);

/* With `has_length`, the packed data begin with their length, in WEFT_LENGTH_BYTES, and `bytes` is
 * not used. What does not fit in the block is noted as a truncation. */
enum { WEFT_LENGTH_BYTES = 8 };
void weft_plan_pack(struct weft_plan *plan, char *packed, struct weft_given_block block,
                    bool has_length);
void weft_plan_unpack(struct weft_plan *plan, struct weft_given_block block, const char *packed,
                      size_t bytes, bool has_length);
void weft_plan_copy_block(struct weft_plan *plan, struct weft_given_block to,
                          struct weft_given_block from);

/* The block's data, and memory to unpack into it afterwards. */
const char *weft_stage_input(struct weft_plan *plan, struct weft_given_block block);
char *weft_stage_output(struct weft_plan *plan, struct weft_given_block block);

/* A buffer with a block for each rank, as one array in the order of the plan's tiers. */
struct weft_row {
    struct weft_given_buffer buffer;
    const int *order; /* the rank at each position; null for the ranks' own order */
    struct weft_partition partition;
    bool has_lengths;
    bool is_staged;
    char *data;
};

/* How long a row's blocks are. */
enum weft_row_form {
    WEFT_ROW_EVEN,   /* `bytes` each */
    WEFT_ROW_PADDED, /* the same, beginning with the length that is used */
    WEFT_ROW_VECTOR  /* as in the buffer */
};

/* With `must_stage`, the row is a copy in any case. */
struct weft_row weft_stage_row(struct weft_plan *plan, struct weft_given_buffer buffer,
                               enum weft_row_form form, size_t bytes, bool must_stage);
void weft_row_fill(struct weft_plan *plan, const struct weft_row *row);
void weft_row_drain(struct weft_plan *plan, const struct weft_row *row);

/* This rank's position in a row. */
static inline int weft_own_position(const struct weft_plan *plan) {
    return plan->by_rank ? plan->site.rank_map->rank : plan->site.rank_map->position;
}

/* The arrays of a reduction that has one block of input. They may be the same, and `output` is null
 * on a rank that gets none. */
struct weft_operands {
    const char *input;
    char *output;
    size_t bytes;
};

struct weft_operands weft_stage_operands(struct weft_plan *plan);
void weft_unstage_operands(struct weft_plan *plan, struct weft_operands operands);

/* At most `most` bytes of them, from `offset` on. */
static inline struct weft_operands weft_operands_from(struct weft_operands whole, size_t offset,
                                                      size_t most) {
    return (struct weft_operands){weft_at(whole.input, (int64_t)offset),
                                  whole.output ? weft_at(whole.output, (int64_t)offset) : NULL,
                                  weft_min(whole.bytes - offset, most)};
}

#endif
