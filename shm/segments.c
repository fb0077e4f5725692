#include "shm/segments.h"

#include "base/error.h"
#include "shm/pages.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

struct mapping {
    struct weft_segment segment; /* first, so that either pointer converts to the other */
    struct weft_link link;
    uint64_t owner; /* its socket */
    pid_t pid;
    int descriptor; /* -1 unless peers may attach */
    size_t users;
};

static struct weft_list *bucket_of(struct weft_segments *segments, uint64_t owner, uint64_t name) {
    return &segments->buckets[(owner + name) % WEFT_SEGMENT_BUCKETS];
}

static struct mapping *find(struct weft_segments *segments, uint64_t owner, uint64_t name) {
    for (struct weft_link *at = bucket_of(segments, owner, name)->first; at; at = at->next) {
        struct mapping *mapping = WEFT_CONTAINER(at, struct mapping, link);
        if (mapping->owner == owner && mapping->segment.name == name) return mapping;
    }
    return NULL;
}

static int find_descriptor(void *context, uint64_t name) {
    struct weft_segments *segments = context;
    struct mapping *mapping = find(segments, segments->server.address.socket, name);
    return mapping ? mapping->descriptor : -1;
}

static void destroy(struct mapping *mapping) {
    if (mapping->descriptor >= 0) close(mapping->descriptor);
    munmap(mapping->segment.base, mapping->segment.size);
    free(mapping);
}

weft_status weft_segments_start(struct weft_segments *segments) {
    *segments = (struct weft_segments){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .server = {.find = find_descriptor, .context = segments, .lock = &segments->lock},
        .next_name = WEFT_FIRST_SEGMENT,
    };
    return weft_handover_start(&segments->server);
}

void weft_segments_stop(struct weft_segments *segments) {
    weft_handover_stop(&segments->server);
    for (size_t i = 0; i < WEFT_SEGMENT_BUCKETS; i++)
        for (struct weft_link *link; (link = weft_list_pop(&segments->buckets[i]));)
            destroy(WEFT_CONTAINER(link, struct mapping, link));
}

/* Maps the file, and enters a copy of `mapping` in the table. */
static weft_status add(struct weft_segments *segments, int descriptor, struct mapping mapping,
                       struct weft_segment **segment) {
    struct mapping *added = malloc(sizeof *added);
    if (!added) return weft_fail_errno(ENOMEM, "cannot keep track of shared memory");
    *added = mapping;
    added->users = 1;
    weft_status status = weft_pages_map(descriptor, &added->segment);
    if (status != WEFT_OK) {
        free(added);
        return status;
    }
    pthread_mutex_lock(&segments->lock);
    if (!added->segment.name) added->segment.name = segments->next_name++;
    weft_list_prepend(bucket_of(segments, added->owner, added->segment.name), &added->link);
    pthread_mutex_unlock(&segments->lock);
    *segment = &added->segment;
    return WEFT_OK;
}

weft_status weft_segments_create(struct weft_segments *segments, size_t size,
                                 struct weft_segment **segment) {
    struct mapping mapping = {.owner = segments->server.address.socket, .pid = getpid()};
    weft_status status = weft_pages_create(size, &mapping.descriptor);
    if (status != WEFT_OK) return status;
    status = add(segments, mapping.descriptor, mapping, segment);
    if (status != WEFT_OK) close(mapping.descriptor);
    return status;
}

static weft_status explain(int error, int owner) {
    switch (error) {
    case ECONNREFUSED:
        return weft_fail(WEFT_ERR_NETWORK, "cannot get shared memory from rank %d: it has ended",
                         owner);
    case ENOENT:
        return weft_fail(WEFT_ERR_ARGUMENT, "rank %d does not offer that shared memory", owner);
    default:
        return weft_fail_errno(error, "cannot get shared memory from rank %d", owner);
    }
}

weft_status weft_segments_attach(struct weft_segments *segments,
                                 const struct weft_segment_owner *owner, uint64_t name,
                                 struct weft_segment **segment) {
    pthread_mutex_lock(&segments->lock);
    struct mapping *known = find(segments, owner->address.socket, name);
    if (known) known->users++;
    pthread_mutex_unlock(&segments->lock);
    if (known) {
        *segment = &known->segment;
        return WEFT_OK;
    }
    /* Without the lock: the owner may be fetching from this rank at the same moment. */
    struct mapping mapping = {
        .segment.name = name, .owner = owner->address.socket, .descriptor = -1};
    int descriptor;
    int error = weft_handover_fetch(&owner->address, name, &descriptor, &mapping.pid);
    if (error) return explain(error, owner->rank);
    weft_status status = add(segments, descriptor, mapping, segment);
    close(descriptor);
    return status;
}

void weft_segments_seal(struct weft_segments *segments, struct weft_segment *segment) {
    struct mapping *mapping = (struct mapping *)segment;
    pthread_mutex_lock(&segments->lock);
    if (mapping->descriptor >= 0) close(mapping->descriptor);
    mapping->descriptor = -1;
    pthread_mutex_unlock(&segments->lock);
}

void weft_segments_release(struct weft_segments *segments, struct weft_segment *segment) {
    struct mapping *mapping = (struct mapping *)segment;
    pthread_mutex_lock(&segments->lock);
    bool is_last = --mapping->users == 0;
    if (is_last)
        weft_list_remove(bucket_of(segments, mapping->owner, segment->name), &mapping->link);
    pthread_mutex_unlock(&segments->lock);
    if (is_last) destroy(mapping);
}

pid_t weft_segment_pid(const struct weft_segment *segment) {
    return ((const struct mapping *)segment)->pid;
}
