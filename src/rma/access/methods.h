/* The access methods, and what they share. With the worker's lock held. */
#ifndef WEFT_RMA_ACCESS_METHODS_H
#define WEFT_RMA_ACCESS_METHODS_H

#include "rma/access/access.h"
#include "rma/access/operation.h"

extern const struct weft_method weft_fragments_method;
extern const struct weft_method weft_dynamic_method;
extern const struct weft_method weft_mapped_method;
extern const struct weft_method weft_single_copy_method;
extern const struct weft_method weft_rdma_method;
extern const struct weft_method weft_hardware_method;
extern const struct weft_method weft_dynamic_rdma_method;

/* The functions of the fragments method, to which the others hand what they cannot do. */
weft_status weft_fragments_issue(const struct weft_operation *operation);
weft_status weft_fragments_put_signal(const struct weft_operation *put,
                                      const struct weft_operation *signal);
weft_status weft_fragments_signal(const struct weft_operation *signal);
void weft_fragments_start_flush(struct weft_channel *channel, bool local);
weft_status weft_fragments_flush(struct weft_channel *channel, bool local);

static inline struct weft_channel *weft_channel_of(const struct weft_operation *operation) {
    return weft_channel(operation->window, operation->rank);
}

/* A put or get of one block. */
struct weft_block {
    bool is_put;
    void *local;
    uint64_t offset; /* in the target's part */
    size_t bytes;
};

static inline struct weft_region weft_block_range(const struct weft_block *block) {
    return (struct weft_region){block->offset, block->offset + block->bytes};
}

/* Whether a put, a get or a plain accumulate is one block. If so, describes it. */
static inline bool weft_is_block(const struct weft_operation *operation, struct weft_block *block) {
    bool is_put = operation->code != WEFT_CODE_GET;
    const struct weft_side *side = is_put ? &operation->at_source : &operation->at_result;
    if (!side->contiguous || !operation->at_target.contiguous) return false;
    *block = (struct weft_block){
        is_put, weft_at(is_put ? operation->source : operation->result, side->start),
        operation->offset + (uint64_t)operation->at_target.start, operation->bytes};
    return true;
}

/* The same, for one that reaches the threshold for direct transfers. */
static inline bool weft_is_large_block(const struct weft_channel *channel,
                                       const struct weft_operation *operation,
                                       struct weft_block *block) {
    return operation->bytes >= weft_endpoint_can(channel->endpoint)->direct_threshold &&
           weft_is_block(operation, block);
}

/* The direct transfer of a block, but for its `done`. */
static inline struct weft_direct weft_direct_for(const struct weft_channel *channel,
                                                 const struct weft_block *block) {
    struct weft_direct direct = {.kind = block->is_put ? WEFT_DIRECT_PUT : WEFT_DIRECT_GET,
                                 .local = {.base = block->local, .bytes = block->bytes},
                                 .remote = *channel->remote};
    direct.remote.address += block->offset;
    return direct;
}

/* stream.c */

/* Adds an operation to the channel's fragments, as `code`: its own, or WEFT_CODE_CHECK. `group` may
 * be null. On success its last piece is in the open fragment, and its source has been copied. */
weft_status weft_stream(struct weft_channel *channel, const struct weft_operation *operation,
                        enum weft_code code, struct weft_group *group);

/* Straight after the group's last weft_stream. */
void weft_stream_end_group(struct weft_channel *channel, const struct weft_group *group);

/* method_dynamic_rdma.c */
enum weft_verdict weft_revocation_received(struct weft_endpoint *source, const void *data,
                                           size_t size);

/* method_dynamic.c */
weft_status weft_dynamic_issue(const struct weft_operation *operation);
weft_status weft_dynamic_put_signal(const struct weft_operation *put,
                                    const struct weft_operation *signal);
enum weft_verdict weft_refusal_received(struct weft_endpoint *source, const void *data,
                                        size_t size);

#endif
