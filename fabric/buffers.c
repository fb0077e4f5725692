#include "fabric/buffers.h"

#include "base/bytes.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

/* Buffers in one mapping. */
struct block {
    struct weft_link link;
    char *memory;
    size_t bytes;
    void *descriptors[WEFT_MAX_RAILS];
    size_t count;
    struct weft_pool_buffer buffers[];
};

static struct block *block_of(struct weft_link *link) {
    return WEFT_CONTAINER(link, struct block, link);
}

/* The registrations last until their rails are closed. */
static int register_block(const struct weft_pool *pool, struct weft_network *network,
                          struct block *block) {
    struct weft_rail_registration *made[WEFT_MAX_RAILS];
    for (unsigned rail = pool->first_rail; rail < pool->first_rail + pool->rails; rail++) {
        int error = weft_rail_register(&network->rails[rail], block->memory, block->bytes,
                                       pool->access, &made[rail]);
        if (error) {
            while (rail-- > pool->first_rail)
                weft_rail_deregister(&network->rails[rail], made[rail]);
            return error;
        }
        block->descriptors[rail] = made[rail]->descriptor;
    }
    return 0;
}

static int map_block(const struct weft_pool *pool, struct weft_network *network,
                     struct block *block) {
    block->memory =
        mmap(NULL, block->bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block->memory == MAP_FAILED) return -errno;
    int error = network->rails[0].registers_local ? register_block(pool, network, block) : 0;
    if (error) munmap(block->memory, block->bytes);
    return error;
}

int weft_pool_grow(struct weft_pool *pool, struct weft_network *network, size_t count) {
    size_t stride = weft_round_up(pool->capacity, WEFT_CACHE_LINE);
    struct block *block = calloc(1, sizeof *block + count * sizeof *block->buffers);
    if (!block) return -FI_ENOMEM;
    block->bytes = count * stride;
    block->count = count;
    int error = map_block(pool, network, block);
    if (error) {
        free(block);
        return error;
    }
    for (size_t i = 0; i < count; i++) {
        block->buffers[i] =
            (struct weft_pool_buffer){.post = {.kind = pool->kind, .rail = WEFT_NO_RAIL},
                                      .bytes = block->memory + i * stride,
                                      .descriptors = block->descriptors};
        weft_list_append(&pool->idle, &block->buffers[i].link);
    }
    weft_list_append(&pool->blocks, &block->link);
    pool->count += count;
    pool->idle_count += count;
    return 0;
}

void weft_pool_free(struct weft_pool *pool) {
    while (pool->blocks.first) {
        struct block *block = block_of(weft_list_pop(&pool->blocks));
        munmap(block->memory, block->bytes);
        free(block);
    }
}

void weft_pool_collect(struct weft_pool *pool, unsigned rail, struct weft_list *list) {
    for (struct weft_link *link = pool->blocks.first; link; link = link->next) {
        struct block *block = block_of(link);
        for (size_t i = 0; i < block->count; i++)
            if (block->buffers[i].post.rail == rail)
                weft_list_append(list, &block->buffers[i].link);
    }
}
