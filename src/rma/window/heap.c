#include "rma/window/heap.h"

#include "base/bytes.h"
#include "base/error.h"
#include "base/own_pages.h"
#include "dispatch/memory.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    ALIGNMENT = WEFT_CACHE_LINE,
    SMALLEST_ARENA = 4 << 20,
    STEP_BITS = 3, /* each doubling of the size is divided into 8 classes */
    STEPS = 1 << STEP_BITS
};

struct arena {
    struct weft_link link;
    struct weft_segment *segment;
    struct weft_own_pages pages;
    size_t page_size;
    struct weft_list blocks; /* all of them, by address; no two free ones are neighbours */
};

/* Addresses from `start` up to `end`. */
struct range {
    uintptr_t start;
    uintptr_t end;
};

struct weft_heap_block {
    struct weft_link in_arena;
    struct arena *arena;
    struct range range;
    bool is_free;
    struct weft_entry in_used;

    /* While it is free. */
    unsigned size_class;
    struct weft_link in_class;
    struct range cached;        /* covers all of it that was used since its pages last went back */
    struct weft_link in_cached; /* unless that is nothing */
};

static size_t length(struct range range) { return range.end - range.start; }

static struct weft_heap_block *block_at(struct weft_link *in_arena) {
    return in_arena ? WEFT_CONTAINER(in_arena, struct weft_heap_block, in_arena) : NULL;
}

static struct weft_heap_block *free_block_at(struct weft_link *in_class) {
    return WEFT_CONTAINER(in_class, struct weft_heap_block, in_class);
}

static unsigned class_of(size_t size) {
    size_t units = size / ALIGNMENT;
    if (units < STEPS) return (unsigned)units;
    unsigned shift = 63 - (unsigned)__builtin_clzll(units) - STEP_BITS;
    return shift * STEPS + (unsigned)(units >> shift);
}

static void list_as_free(struct weft_heap *heap, struct weft_heap_block *block) {
    unsigned size_class = block->size_class = class_of(length(block->range));
    block->is_free = true;
    weft_list_prepend(&heap->classes[size_class], &block->in_class);
    heap->occupied[size_class / 64] |= UINT64_C(1) << size_class % 64;
    if (length(block->cached) == 0) return;
    heap->cached_bytes += length(block->cached);
    weft_list_append(&heap->cached, &block->in_cached);
}

static void unlist(struct weft_heap *heap, struct weft_heap_block *block) {
    assert(block->is_free);
    unsigned size_class = block->size_class;
    block->is_free = false;
    weft_list_remove(&heap->classes[size_class], &block->in_class);
    if (!heap->classes[size_class].first)
        heap->occupied[size_class / 64] &= ~(UINT64_C(1) << size_class % 64);
    if (length(block->cached) == 0) return;
    heap->cached_bytes -= length(block->cached);
    weft_list_remove(&heap->cached, &block->in_cached);
}

/* Any block of a higher class fits. Of the size's own class only the newest is tried, so that many
 * blocks that are slightly too small cost nothing. */
static struct weft_heap_block *find_free(const struct weft_heap *heap, size_t size) {
    unsigned own = class_of(size);
    struct weft_link *newest = heap->classes[own].first;
    if (newest && length(free_block_at(newest)->range) >= size) return free_block_at(newest);
    uint64_t higher = ~UINT64_C(1) << own % 64;
    for (unsigned word = own / 64; word < WEFT_HEAP_CLASSES / 64; word++, higher = UINT64_MAX) {
        uint64_t found = heap->occupied[word] & higher;
        if (found)
            return free_block_at(heap->classes[word * 64 + (unsigned)__builtin_ctzll(found)].first);
    }
    return NULL;
}

static weft_status out_of_memory(void) { return weft_fail_errno(ENOMEM, "weft_memory_allocate"); }

/* Doubles the heap, which costs only addresses until the pages are used; if a limit forbids that,
 * tries ever less, down to `size`. */
static weft_status create_segment(struct weft_heap *heap, size_t size,
                                  struct weft_segment **segment) {
    for (size_t wish = weft_max(heap->arena_bytes, SMALLEST_ARENA); wish > size; wish /= 2)
        if (weft_segment_create(heap->worker, wish, segment) == WEFT_OK) return WEFT_OK;
    return weft_segment_create(heap->worker, size, segment);
}

