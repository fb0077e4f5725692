#include "shm/segments.h"

#include "base/bytes.h"
#include "base/error.h"
#include "shm/pages.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static int compare_names(const void *a, const void *b) {
    const struct weft_shm_mapping *first = a;
    const struct weft_shm_mapping *second = b;
    if (first->owner != second->owner) return first->owner < second->owner ? -1 : 1;
    return (first->segment.name > second->segment.name) -
           (first->segment.name < second->segment.name);
}

static struct weft_shm_mapping *find(struct weft_segments *segments, uint64_t owner,
                                     uint64_t name) {
    struct weft_shm_mapping key = {.segment.name = name, .owner = owner};
    struct weft_shm_mapping **node = tfind(&key, &segments->by_name, compare_names);
    return node ? *node : NULL;
}

static int find_descriptor(void *context, uint64_t name) {
    struct weft_segments *segments = context;
    if (name == WEFT_QUEUE_SEGMENT) return segments->queue_file;
    struct weft_shm_mapping *mapping = find(segments, segments->server.address.socket, name);
    return mapping ? mapping->descriptor : -1;
}

static void destroy(void *entry) {
    struct weft_shm_mapping *mapping = entry;
    if (mapping->descriptor >= 0) close(mapping->descriptor);
    munmap(mapping->segment.base, mapping->segment.size);
    free(mapping);
}

weft_status weft_segments_start(struct weft_segments *segments) {
    *segments = (struct weft_segments){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .server = {.find = find_descriptor, .context = segments, .lock = &segments->lock},
        .next_name = WEFT_QUEUE_SEGMENT + 1,
    };
    weft_status status = weft_pages_create(&segments->queue_file);
    if (status != WEFT_OK) return status;
    status = weft_handover_start(&segments->server);
    if (status != WEFT_OK) close(segments->queue_file);
    return status;
}

void weft_segments_stop(struct weft_segments *segments) {
    weft_handover_stop(&segments->server);
    close(segments->queue_file);
    tdestroy(segments->by_name, destroy);
}

static weft_status fail_for_memory(void) {
    return weft_fail_errno(ENOMEM, "cannot keep track of shared memory");
}

/* With the lock: maps a file, and enters it in the table. */
static weft_status add(struct weft_segments *segments, uint64_t owner, uint64_t name, int file,
                       struct weft_segment **segment) {
    struct weft_shm_mapping *mapping = malloc(sizeof *mapping);
    if (!mapping) return fail_for_memory();
    *mapping = (struct weft_shm_mapping){
        .segment.name = name, .owner = owner, .descriptor = -1, .users = 1};
    weft_status status = weft_pages_map(file, &mapping->segment);
    if (status != WEFT_OK) {
        free(mapping);
        return status;
    }
    if (!tsearch(mapping, &segments->by_name, compare_names)) {
        destroy(mapping);
        return fail_for_memory();
    }
    weft_list_prepend(&segments->mappings, &mapping->link);
    /* For children made without fork's handlers, as by a bare clone. */
    weft_pages_set_inherited(mapping->segment.base, mapping->segment.size, false);
    *segment = &mapping->segment;
    return WEFT_OK;
}

/* With the lock. */
static weft_status add_new(struct weft_segments *segments, size_t size,
                           struct weft_segment **segment) {
    int file;
    weft_status status = weft_pages_create(&file);
    if (status != WEFT_OK) return status;
    status = weft_pages_set_size(file, size);
    if (status == WEFT_OK)
        status =
            add(segments, segments->server.address.socket, segments->next_name++, file, segment);
    if (status == WEFT_OK) {
        ((struct weft_shm_mapping *)*segment)->descriptor = file;
    } else {
        close(file);
    }
    return status;
}

weft_status weft_segments_create(struct weft_segments *segments, size_t size,
                                 struct weft_segment **segment) {
    weft_status status = weft_pages_check(size);
    if (status != WEFT_OK) return status;
    pthread_mutex_lock(&segments->lock);
    status = add_new(segments, size, segment);
    pthread_mutex_unlock(&segments->lock);
    return status;
}

