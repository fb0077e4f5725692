/* Blocks carved from a few large segments, since each segment costs a descriptor. The bookkeeping
 * is in private memory, where no peer's stray put can reach it. */
#include "rma/window/memory.h"

#include "base/allocate.h"
#include "base/bytes.h"
#include "base/error.h"
#include "base/list.h"
#include "dispatch/dispatch.h"
#include "rma/state.h"
#include "weft/window.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <unistd.h>

enum { ALIGNMENT = WEFT_CACHE_LINE, SMALLEST_ARENA = 4 << 20, SIZE_CLASSES = 64 };

struct arena {
    struct weft_link link;
    struct weft_segment *segment;
    struct weft_list blocks; /* all of them, by address; no two free ones are neighbours */
};

struct block {
    struct weft_link in_arena;
    struct weft_link in_class;
    struct arena *arena;
    char *start;
    size_t size;
    bool is_free;
};

struct weft_heap {
    struct weft_worker *worker;
    struct weft_list arenas;
    size_t arena_bytes;
    struct weft_list classes[SIZE_CLASSES]; /* free blocks, by the logarithm of their size */
    void *used;                             /* a search tree of the other blocks, by address */
};

static struct block *block_at(struct weft_link *in_arena) {
    return in_arena ? WEFT_CONTAINER(in_arena, struct block, in_arena) : NULL;
}

static int compare_starts(const void *a, const void *b) {
    uintptr_t first = (uintptr_t)((const struct block *)a)->start;
    uintptr_t second = (uintptr_t)((const struct block *)b)->start;
    return (first > second) - (first < second);
}

static int class_of(size_t size) { return SIZE_CLASSES - 1 - __builtin_clzll(size); }

static void list_as_free(struct weft_heap *heap, struct block *block) {
    block->is_free = true;
    weft_list_prepend(&heap->classes[class_of(block->size)], &block->in_class);
}

static void unlist(struct weft_heap *heap, struct block *block) {
    block->is_free = false;
    weft_list_remove(&heap->classes[class_of(block->size)], &block->in_class);
}

static struct block *find_free(struct weft_heap *heap, size_t size) {
    for (int i = class_of(size); i < SIZE_CLASSES; i++) {
        for (struct weft_link *at = heap->classes[i].first; at; at = at->next) {
            struct block *block = WEFT_CONTAINER(at, struct block, in_class);
            if (block->size >= size) return block;
        }
    }
    return NULL;
}

/* Doubles the heap, which costs only addresses until the pages are used; if a limit forbids that,
 * tries ever less, down to `size`. */
static weft_status create_segment(struct weft_heap *heap, size_t size,
                                  struct weft_segment **segment) {
    for (size_t wish = weft_max(heap->arena_bytes, SMALLEST_ARENA); wish > size; wish /= 2)
        if (weft_segment_create(heap->worker, wish, segment) == WEFT_OK) return WEFT_OK;
    return weft_segment_create(heap->worker, size, segment);
}

static weft_status out_of_memory(void) { return weft_fail_errno(ENOMEM, "weft_memory_allocate"); }

static weft_status add_arena(struct weft_heap *heap, size_t size) {
    struct arena *arena = calloc(1, sizeof *arena);
    struct block *block = malloc(sizeof *block);
    weft_status status =
        arena && block ? create_segment(heap, size, &arena->segment) : out_of_memory();
    if (status != WEFT_OK) {
        free(arena);
        free(block);
        return status;
    }
    *block =
        (struct block){.arena = arena, .start = arena->segment->base, .size = arena->segment->size};
    weft_segment_place(heap->worker, block->start, block->size);
    weft_list_append(&arena->blocks, &block->in_arena);
    weft_list_append(&heap->arenas, &arena->link);
    heap->arena_bytes += block->size;
    list_as_free(heap, block);
    return WEFT_OK;
}

static void remove_arena(struct weft_heap *heap, struct arena *arena) {
    for (struct block *block; (block = block_at(weft_list_pop(&arena->blocks)));) {
        if (block->is_free) {
            unlist(heap, block);
        } else {
            tdelete(block, &heap->used, compare_starts);
        }
        free(block);
    }
    heap->arena_bytes -= arena->segment->size;
    weft_list_remove(&heap->arenas, &arena->link);
    weft_segment_release(heap->worker, arena->segment);
    free(arena);
}

/* Makes `rest` the part of `block` behind its first `size` bytes. */
static void split(struct weft_heap *heap, struct block *block, size_t size, struct block *rest) {
    struct weft_link *next = block->in_arena.next;
    *rest = (struct block){
        .in_arena = {.next = next, .previous = &block->in_arena},
        .arena = block->arena,
        .start = block->start + size,
        .size = block->size - size,
    };
    *(next ? &next->previous : &block->arena->blocks.last) = &rest->in_arena;
    block->in_arena.next = &rest->in_arena;
    block->size = size;
    list_as_free(heap, rest);
}