static weft_status add_arena(struct weft_heap *heap, size_t size, struct weft_heap_block **whole) {
    struct arena *arena = calloc(1, sizeof *arena);
    struct weft_heap_block *block = calloc(1, sizeof *block);
    weft_status status =
        arena && block ? create_segment(heap, size, &arena->segment) : out_of_memory();
    if (status != WEFT_OK) {
        free(arena);
        free(block);
        return status;
    }
    const struct weft_segment *segment = arena->segment;
    weft_segment_place(heap->worker, segment->base, segment->size);
    weft_own_pages_add(&arena->pages, segment->base, segment->size);
    arena->page_size = (size_t)sysconf(_SC_PAGESIZE);
    block->arena = arena;
    block->range.start = (uintptr_t)segment->base;
    block->range.end = block->range.start + segment->size;
    weft_list_append(&arena->blocks, &block->in_arena);
    weft_list_append(&heap->arenas, &arena->link);
    heap->arena_bytes += segment->size;
    list_as_free(heap, block);
    *whole = block;
    return WEFT_OK;
}

static void remove_arena(struct weft_heap *heap, struct arena *arena) {
    for (struct weft_heap_block *block; (block = block_at(weft_list_pop(&arena->blocks)));) {
        if (block->is_free) {
            unlist(heap, block);
        } else {
            weft_queues_remove(&heap->used, &block->in_used);
        }
        free(block);
    }
    heap->arena_bytes -= arena->segment->size;
    weft_list_remove(&heap->arenas, &arena->link);
    weft_own_pages_remove(&arena->pages);
    weft_segment_release(heap->worker, arena->segment);
    free(arena);
}

/* Gives a free block's pages back to the system, and its arena if that is empty. */
static void evict(struct weft_heap *heap, struct weft_heap_block *block) {
    /* Even from an arena that goes, as a peer may still have it mapped. */
    weft_segment_discard(heap->worker, (void *)block->cached.start, length(block->cached));
    heap->cached_bytes -= length(block->cached);
    weft_list_remove(&heap->cached, &block->in_cached);
    block->cached = (struct range){0};
    if (length(block->range) == block->arena->segment->size) remove_arena(heap, block->arena);
}

static void evict_down_to(struct weft_heap *heap, size_t bytes) {
    while (heap->cached_bytes > bytes)
        evict(heap, WEFT_CONTAINER(heap->cached.first, struct weft_heap_block, in_cached));
}

/* For a size that find_free has no block for. */
__attribute__((cold)) static weft_status grow(struct weft_heap *heap, size_t size,
                                              struct weft_heap_block **block) {
    if (add_arena(heap, size, block) == WEFT_OK) return WEFT_OK;
    /* A limit has run out. Try the blocks that were passed over, and then without empty arenas. */
    for (struct weft_link *at = heap->classes[class_of(size)].first; at; at = at->next) {
        *block = free_block_at(at);
        if (length((*block)->range) >= size) return WEFT_OK;
    }
    evict_down_to(heap, 0);
    return add_arena(heap, size, block);
}

/* Cuts an unlisted block down to `size`. The spare block becomes the free rest. */
static void split(struct weft_heap *heap, struct weft_heap_block *block, size_t size) {
    struct weft_heap_block *rest = heap->spare;
    struct weft_link *next = block->in_arena.next;
    uintptr_t cut = block->range.start + size;
    heap->spare = NULL;
    rest->arena = block->arena;
    rest->range = (struct range){cut, block->range.end};
    rest->cached =
        (struct range){weft_max(block->cached.start, cut), weft_max(block->cached.end, cut)};
    rest->in_arena = (struct weft_link){.next = next, .previous = &block->in_arena};
    *(next ? &next->previous : &block->arena->blocks.last) = &rest->in_arena;
    block->in_arena.next = &rest->in_arena;
    block->range.end = cut;
    list_as_free(heap, rest);
}

