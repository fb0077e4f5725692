/* Registering memory, through a cache where the provider pins it. A registration that nobody uses
 * stays until its pages change or the cache is full. */
#include "base/bytes.h"
#include "base/counters.h"
#include "base/settings.h"
#include "fabric/limits.h"
#include "fabric/presets.h"
#include "fabric/region.h"

#include <stdlib.h>

enum { MOST_CACHED = 1024 };

static struct weft_rail_registration *registration_of(struct weft_link *link) {
    return WEFT_CONTAINER(link, struct weft_rail_registration, link);
}

/* Peers get one address for all rails. Where that is an offset, it must be 0 in each. */
static bool covers(const struct weft_rail *rail, const struct weft_rail_registration *outer,
                   const struct weft_rail_registration *inner) {
    if (inner->access & (FI_REMOTE_READ | FI_REMOTE_WRITE) && outer->start != inner->start &&
        weft_region_uses_offsets(rail))
        return false;
    return outer->start <= inner->start &&
           inner->start + inner->bytes <= outer->start + outer->bytes &&
           !(inner->access & ~outer->access);
}

static void destroy(struct weft_rail *rail, struct weft_rail_registration *registration) {
    weft_list_remove(&rail->registrations, &registration->link);
    fi_close(&registration->region->fid);
    free(registration);
}

/* Nobody else will be given it, and it ends with its last user. */
static void evict(struct weft_rail *rail, struct weft_rail_registration *registration) {
    weft_monitor_remove(&registration->range);
    registration->is_cached = false;
    weft_list_remove(&rail->cache.entries, &registration->link);
    weft_list_append(&rail->registrations, &registration->link);
    rail->cache.count--;
    if (registration->users > 0) return;
    rail->cache.idle_bytes -= registration->bytes;
    destroy(rail, registration);
}

/* Evicts idle entries, the least recently used first. */
static void shrink(struct weft_rail *rail, size_t count, size_t idle_bytes) {
    struct weft_registration_cache *cache = &rail->cache;
    for (struct weft_link *link = cache->entries.last, *previous;
         link && (cache->count > count || cache->idle_bytes > idle_bytes); link = previous) {
        previous = link->previous;
        if (registration_of(link)->users == 0) evict(rail, registration_of(link));
    }
}

void weft_rail_unpin_freed_memory(struct weft_rail *rail) {
    unsigned changes = weft_monitor_changes();
    if (changes == rail->cache.changes_seen) return;
    rail->cache.changes_seen = changes;
    for (struct weft_link *link = rail->cache.entries.first, *next; link; link = next) {
        next = link->next;
        /* Relaxed: weft_monitor_changes has ordered it. */
        if (atomic_load_explicit(&registration_of(link)->range.has_changed, memory_order_relaxed))
            evict(rail, registration_of(link));
    }
}

/* The provider needs locked memory too, and cannot make the cache give way. */
static void start_cache(struct weft_rail *rail) {
    size_t limit = weft_min(weft_settings.registration_cache, weft_limits_locked_memory() / 8);
    bool caches = limit > 0 && rail->provider->pins_memory && !weft_presets_user_controls_cache() &&
                  weft_monitor_acquire();
    rail->cache.is_started = true;
    rail->cache.most_idle_bytes = caches ? limit : 0;
}

static struct weft_rail_registration *reuse(struct weft_rail *rail,
                                            const struct weft_rail_registration *wanted) {
    struct weft_link *link = rail->cache.entries.first;
    while (link && !covers(rail, registration_of(link), wanted)) link = link->next;
    if (!link) return NULL;
    struct weft_rail_registration *found = registration_of(link);
    if (!weft_monitor_is_intact(&found->range)) {
        evict(rail, found);
        return NULL;
    }
    if (found->users++ == 0) rail->cache.idle_bytes -= found->bytes;
    weft_list_remove(&rail->cache.entries, link);
    weft_list_prepend(&rail->cache.entries, link);
    return found;
}

static bool make_room_for(struct weft_rail *rail, const struct weft_rail_registration *made) {
    if (made->bytes == 0 || made->bytes > rail->cache.most_idle_bytes) return false;
    for (struct weft_link *link = rail->cache.entries.first, *next; link; link = next) {
        next = link->next;
        if (covers(rail, made, registration_of(link))) evict(rail, registration_of(link));
    }
    shrink(rail, MOST_CACHED - 1, SIZE_MAX);
    return rail->cache.count < MOST_CACHED;
}

static int open_region(struct weft_rail *rail, void *memory, struct weft_rail_registration *made) {
    int error = weft_region_open(rail, memory, made->bytes, made->access, &made->region);
    if (error == -FI_ENOMEM && rail->cache.idle_bytes > 0) {
        shrink(rail, 0, 0);
        error = weft_region_open(rail, memory, made->bytes, made->access, &made->region);
    }
    rail->lacked_memory = error == -FI_ENOMEM;
    return error;
}

int weft_rail_register(struct weft_rail *rail, void *memory, size_t bytes, uint64_t access,
                       struct weft_rail_registration **registration) {
    struct weft_rail_registration wanted = {
        .start = (uintptr_t)memory, .bytes = bytes, .access = access, .users = 1};
    if (!rail->cache.is_started) start_cache(rail);
    weft_rail_unpin_freed_memory(rail);
    struct weft_rail_registration *made = reuse(rail, &wanted);
    if (made) {
        *registration = made;
        return 0;
    }
    made = malloc(sizeof *made);
    if (!made) return -FI_ENOMEM;
    *made = wanted;
    /* Monitored first, so that no change can fall between the two. */
    made->is_cached = make_room_for(rail, made) && weft_monitor_add(&made->range, memory, bytes);
    int error = open_region(rail, memory, made);
    if (error) {
        if (made->is_cached) weft_monitor_remove(&made->range);
        free(made);
        return error;
    }
    weft_count(WEFT_COUNT_FABRIC_REGISTRATIONS, 1);
    made->descriptor = fi_mr_desc(made->region);
    weft_list_prepend(made->is_cached ? &rail->cache.entries : &rail->registrations, &made->link);
    rail->cache.count += made->is_cached;
    *registration = made;
    return 0;
}

void weft_rail_deregister(struct weft_rail *rail, struct weft_rail_registration *registration) {
    if (--registration->users > 0) return;
    if (!registration->is_cached) {
        destroy(rail, registration);
        return;
    }
    rail->cache.idle_bytes += registration->bytes;
    shrink(rail, MOST_CACHED, rail->cache.most_idle_bytes);
}

void weft_rail_revoke(struct weft_rail *rail, struct weft_rail_registration *registration) {
    if (registration->is_cached) evict(rail, registration);
    if (--registration->users == 0) destroy(rail, registration);
}

void weft_rail_close_regions(struct weft_rail *rail) {
    while (rail->cache.entries.first) evict(rail, registration_of(rail->cache.entries.first));
    while (rail->registrations.first) destroy(rail, registration_of(rail->registrations.first));
    if (rail->cache.most_idle_bytes > 0) weft_monitor_release();
    rail->cache = (struct weft_registration_cache){0};
}