static weft_status allocate(struct weft_heap *heap, size_t bytes, void *base) {
    if (!base) return weft_fail(WEFT_ERR_ARGUMENT, "weft_memory_allocate: base is null");
    if (bytes > PTRDIFF_MAX)
        return weft_fail(WEFT_ERR_NO_MEMORY,
                         "weft_memory_allocate: %zu bytes are more than any machine's memory",
                         bytes);
    size_t size = weft_round_up(weft_max(bytes, 1), ALIGNMENT);
    weft_status status = find_free(heap, size) ? WEFT_OK : add_arena(heap, size);
    if (status != WEFT_OK) return status;
    struct block *block = find_free(heap, size);
    struct block *rest = block->size > size ? malloc(sizeof *rest) : NULL;
    if ((block->size > size && !rest) || !tsearch(block, &heap->used, compare_starts)) {
        free(rest);
        return out_of_memory();
    }
    unlist(heap, block);
    if (rest) split(heap, block, size, rest);
    memcpy(base, &block->start, sizeof block->start);
    return WEFT_OK;
}

static void absorb_if_free(struct weft_heap *heap, struct block *block, struct block *neighbour) {
    if (!neighbour || !neighbour->is_free) return;
    unlist(heap, neighbour);
    weft_list_remove(&block->arena->blocks, &neighbour->in_arena);
    if (neighbour->start < block->start) block->start = neighbour->start;
    block->size += neighbour->size;
    free(neighbour);
}

/* Gives back the pages that the freed range touches and that now lie wholly in a free block. */
static void discard_pages(struct weft_heap *heap, const struct block *merged, uintptr_t start,
                          uintptr_t end) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    start = weft_max(start / page * page, weft_round_up((uintptr_t)merged->start, page));
    end =
        weft_min(weft_round_up(end, page), ((uintptr_t)merged->start + merged->size) / page * page);
    if (start < end) weft_segment_discard(heap->worker, (void *)start, end - start);
}

static weft_status release(struct weft_heap *heap, void *memory) {
    if (!memory) return WEFT_OK;
    struct block *const *found =
        tfind(&(struct block){.start = memory}, &heap->used, compare_starts);
    if (!found)
        return weft_fail(
            WEFT_ERR_ARGUMENT,
            "weft_memory_free: %p is not from weft_memory_allocate, or is already free", memory);
    struct block *block = *found;
    size_t size = block->size;
    tdelete(block, &heap->used, compare_starts);
    absorb_if_free(heap, block, block_at(block->in_arena.previous));
    absorb_if_free(heap, block, block_at(block->in_arena.next));
    list_as_free(heap, block);
    /* Even from an arena that goes, as a peer may still have it mapped. */
    discard_pages(heap, block, (uintptr_t)memory, (uintptr_t)memory + size);
    if (block->size == block->arena->segment->size) remove_arena(heap, block->arena);
    return WEFT_OK;
}

weft_status weft_memory_allocate(size_t bytes, void *base) {
    weft_status status = weft_call_begin(__func__);
    return status == WEFT_OK ? weft_call_end(allocate(weft_call_worker()->rma->heap, bytes, base))
                             : status;
}

weft_status weft_memory_free(void *memory) {
    weft_status status = weft_call_begin(__func__);
    return status == WEFT_OK ? weft_call_end(release(weft_call_worker()->rma->heap, memory))
                             : status;
}

const struct weft_segment *weft_memory_segment_of(const struct weft_worker *worker,
                                                  const void *memory, size_t bytes) {
    const struct weft_heap *heap = worker->rma->heap;
    for (struct weft_link *at = heap->arenas.first; at; at = at->next) {
        const struct weft_segment *segment = WEFT_CONTAINER(at, struct arena, link)->segment;
        size_t offset = (uintptr_t)memory - (uintptr_t)segment->base;
        if (offset < segment->size && bytes <= segment->size - offset) return segment;
    }
    return NULL;
}

void weft_memory_start(struct weft_worker *worker) {
    worker->rma->heap = weft_allocate_or_die(sizeof *worker->rma->heap, "the allocator");
    worker->rma->heap->worker = worker;
}

void weft_memory_stop(struct weft_worker *worker) {
    struct weft_heap *heap = worker->rma->heap;
    while (heap->arenas.first)
        remove_arena(heap, WEFT_CONTAINER(heap->arenas.first, struct arena, link));
    free(heap);
}
