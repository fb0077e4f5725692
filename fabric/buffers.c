/* The memory for frames. Its size does not depend on the number of peers. */
#include "base/bytes.h"
#include "fabric/state.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { BYTES_EACH_WAY = 2 * 1024 * 1024 };

static size_t mapped_bytes(const struct weft_buffers *buffers) {
    return buffers->count * buffers->stride + WEFT_CACHE_LINE;
}

weft_status weft_buffers_open(struct weft_fabric *fabric, struct weft_buffers *buffers,
                              enum weft_post_kind kind) {
    struct weft_rail *rail = &fabric->rail;
    size_t frame = fabric->transport.can.max_frame;
    bool receives = kind == WEFT_POST_RECEIVE;
    size_t queue = receives ? rail->info->rx_attr->size : rail->info->tx_attr->size;
    buffers->count = weft_min(BYTES_EACH_WAY / frame, queue);
    buffers->stride = weft_round_up(sizeof(struct weft_fabric_header) + frame, WEFT_CACHE_LINE);
    buffers->posts = calloc(buffers->count, sizeof *buffers->posts);
    if (!buffers->posts) return weft_fail_errno(ENOMEM, "cannot allocate network buffers");

    size_t bytes = mapped_bytes(buffers);
    char *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) return weft_fail_errno(errno, "cannot map network buffers");
    buffers->memory = memory;
    buffers->spare = memory + buffers->count * buffers->stride;
    for (size_t i = 0; i < buffers->count; i++) {
        buffers->posts[i] =
            (struct weft_post){.kind = kind, .buffer = memory + i * buffers->stride};
        weft_list_append(&buffers->idle, &buffers->posts[i].link);
    }
    if (!rail->registers_local) return WEFT_OK;

    struct weft_registration *registration;
    int error = weft_rail_register(rail, memory, bytes, receives ? FI_RECV | FI_READ : FI_SEND,
                                   &registration);
    if (error) return weft_rail_fail(rail, error, "register network buffers");
    buffers->descriptor = registration->descriptor;
    return WEFT_OK;
}

void weft_buffers_close(struct weft_buffers *buffers) {
    if (buffers->memory) munmap(buffers->memory, mapped_bytes(buffers));
    free(buffers->posts);
}
