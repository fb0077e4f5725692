#include "message/handles.h"

#include "base/error.h"

#include <stdlib.h>

/* A handle is a slot's index under a serial number, so that a stale one finds nothing. */
struct slot {
    struct weft_transfer *transfer;
    uint32_t next_free;
};

static struct {
    struct slot *slots;
    uint32_t count;
    uint32_t first_free; /* `count` if there is none */
    uint32_t serial;
} handles;

static void grow(void) {
    uint32_t count = handles.count > 0 ? handles.count * 2 : 64;
    struct slot *slots = count > 0 ? realloc(handles.slots, count * sizeof *slots) : NULL;
    if (!slots) weft_fatal("no memory for more than %u messages under way", handles.count);
    for (uint32_t i = handles.count; i < count; i++) slots[i] = (struct slot){NULL, i + 1};
    handles.slots = slots;
    handles.count = count;
}

void weft_handle_open(struct weft_transfer *transfer) {
    if (handles.first_free == handles.count) grow();
    uint32_t index = handles.first_free;
    handles.first_free = handles.slots[index].next_free;
    handles.slots[index].transfer = transfer;
    if (++handles.serial == 0) handles.serial = 1;
    transfer->handle = (uint64_t)handles.serial << 32 | index;
}

void weft_handle_close(struct weft_transfer *transfer) {
    uint32_t index = (uint32_t)transfer->handle;
    handles.slots[index] = (struct slot){NULL, handles.first_free};
    handles.first_free = index;
}

struct weft_transfer *weft_handle_find(uint64_t handle, int peer, enum weft_stage stage) {
    uint32_t index = (uint32_t)handle;
    struct weft_transfer *transfer = index < handles.count ? handles.slots[index].transfer : NULL;
    if (!transfer || transfer->handle != handle) return NULL;
    return transfer->entry.key.peer == peer && transfer->stage == stage ? transfer : NULL;
}

void weft_handles_stop(void) {
    for (uint32_t i = 0; i < handles.count; i++) {
        struct weft_transfer *transfer = handles.slots[i].transfer;
        if (transfer && transfer->stage == WEFT_SEND_ANNOUNCED) weft_send_abandon(transfer);
    }
    free(handles.slots);
    memset(&handles, 0, sizeof handles);
}
