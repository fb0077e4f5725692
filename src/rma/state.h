/* A worker's state for one-sided communication. Guarded by its lock, unless noted. */
#ifndef WEFT_RMA_STATE_H
#define WEFT_RMA_STATE_H

#include "dispatch/worker.h"

/* A freed window keeps its struct and its number, so a stale handle is refused until reuse. */
struct weft_window_table {
    weft_window **by_number;
    uint32_t count;
    uint32_t capacity;
    struct weft_list spares;
    uint64_t made;
    unsigned borrowing; /* open windows over memory that the program has given */
};

/* See window/spare.h. */
struct weft_spare_segment {
    struct weft_segment *segment;
    int owner;
    int users;
};

enum { WEFT_SPARE_SEGMENTS = 16 };

struct weft_spare_segments {
    struct weft_spare_segment kept[WEFT_SPARE_SEGMENTS]; /* the oldest first */
    size_t count;
    size_t bytes; /* this rank's share of them */
};

struct weft_fragment_pool {
    size_t bytes_in_use;
    /* The latest freed come first. Few capacities are in use at a time, so the search is short. */
    struct weft_list spares;
    size_t spare_count;
    char *pulled_piece; /* see access/pull.c; null until the first */
};

struct weft_rma {
    struct weft_window_table windows;
    struct weft_fragment_pool fragments;
    struct weft_list spare_transfers; /* see access/transfers.c */
    unsigned spare_transfer_count;
    bool obeys_direct_threshold; /* the user has set it, so it holds on RDMA hardware too */
    struct weft_spare_segments spare_segments;
    struct weft_heap *heap;     /* see window/memory.c */
    struct weft_locker *locker; /* see lock/locker.h */
};

#endif