static weft_status carve(struct weft_heap *heap, size_t size, void **memory) {
    if (!heap->spare) heap->spare = malloc(sizeof *heap->spare);
    if (!heap->spare) return out_of_memory();
    struct weft_heap_block *block = find_free(heap, size);
    if (!block) {
        weft_status status = grow(heap, size, &block);
        if (status != WEFT_OK) return status;
    }
    unlist(heap, block);
    if (length(block->range) > size) split(heap, block, size);
    block->in_used.key = (struct weft_key){.context = block->range.start};
    weft_queues_append(&heap->used, &block->in_used);
    *memory = (void *)block->range.start;
    return WEFT_OK;
}

static struct range covering(struct range a, struct range b) {
    return (struct range){weft_min(a.start, b.start), weft_max(a.end, b.end)};
}

static void absorb_if_free(struct weft_heap *heap, struct weft_heap_block *block,
                           struct weft_heap_block *neighbour) {
    if (!neighbour || !neighbour->is_free) return;
    unlist(heap, neighbour);
    weft_list_remove(&block->arena->blocks, &neighbour->in_arena);
    block->range = covering(block->range, neighbour->range);
    if (length(neighbour->cached) > 0) block->cached = covering(block->cached, neighbour->cached);
    if (heap->spare) free(heap->spare);
    heap->spare = neighbour;
}

/* Finishes freeing the block that was freed last. */
static void merge_last_freed(struct weft_heap *heap) {
    struct weft_heap_block *block = heap->last_freed;
    if (!block) return;
    heap->last_freed = NULL;
    weft_queues_remove(&heap->used, &block->in_used);
    block->cached = block->range;
    absorb_if_free(heap, block, block_at(block->in_arena.previous));
    absorb_if_free(heap, block, block_at(block->in_arena.next));
    /* Only whole pages can go back, so the free parts of the first and last page count too. */
    size_t page = block->arena->page_size;
    block->cached.start = weft_max(block->cached.start & ~(page - 1), block->range.start);
    block->cached.end = weft_min((block->cached.end + page - 1) & ~(page - 1), block->range.end);
    list_as_free(heap, block);
    /* A block that could never stay need not push out the others first. */
    if (length(block->cached) > WEFT_HEAP_CACHE_BYTES) evict(heap, block);
}

weft_status weft_heap_allocate(struct weft_heap *heap, size_t bytes, void **memory) {
    assert(bytes <= PTRDIFF_MAX);
    size_t size = weft_round_up(weft_max(bytes, 1), ALIGNMENT);
    if (heap->last_freed && length(heap->last_freed->range) == size) {
        *memory = (void *)heap->last_freed->range.start;
        heap->last_freed = NULL;
        return WEFT_OK;
    }
    merge_last_freed(heap);
    return carve(heap, size, memory);
}

bool weft_heap_free(struct weft_heap *heap, void *memory) {
    struct weft_entry *entry =
        weft_queues_front(&heap->used, &(struct weft_key){.context = (uintptr_t)memory});
    if (!entry) return false;
    struct weft_heap_block *block = WEFT_CONTAINER(entry, struct weft_heap_block, in_used);
    if (block == heap->last_freed) return false;
    merge_last_freed(heap);
    heap->last_freed = block;
    if (length(block->range) > WEFT_HEAP_CACHE_BYTES) merge_last_freed(heap);
    evict_down_to(heap, WEFT_HEAP_CACHE_BYTES - (heap->last_freed ? length(block->range) : 0));
    return true;
}

const struct weft_segment *weft_heap_segment_of(const struct weft_heap *heap, const void *memory,
                                                size_t bytes) {
    for (struct weft_link *at = heap->arenas.first; at; at = at->next) {
        const struct weft_segment *segment = WEFT_CONTAINER(at, struct arena, link)->segment;
        size_t offset = (uintptr_t)memory - (uintptr_t)segment->base;
        if (offset < segment->size && bytes <= segment->size - offset) return segment;
    }
    return NULL;
}

void weft_heap_clear(struct weft_heap *heap) {
    while (heap->arenas.first)
        remove_arena(heap, WEFT_CONTAINER(heap->arenas.first, struct arena, link));
    assert(heap->cached_bytes == 0);
    weft_queues_clear(&heap->used);
    free(heap->spare);
    heap->spare = heap->last_freed = NULL;
}
