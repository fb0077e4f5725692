/* The memory for frames: one pool for sending and one for receiving, which all peers share.
 *
 * A peer that stands still keeps the buffers that it has. So that no number of such peers can hold
 * up the others, a pool grows, by at most about one buffer for each peer. */
#include "base/bytes.h"
#include "base/clock.h"
#include "fabric/state.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    FIRST_BYTES = 2 * 1024 * 1024,
    FEWEST_BUFFERS = 32,
    SPARE_BUFFERS = 8, /* a pool grows by this many when fewer are left in circulation */
    PERIOD_NS = 1000 * 1000
};

/* Buffers in one registered mapping, with a cache line to spare at its end. */
struct block {
    struct weft_link link;
    char *memory;
    size_t bytes;
    struct weft_post posts[];
};

static struct block *block_of(struct weft_link *link) {
    return WEFT_CONTAINER(link, struct block, link);
}

size_t weft_buffers_capacity(const struct weft_fabric *fabric) {
    return sizeof(struct weft_fabric_header) + fabric->network.rails[0].provider->max_frame;
}

static size_t first_count(const struct weft_fabric *fabric) {
    return weft_max(FEWEST_BUFFERS, FIRST_BYTES / fabric->network.rails[0].provider->max_frame);
}

static int map_block(struct weft_rail *rail, struct block *block, uint64_t access,
                     void **descriptor) {
    block->memory =
        mmap(NULL, block->bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block->memory == MAP_FAILED) return -errno;
    if (!rail->registers_local) return 0;

    struct weft_rail_registration *registration;
    int error = weft_rail_register(rail, block->memory, block->bytes, access, &registration);
    if (error) {
        munmap(block->memory, block->bytes);
        return error;
    }
    *descriptor = registration->descriptor;
    return 0;
}

/* Returns 0 or libfabric's negative error. */
static int grow(struct weft_fabric *fabric, struct weft_buffers *buffers, size_t count) {
    size_t stride = weft_round_up(weft_buffers_capacity(fabric), WEFT_CACHE_LINE);
    struct block *block = malloc(sizeof *block + count * sizeof *block->posts);
    if (!block) return -FI_ENOMEM;
    block->bytes = count * stride + WEFT_CACHE_LINE;
    void *descriptor = NULL;
    uint64_t access = buffers->kind == WEFT_POST_RECEIVE ? FI_RECV | FI_READ : FI_SEND;
    int error = map_block(&fabric->network.rails[0], block, access, &descriptor);
    if (error) {
        free(block);
        return error;
    }
    for (size_t i = 0; i < count; i++) {
        block->posts[i] = (struct weft_post){
            .kind = buffers->kind, .buffer = block->memory + i * stride, .descriptor = descriptor};
        weft_list_append(&buffers->idle, &block->posts[i].link);
    }
    weft_list_append(&buffers->blocks, &block->link);
    buffers->count += count;
    buffers->idle_count += count;
    return 0;
}

weft_status weft_buffers_open(struct weft_fabric *fabric) {
    const struct fi_info *info = fabric->network.rails[0].info;
    size_t count = first_count(fabric);
    fabric->sends.kind = WEFT_POST_SEND;
    fabric->receives.kind = WEFT_POST_RECEIVE;
    int error = grow(fabric, &fabric->sends, weft_min(count, info->tx_attr->size));
    if (!error) error = grow(fabric, &fabric->receives, weft_min(count, info->rx_attr->size));
    if (error) return weft_rail_fail(&fabric->network.rails[0], error, "register network buffers");

    struct block *first = block_of(fabric->receives.blocks.first);
    fabric->scratch = (struct weft_post){.buffer = first->memory + first->bytes - WEFT_CACHE_LINE,
                                         .descriptor = first->posts[0].descriptor};
    return WEFT_OK;
}

static void free_blocks(struct weft_buffers *buffers) {
    while (buffers->blocks.first) {
        struct block *block = block_of(weft_list_pop(&buffers->blocks));
        munmap(block->memory, block->bytes);
        free(block);
    }
}

void weft_buffers_close(struct weft_fabric *fabric) {
    free_blocks(&fabric->sends);
    free_blocks(&fabric->receives);
}

/* An empty pool is usual in a burst. It grows only if its buffers then fail to come back. If there
 * is no memory for that, the peer waits. */
static void grow_if_held_up(struct weft_fabric *fabric) {
    struct weft_buffers *sends = &fabric->sends;
    uint64_t now = weft_clock_ns();
    if (sends->period_start) {
        if (now - sends->period_start < PERIOD_NS || fabric->polls == sends->polls_at_start) return;
        sends->period_start = 0;
        if (sends->returned < SPARE_BUFFERS && grow(fabric, sends, SPARE_BUFFERS) == 0) return;
    }
    sends->period++;
    sends->period_start = now;
    sends->polls_at_start = fabric->polls;
    sends->returned = 0;
}

/* Buffers beyond each peer's first come out of the pool's first size, and leave some
 * for the peers that have none. */
static bool may_have_another(const struct weft_fabric *fabric,
                             const struct weft_fabric_peer *peer) {
    size_t first = first_count(fabric);
    const struct weft_buffers *sends = &fabric->sends;
    return peer->sends <= first / 4 && sends->extras + SPARE_BUFFERS < first &&
           sends->idle_count > SPARE_BUFFERS;
}

struct weft_post *weft_buffers_take_send(struct weft_fabric *fabric,
                                         struct weft_fabric_peer *peer) {
    struct weft_buffers *sends = &fabric->sends;
    if (peer->sends > 0 && !may_have_another(fabric, peer)) return NULL;
    if (!sends->idle.first) grow_if_held_up(fabric);
    if (!sends->idle.first) return NULL;
    struct weft_post *post = WEFT_CONTAINER(weft_list_pop(&sends->idle), struct weft_post, link);
    sends->idle_count--;
    post->period = sends->period;
    post->peer = peer;
    post->is_extra = peer->sends > 0;
    sends->extras += post->is_extra;
    return post;
}

void weft_buffers_give_back(struct weft_buffers *buffers, struct weft_post *post) {
    buffers->returned += post->period != buffers->period;
    buffers->extras -= post->is_extra;
    buffers->idle_count++;
    /* The buffer used last is the one in the cache. */
    weft_list_prepend(&buffers->idle, &post->link);
}

void weft_buffers_fit_connections(struct weft_fabric *fabric) {
    struct weft_buffers *receives = &fabric->receives;
    if (!fabric->network.rails[0].provider->receives_in_place ||
        fabric->connections + SPARE_BUFFERS <= receives->count ||
        receives->count + SPARE_BUFFERS > fabric->network.rails[0].info->rx_attr->size)
        return;
    grow(fabric, receives, SPARE_BUFFERS); /* `poll` posts them */
}
