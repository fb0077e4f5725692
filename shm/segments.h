/* The segments that a rank has made or attached. Any thread may call. */
#ifndef WEFT_SHM_SEGMENTS_H
#define WEFT_SHM_SEGMENTS_H

#include "base/list.h"
#include "shm/handover.h"
#include "shm/pages.h"
#include "transport/transport.h"

/* The name of the segment that holds a node's queues. Every rank offers an empty file under it,
 * since it cannot know yet whether it will be its node's first rank, whose file is used. */
enum { WEFT_QUEUE_SEGMENT = 1 };

/* A segment as this rank has it mapped. */
struct weft_shm_mapping {
    struct weft_segment segment; /* first, so that either pointer converts to the other */
    struct weft_link link;
    uint64_t owner; /* the number of its hand-over socket */
    int descriptor; /* -1 unless peers may attach */
    size_t users;
    struct weft_pages own; /* this rank's part of it, if any */

    /* During a fork: the pages that the child gets, and their private copy. */
    struct weft_pages inherited;
    char *copy;
};

static inline struct weft_shm_mapping *weft_shm_mapping_at(struct weft_link *link) {
    return WEFT_CONTAINER(link, struct weft_shm_mapping, link);
}

struct weft_segments {
    pthread_mutex_t lock;
    struct weft_handover_server server;
    int queue_file;
    uint64_t next_name;        /* names are never used twice */
    struct weft_list mappings; /* newest first */
    void *by_name;             /* a search tree of the mappings, by owner and name */
};

/* Where a segment comes from. */
struct weft_segment_owner {
    int rank;
    struct weft_handover_address address;
};

weft_status weft_segments_start(struct weft_segments *segments);

/* Also releases whatever is left. */
void weft_segments_stop(struct weft_segments *segments);

weft_status weft_segments_create(struct weft_segments *segments, size_t size,
                                 struct weft_segment **segment);

/* A segment is mapped once, however often it is attached. WEFT_ERR_NETWORK means that the owner
 * has ended. */
weft_status weft_segments_attach(struct weft_segments *segments,
                                 const struct weft_segment_owner *owner, uint64_t name,
                                 struct weft_segment **segment);

/* Attaches the queues' segment of the node's first rank. Every rank of the node gives the same
 * size, and whichever comes first sets it, so that none waits for another to get this far. */
weft_status weft_segments_attach_queues(struct weft_segments *segments,
                                        const struct weft_segment_owner *owner, size_t size,
                                        struct weft_segment **segment);

/* Says which part of a segment is this rank's own. A forked child gets that before the rest. */
void weft_segments_mark_own(struct weft_segments *segments, const void *memory, size_t bytes);

void weft_segments_seal(struct weft_segments *segments, struct weft_segment *segment);
void weft_segments_release(struct weft_segments *segments, struct weft_segment *segment);

#endif
