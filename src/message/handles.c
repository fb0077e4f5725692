#include "message/handles.h"

#include "base/error.h"

#include <stdlib.h>

static void grow(struct weft_handles *handles) {
    uint32_t count = handles->count > 0 ? handles->count * 2 : 64;
    struct weft_handle_slot *slots =
        count > 0 ? realloc(handles->slots, count * sizeof *slots) : NULL;
    if (!slots) weft_fatal("no memory for more than %u messages under way", handles->count);
    for (uint32_t i = handles->count; i < count; i++)
        slots[i] = (struct weft_handle_slot){NULL, i + 1};
    handles->slots = slots;
    handles->count = count;
}

void weft_handle_open(struct weft_handles *handles, struct weft_transfer *transfer) {
    if (handles->first_free == handles->count) grow(handles);
    uint32_t index = handles->first_free;
    handles->first_free = handles->slots[index].next_free;
    handles->slots[index].transfer = transfer;
    if (++handles->serial == 0) handles->serial = 1;
    transfer->handle = (uint64_t)handles->serial << 32 | index;
}

void weft_handle_close(struct weft_handles *handles, const struct weft_transfer *transfer) {
    uint32_t index = (uint32_t)transfer->handle;
    handles->slots[index] = (struct weft_handle_slot){NULL, handles->first_free};
    handles->first_free = index;
}

struct weft_transfer *weft_handle_find(const struct weft_handles *handles, uint64_t handle,
                                       int peer, enum weft_stage stage) {
    uint32_t index = (uint32_t)handle;
    struct weft_transfer *transfer = index < handles->count ? handles->slots[index].transfer : NULL;
    if (!transfer || transfer->handle != handle) return NULL;
    return transfer->entry.key.peer == peer && transfer->stage == stage ? transfer : NULL;
}
