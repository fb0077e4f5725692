/* The segments that a rank has made or attached. Any thread may call. */
#ifndef WEFT_SHM_SEGMENTS_H
#define WEFT_SHM_SEGMENTS_H

#include "base/list.h"
#include "shm/handover.h"
#include "transport/transport.h"

enum { WEFT_FIRST_SEGMENT = 1, WEFT_SEGMENT_BUCKETS = 512 };

struct weft_segments {
    pthread_mutex_t lock;
    struct weft_handover_server server;
    uint64_t next_name; /* names are never used twice */
    struct weft_list buckets[WEFT_SEGMENT_BUCKETS];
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

void weft_segments_seal(struct weft_segments *segments, struct weft_segment *segment);
void weft_segments_release(struct weft_segments *segments, struct weft_segment *segment);

/* The process that handed the segment over, in this one's pid namespace; 0 if it is hidden. */
pid_t weft_segment_pid(const struct weft_segment *segment);

#endif
