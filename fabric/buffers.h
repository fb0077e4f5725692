/* Pools of registered memory, which all peers share. */
#ifndef WEFT_FABRIC_BUFFERS_H
#define WEFT_FABRIC_BUFFERS_H

#include "fabric/network.h"

enum weft_post_kind { WEFT_POST_RECEIVE, WEFT_POST_SEND, WEFT_POST_PIECE };

enum { WEFT_NO_RAIL = WEFT_MAX_RAILS };

/* An operation for the provider. Its completion points here, so a post is freed only after the
 * rails have been closed. */
struct weft_post {
    struct fi_context2 context;
    enum weft_post_kind kind;
    unsigned rail;                 /* whose provider has it, or WEFT_NO_RAIL */
    struct weft_fabric_peer *peer; /* null for a receive */
};

struct weft_pool_buffer {
    struct weft_post post;
    struct weft_link link;
    void *bytes;
    void *const *descriptors; /* by rail */

    /* Of a send */
    struct weft_sent_frame *frame; /* that it holds, until that is acknowledged */
    struct weft_loan *loan;        /* until it is returned */
    struct weft_list *list;        /* in which it waits for that, or null */
    uint32_t period;               /* the pool's, when it was taken */
    bool is_extra;                 /* its peer already had a buffer */
};

struct weft_pool {
    enum weft_post_kind kind;
    size_t capacity; /* of each buffer */
    uint64_t access;
    unsigned first_rail; /* with which it is registered */
    unsigned rails;
    struct weft_list blocks;
    struct weft_list idle;
    size_t count;
    size_t idle_count;
};

/* Returns 0 or libfabric's negative error. */
int weft_pool_grow(struct weft_pool *pool, struct weft_network *network, size_t count);

/* After the rails have been closed. */
void weft_pool_free(struct weft_pool *pool);

/* Adds to `list` the buffers that this rail's provider has. */
void weft_pool_collect(struct weft_pool *pool, unsigned rail, struct weft_list *list);

static inline struct weft_pool_buffer *weft_buffer_at(struct weft_link *link) {
    return WEFT_CONTAINER(link, struct weft_pool_buffer, link);
}

static inline struct weft_pool_buffer *weft_buffer_of(struct weft_post *post) {
    return WEFT_CONTAINER(post, struct weft_pool_buffer, post);
}

/* Null if none is idle. */
static inline struct weft_pool_buffer *weft_pool_take(struct weft_pool *pool) {
    if (!pool->idle.first) return NULL;
    pool->idle_count--;
    return weft_buffer_at(weft_list_pop(&pool->idle));
}

/* The buffer used last is the one in the cache, so it is the next to be taken. */
static inline void weft_pool_give_back(struct weft_pool *pool, struct weft_pool_buffer *buffer) {
    pool->idle_count++;
    weft_list_prepend(&pool->idle, &buffer->link);
}

#endif