/* Without the lock, since the owner may be fetching from this rank at the same moment. */
static weft_status fetch(const struct weft_segment_owner *owner, uint64_t name, int *file) {
    int error = weft_handover_fetch(&owner->address, name, file);
    switch (error) {
    case 0:
        return WEFT_OK;
    case ECONNREFUSED:
        return weft_fail(WEFT_ERR_NETWORK, "cannot get shared memory from rank %d: it has ended",
                         owner->rank);
    case ENOENT:
        return weft_fail(WEFT_ERR_ARGUMENT, "rank %d does not offer that shared memory",
                         owner->rank);
    default:
        return weft_fail_errno(error, "cannot get shared memory from rank %d", owner->rank);
    }
}

/* With the lock: counts another user of a segment, if it is mapped already. */
static bool reuse(struct weft_segments *segments, uint64_t owner, uint64_t name,
                  struct weft_segment **segment) {
    struct weft_shm_mapping *mapping = find(segments, owner, name);
    if (!mapping) return false;
    mapping->users++;
    *segment = &mapping->segment;
    return true;
}

/* Maps a fetched file, unless another thread has done so meanwhile. */
static weft_status add_fetched(struct weft_segments *segments, uint64_t owner, uint64_t name,
                               int file, struct weft_segment **segment) {
    pthread_mutex_lock(&segments->lock);
    weft_status status =
        reuse(segments, owner, name, segment) ? WEFT_OK : add(segments, owner, name, file, segment);
    pthread_mutex_unlock(&segments->lock);
    return status;
}

weft_status weft_segments_attach(struct weft_segments *segments,
                                 const struct weft_segment_owner *owner, uint64_t name,
                                 struct weft_segment **segment) {
    pthread_mutex_lock(&segments->lock);
    bool is_mapped = reuse(segments, owner->address.socket, name, segment);
    pthread_mutex_unlock(&segments->lock);
    if (is_mapped) return WEFT_OK;
    int file;
    weft_status status = fetch(owner, name, &file);
    if (status != WEFT_OK) return status;
    status = add_fetched(segments, owner->address.socket, name, file, segment);
    close(file);
    return status;
}

weft_status weft_segments_attach_queues(struct weft_segments *segments,
                                        const struct weft_segment_owner *owner, size_t size,
                                        struct weft_segment **segment) {
    bool is_own = owner->address.socket == segments->server.address.socket;
    int file = segments->queue_file;
    weft_status status = is_own ? WEFT_OK : fetch(owner, WEFT_QUEUE_SEGMENT, &file);
    if (status != WEFT_OK) return status;
    status = weft_pages_set_size(file, size);
    if (status == WEFT_OK)
        status = add_fetched(segments, owner->address.socket, WEFT_QUEUE_SEGMENT, file, segment);
    if (!is_own) close(file);
    return status;
}

void weft_segments_mark_own(struct weft_segments *segments, const void *memory, size_t bytes) {
    size_t page = weft_page_size();
    pthread_mutex_lock(&segments->lock);
    /* Callers mark a segment that they have just got, so the search ends at once. */
    for (struct weft_link *at = segments->mappings.first; at; at = at->next) {
        struct weft_shm_mapping *mapping = weft_shm_mapping_at(at);
        size_t offset = (uintptr_t)memory - (uintptr_t)mapping->segment.base;
        if (offset >= mapping->segment.size) continue;
        size_t start = offset / page * page;
        size_t end = weft_min(weft_round_up(offset + bytes, page), mapping->segment.size);
        mapping->own = (struct weft_pages){(char *)mapping->segment.base + start, end - start};
        break;
    }
    pthread_mutex_unlock(&segments->lock);
}

void weft_segments_seal(struct weft_segments *segments, struct weft_segment *segment) {
    struct weft_shm_mapping *mapping = (struct weft_shm_mapping *)segment;
    pthread_mutex_lock(&segments->lock);
    if (mapping->descriptor >= 0) close(mapping->descriptor);
    mapping->descriptor = -1;
    pthread_mutex_unlock(&segments->lock);
}

void weft_segments_release(struct weft_segments *segments, struct weft_segment *segment) {
    struct weft_shm_mapping *mapping = (struct weft_shm_mapping *)segment;
    pthread_mutex_lock(&segments->lock);
    if (--mapping->users == 0) {
        weft_list_remove(&segments->mappings, &mapping->link);
        tdelete(mapping, &segments->by_name, compare_names);
        destroy(mapping);
    }
    pthread_mutex_unlock(&segments->lock);
}
