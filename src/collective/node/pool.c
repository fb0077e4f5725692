#include "collective/node/pool.h"

#include "base/allocate.h"
#include "base/settings.h"
#include "dispatch/dispatch.h"

#include <stdlib.h>

/* Each segment holds a descriptor, so they double in size up to these limits. Memory that no large
 * collective has touched is only address space. */
enum { MOST_AREAS = 64, MOST_BYTES = 1 << 30 };

/* A segment: the members' pages of all its areas, and then their buffers. It stays mapped until the
 * worker stops. */
struct mapping {
    struct weft_link link;
    struct weft_segment *segment;
    int owner;
    uint64_t name;
};

/* An area, as the rank that has made it knows it. */
struct weft_lease {
    struct weft_link link;
    struct weft_segment *segment;
    size_t index;
};

void weft_area_pool_start(struct weft_area_pool *pool, struct weft_worker *worker) {
    *pool = (struct weft_area_pool){worker, .buffer_bytes = WEFT_MEMBER_PAGE, .locality = {-1, -1}};
    while (pool->buffer_bytes < weft_settings.collective_buffer) pool->buffer_bytes *= 2;
    for (int rank = 0; rank < worker->job.size; rank++)
        pool->neighbour_count += weft_capabilities_to(worker, rank)->maps_memory;
    pool->neighbours = weft_allocate_or_die((pool->neighbour_count + 1) * sizeof(int), "a node");
    for (int rank = 0, count = 0; rank < worker->job.size; rank++)
        if (weft_capabilities_to(worker, rank)->maps_memory) pool->neighbours[count++] = rank;
}

void weft_area_pool_stop(struct weft_area_pool *pool) {
    while (pool->retired.first)
        free(WEFT_CONTAINER(weft_list_pop(&pool->retired), struct weft_lease, link));
    while (pool->mappings.first) {
        struct mapping *mapping =
            WEFT_CONTAINER(weft_list_pop(&pool->mappings), struct mapping, link);
        weft_segment_release(pool->worker, mapping->segment);
        free(mapping);
    }
    free(pool->neighbours);
}

static size_t area_bytes(const struct weft_area_pool *pool) {
    return pool->neighbour_count * (WEFT_MEMBER_PAGE + pool->buffer_bytes);
}

static size_t areas_in(const struct weft_area_pool *pool, const struct weft_segment *segment) {
    return segment ? segment->size / area_bytes(pool) : 0;
}

/* Creates a segment with that many areas, or with 0 attaches a neighbour's. */
static struct weft_segment *map_segment(struct weft_area_pool *pool, int owner, uint64_t name,
                                        size_t areas) {
    struct mapping *mapping = malloc(sizeof *mapping);
    if (!mapping) return NULL;
    weft_status status =
        areas > 0 ? weft_segment_create(pool->worker, areas * area_bytes(pool), &mapping->segment)
                  : weft_segment_attach(pool->worker, owner, name, &mapping->segment);
    if (status != WEFT_OK) {
        free(mapping);
        return NULL;
    }
    mapping->owner = owner;
    mapping->name = areas > 0 ? mapping->segment->name : name;
    weft_list_prepend(&pool->mappings, &mapping->link);
    return mapping->segment;
}

static struct weft_segment *find_segment(struct weft_area_pool *pool, int owner, uint64_t name) {
    for (struct weft_link *link = pool->mappings.first; link; link = link->next) {
        const struct mapping *mapping = WEFT_CONTAINER(link, struct mapping, link);
        if (mapping->owner == owner && mapping->name == name) return mapping->segment;
    }
    return map_segment(pool, owner, name, 0);
}

static struct weft_member_page *page_in(const struct weft_area_pool *pool,
                                        const struct weft_segment *segment, size_t index,
                                        size_t neighbour) {
    size_t page = index * pool->neighbour_count + neighbour;
    return (void *)((char *)segment->base + page * WEFT_MEMBER_PAGE);
}

static struct weft_lease *reuse_lease(struct weft_area_pool *pool) {
    for (int tries = 0; tries < 4 && pool->retired.first; tries++) {
        struct weft_lease *lease =
            WEFT_CONTAINER(weft_list_pop(&pool->retired), struct weft_lease, link);
        /* Pairs with the release in weft_area_leave: nobody touches the area any more. */
        if (atomic_load_explicit(&page_in(pool, lease->segment, lease->index, 0)->users,
                                 memory_order_acquire) == 0)
            return lease;
        weft_list_append(&pool->retired, &lease->link);
    }
    return NULL;
}

