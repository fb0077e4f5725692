/* A trial's memory, and the image that it must match afterwards, gaps included. */
#include "collective/forms.h"

#include <string.h>

enum { MARGIN = 64, UNTOUCHED = 0xee };

static uint64_t mix(uint64_t value) {
    value = (value ^ value >> 31) * UINT64_C(0x9e3779b97f4a7c15);
    value = (value ^ value >> 29) * UINT64_C(0xd1b54a32d192ed03);
    return value ^ value >> 32;
}

uint64_t draw(uint64_t seed, uint64_t salt, uint64_t limit) {
    return mix(mix(seed + 1) + salt) % limit;
}

void fill_random(void *data, size_t bytes, uint64_t seed) {
    uint64_t start = mix(seed + 1), last = mix(start - 1);
    for (size_t i = 0; i < bytes / 8; i++)
        memcpy((char *)data + 8 * i, &(uint64_t){mix(start + i)}, 8);
    memcpy((char *)data + bytes / 8 * 8, &last, bytes % 8);
}

static const weft_layout *or_bytes(const weft_layout *layout) {
    return layout ? layout : weft_layout_of(WEFT_BYTE);
}

weft_layout_info info_of(const weft_layout *layout) {
    weft_layout_info info;
    OK(weft_layout_describe(or_bytes(layout), &info));
    return info;
}

/* Negative for a layout that runs backwards. */
static int64_t reach_of(const struct block *block) {
    return (int64_t)block->count * info_of(block->layout).extent;
}

void buffer_allocate(struct buffer *buffer, bool is_scattered, bool is_reversed) {
    int64_t next = 0, low = 0, high = 0;
    for (int i = 0; i < buffer->count; i++) {
        struct block *block = &buffer->blocks[is_reversed ? buffer->count - 1 - i : i];
        int64_t reach = reach_of(block);
        if (is_scattered) {
            /* The first offset is negative, and the gaps are of odd lengths. */
            next += i == 0 ? -40 : 17 + 2 * i;
            block->offset = reach < 0 ? next - reach : next;
            next += llabs(reach);
        } else {
            block->offset = next;
            next += reach;
        }
        int64_t start = block->offset + (reach < 0 ? reach : 0);
        if (start < low) low = start;
        if (start + llabs(reach) > high) high = start + llabs(reach);
    }
    buffer->origin = ((size_t)-low / MARGIN + 2) * MARGIN;
    buffer->bytes = buffer->origin + (size_t)high + MARGIN;
    buffer->memory = zeroed(buffer->bytes);
    buffer->expected = zeroed(buffer->bytes);
}

void buffer_clear(struct buffer *buffer) {
    if (!buffer->memory) return;
    memset(buffer->memory, UNTOUCHED, buffer->bytes);
    memset(buffer->expected, UNTOUCHED, buffer->bytes);
}

static void unpack(unsigned char *origin, const struct block *block, const void *packed) {
    size_t count = block->bytes / info_of(block->layout).size;
    OK(weft_unpack(packed, origin + block->offset, count, or_bytes(block->layout)));
}

void buffer_expect(struct buffer *buffer, const struct block *block, const void *packed) {
    unpack(buffer->expected + buffer->origin, block, packed);
}

void buffer_write(struct buffer *buffer, const struct block *block, const void *packed) {
    unpack(buffer->memory + buffer->origin, block, packed);
    buffer_expect(buffer, block, packed);
}
