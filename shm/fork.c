#include "shm/fork.h"

#include "base/bytes.h"
#include "base/error.h"
#include "base/log.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

/* One for the process, because fork's handlers take no argument. */
static struct {
    pthread_mutex_t lock;
    bool has_handlers;
    struct weft_list transports;
} watched = {.lock = PTHREAD_MUTEX_INITIALIZER};

static struct weft_shm *transport_at(struct weft_link *link) {
    return WEFT_CONTAINER(link, struct weft_shm, among_watched);
}

static struct weft_pages all_of(const struct weft_shm_mapping *mapping) {
    return (struct weft_pages){mapping->segment.base, mapping->segment.size};
}

/* Widens what the child inherits of a segment to `pages`, if the budget allows. */
static void widen(struct weft_shm_mapping *mapping, struct weft_pages pages, uint64_t *budget) {
    if (pages.bytes == mapping->inherited.bytes) return;
    size_t before = weft_pages_copy_used(mapping->inherited, NULL);
    size_t more = weft_max(weft_pages_copy_used(pages, NULL), before) - before;
    if (more > *budget) {
        weft_log(WEFT_LOG_INFO, "too little memory to copy %zu bytes at %p for a forked child",
                 more, (void *)pages.start);
        return;
    }
    *budget -= more;
    mapping->inherited = pages;
}

static void choose_inherited(struct weft_shm *shm) {
    /* All ranks of the node may be forking at this moment. */
    uint64_t budget = weft_pages_available() / 2 / weft_max(shm->peer_count, 1);
    /* Oldest first, which is the queue: a signal handler of the library may touch it. */
    for (struct weft_link *at = shm->segments.mappings.last; at; at = at->previous) {
        struct weft_shm_mapping *mapping = weft_shm_mapping_at(at);
        mapping->inherited = (struct weft_pages){0};
        widen(mapping, mapping->own, &budget);
    }
    for (struct weft_link *at = shm->segments.mappings.last; at; at = at->previous) {
        struct weft_shm_mapping *mapping = weft_shm_mapping_at(at);
        if (mapping->segment.name != WEFT_QUEUE_SEGMENT && !mapping->segment.is_internal)
            widen(mapping, all_of(mapping), &budget);
    }
}

/* Null if there is nothing to copy, or no room for it. */
static char *copy_of(struct weft_pages pages) {
    if (pages.bytes == 0) return NULL;
    char *copy = mmap(NULL, pages.bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (copy == MAP_FAILED) return NULL;
    /* With huge pages, a copy of scattered data would take far more than its budget. */
    madvise(copy, pages.bytes, MADV_NOHUGEPAGE);
    weft_pages_copy_used(pages, copy);
    return copy;
}

/* The copies are made in the parent, since it and its peers go on writing once it has forked. The
 * locks are held until then, so that the child finds every segment and descriptor in the tables. */
static void before_fork(void) {
    pthread_mutex_lock(&watched.lock);
    for (struct weft_link *link = watched.transports.first; link; link = link->next) {
        struct weft_shm *shm = transport_at(link);
        pthread_mutex_lock(&shm->segments.lock);
        choose_inherited(shm);
        for (struct weft_link *at = shm->segments.mappings.first; at; at = at->next) {
            struct weft_shm_mapping *mapping = weft_shm_mapping_at(at);
            mapping->copy = copy_of(mapping->inherited);
            /* Otherwise an earlier handler in the child could map something else in the gap. */
            weft_pages_set_inherited(mapping->segment.base, mapping->segment.size, true);
        }
    }
}

static void after_fork_in_parent(void) {
    int saved_errno = errno;
    for (struct weft_link *link = watched.transports.first; link; link = link->next) {
        struct weft_segments *segments = &transport_at(link)->segments;
        for (struct weft_link *at = segments->mappings.first; at; at = at->next) {
            struct weft_shm_mapping *mapping = weft_shm_mapping_at(at);
            weft_pages_set_inherited(mapping->segment.base, mapping->segment.size, false);
            if (mapping->copy) munmap(mapping->copy, mapping->inherited.bytes);
        }
        pthread_mutex_unlock(&segments->lock);
    }
    pthread_mutex_unlock(&watched.lock);
    errno = saved_errno;
}

/* The addresses stay taken, so that an access to what was not copied always faults. */
static void replace_by_copy(const struct weft_shm_mapping *mapping) {
    struct weft_pages all = all_of(mapping);
    struct weft_pages inherited = mapping->inherited;
    if (mmap(all.start, all.bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
        MAP_FAILED)
        munmap(all.start, all.bytes);
    if (mapping->copy)
        mremap(mapping->copy, inherited.bytes, inherited.bytes, MREMAP_MAYMOVE | MREMAP_FIXED,
               inherited.start);
    if (mapping->descriptor >= 0) close(mapping->descriptor);
}

/* The transports are dead in the child, and its own forks are ordinary ones. */
static void after_fork_in_child(void) {
    for (struct weft_link *link; (link = weft_list_pop(&watched.transports));) {
        struct weft_segments *segments = &transport_at(link)->segments;
        for (struct weft_link *at = segments->mappings.first; at; at = at->next)
            replace_by_copy(weft_shm_mapping_at(at));
        close(segments->queue_file);
        weft_handover_close_sockets(&segments->server);
        pthread_mutex_unlock(&segments->lock);
    }
    pthread_mutex_unlock(&watched.lock);
}

weft_status weft_fork_watch(struct weft_shm *shm) {
    pthread_mutex_lock(&watched.lock);
    int error = watched.has_handlers
                    ? 0
                    : pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
    watched.has_handlers = !error;
    if (!error) weft_list_append(&watched.transports, &shm->among_watched);
    pthread_mutex_unlock(&watched.lock);
    return error ? weft_fail_errno(error, "cannot prepare shared memory for fork") : WEFT_OK;
}

void weft_fork_unwatch(struct weft_shm *shm) {
    pthread_mutex_lock(&watched.lock);
    if (weft_list_holds(&watched.transports, &shm->among_watched))
        weft_list_remove(&watched.transports, &shm->among_watched);
    pthread_mutex_unlock(&watched.lock);
}