static bool add_segment(struct weft_area_pool *pool) {
    size_t most = weft_min(MOST_AREAS, MOST_BYTES / area_bytes(pool));
    size_t areas = weft_max(weft_min(2 * areas_in(pool, pool->filling), most), 1);
    int me = pool->worker->job.rank;
    pool->filling = map_segment(pool, me, 0, areas);
    if (!pool->filling && areas > 1) pool->filling = map_segment(pool, me, 0, 1);
    pool->filled = 0;
    return pool->filling != NULL;
}

static struct weft_lease *new_lease(struct weft_area_pool *pool) {
    if (pool->filled == areas_in(pool, pool->filling) && !add_segment(pool)) return NULL;
    struct weft_lease *lease = malloc(sizeof *lease);
    if (lease) *lease = (struct weft_lease){.segment = pool->filling, .index = pool->filled++};
    return lease;
}

static void find_members(struct weft_area *area, const struct weft_area_pool *pool,
                         const struct weft_rank_map *map, const struct weft_segment *segment,
                         size_t index) {
    char *buffers = (char *)page_in(pool, segment, areas_in(pool, segment), 0);
    size_t neighbour = 0;
    for (int member = 0; member < area->hierarchy.count; member++) {
        int peer = weft_rank_map_job_rank_at(map, map->group_starts[map->group] + member);
        while (pool->neighbours[neighbour] != peer) neighbour++;
        area->members[member] = (struct weft_area_member){
            page_in(pool, segment, index, neighbour),
            buffers + (index * pool->neighbour_count + neighbour) * pool->buffer_bytes, peer};
    }
}

static struct weft_area *enter(struct weft_area_pool *pool, const struct weft_rank_map *map,
                               const struct weft_segment *segment, size_t index) {
    int count = weft_rank_map_group_size(map, map->group);
    int me = map->position - map->group_starts[map->group];
    struct weft_area *area = calloc(1, sizeof *area + (size_t)count * sizeof *area->members);
    if (!area) return NULL;
    if (!weft_hierarchy_allocate(&area->hierarchy, count, me)) {
        free(area);
        return NULL;
    }
    find_members(area, pool, map, segment, index);
    area->worker = pool->worker;
    area->slot_bytes = pool->buffer_bytes / WEFT_SLOTS;
    area->all_passed.serial = 1;
    area->own = area->members[me].page;
    memset(area->own, 0, offsetof(struct weft_member_page, users));
    area->own->locality = pool->locality;
    area->users = &page_in(pool, segment, index, 0)->users;
    /* Relaxed: the messages that set the area up order this before its maker's leaving. */
    atomic_fetch_add_explicit(area->users, 1, memory_order_relaxed);
    return area;
}

static bool areas_are_possible(const struct weft_area_pool *pool) {
    return weft_settings.shm_direct && pool->neighbour_count > 1 &&
           pool->neighbour_count <= UINT16_MAX;
}

struct weft_area *weft_area_create(struct weft_area_pool *pool, const struct weft_rank_map *map,
                                   struct weft_area_address *address) {
    if (!areas_are_possible(pool)) return NULL;
    struct weft_lease *lease = reuse_lease(pool);
    if (!lease) lease = new_lease(pool);
    if (!lease) return NULL;
    struct weft_area *area = enter(pool, map, lease->segment, lease->index);
    if (!area) {
        weft_list_append(&pool->retired, &lease->link);
        return NULL;
    }
    area->lease = lease;
    *address = (struct weft_area_address){lease->segment->name, lease->index + 1};
    return area;
}

struct weft_area *weft_area_join(struct weft_area_pool *pool, const struct weft_rank_map *map,
                                 const struct weft_area_address *address) {
    if (address->index_plus_one == 0 || !areas_are_possible(pool)) return NULL;
    int owner = weft_rank_map_job_rank_at(map, map->group_starts[map->group]);
    struct weft_segment *segment = find_segment(pool, owner, address->segment);
    if (address->index_plus_one > areas_in(pool, segment)) return NULL;
    return enter(pool, map, segment, address->index_plus_one - 1);
}

void weft_area_open(struct weft_area *area, int64_t number) {
    for (int member = 0; member < area->hierarchy.count; member++)
        area->hierarchy.relatives[member].locality = area->members[member].page->locality;
    weft_hierarchy_arrange(&area->hierarchy);
    /* Relaxed: until it is seen, this member only seems further behind than it is. */
    atomic_store_explicit(&area->own->serial, (uint64_t)number + 1, memory_order_relaxed);
}

void weft_area_leave(struct weft_area_pool *pool, struct weft_area *area) {
    if (!area) return;
    if (area->lease) weft_list_append(&pool->retired, &area->lease->link);
    /* Pairs with the acquire in reuse_lease. */
    atomic_fetch_sub_explicit(area->users, 1, memory_order_release);
    weft_hierarchy_clear(&area->hierarchy);
    free(area);
}
