/* Layouts built from each other with wild counts and strides. One that is accepted must keep to
 * the size and the bounds that it reports, since range checks rely on them. */
#include "data/cursor.h"
#include "fuzz.h"

enum { SLOTS = 4, MOST_PARTS = 4, MOST_RUNS = 64, SMALL = 4096 };

/* Mostly small; otherwise negative, near a power of two, or any at all. */
static uint64_t take_wild(struct input *input) {
    uint64_t first = take_number(input, 1);
    if (first < 128) return first % 32;
    if (first < 160) return 127 - first;
    if (first < 224) return (UINT64_C(1) << (first - 160)) - take_below(input, 3);
    return take_number(input, 8);
}

static const weft_layout *take_item(struct input *input, weft_layout **slots) {
    unsigned choice = take_below(input, 64);
    return choice < 32 ? weft_layout_of((weft_type)choice) : slots[choice % SLOTS];
}

static weft_status construct(struct input *input, weft_layout **slots, weft_layout **made) {
    unsigned kind = take_below(input, 7);
    size_t count = kind < 3 ? 1 : take_below(input, MOST_PARTS + 1);
    size_t a[MOST_PARTS] = {0}, b[MOST_PARTS] = {0};
    int64_t c[MOST_PARTS] = {0};
    const weft_layout *items[MOST_PARTS] = {0};
    for (size_t i = 0; i < weft_max(count, 1); i++) {
        items[i] = take_item(input, slots);
        a[i] = take_wild(input);
        b[i] = take_wild(input);
        c[i] = (int64_t)take_wild(input);
    }
    if (kind == 0) return weft_layout_contiguous(a[0], items[0], made);
    if (kind == 1) return weft_layout_strided(a[0], b[0], c[0], items[0], made);
    if (kind == 2) return weft_layout_resized(items[0], (int64_t)a[0], c[0], made);
    if (kind == 3) return weft_layout_indexed(count, a, c, items[0], made);
    if (kind == 4) return weft_layout_struct(count, a, c, items, made);
    return weft_layout_subarray(count, a, b, (const size_t *)c,
                                kind == 5 ? WEFT_ROW_MAJOR : WEFT_COLUMN_MAJOR, items[0], made);
}

static void require_inside(const weft_layout_info *info, int64_t offset, size_t block) {
    REQUIRE(offset >= info->data_offset && block <= (uint64_t)info->data_extent);
    REQUIRE((uint64_t)offset - (uint64_t)info->data_offset <= (uint64_t)info->data_extent - block);
}

static void walk(const weft_layout *layout, const weft_layout_info *info, size_t limit) {
    struct weft_cursor cursor;
    struct weft_run run;
    size_t total = 0;
    weft_cursor_start(&cursor, layout, 1, WEFT_BY_BYTE);
    for (int runs = 0; weft_cursor_take(&cursor, limit, &run); runs++) {
        REQUIRE(run.block > 0 && run.count > 0 && run.count <= limit / run.block);
        require_inside(info, run.offset, run.block);
        require_inside(info, weft_offset_after(run.offset, run.count - 1, run.stride), run.block);
        total += run.block * run.count;
        REQUIRE(total <= info->size);
        if (runs == MOST_RUNS) return;
    }
    REQUIRE(total == info->size);
}

static void pack_and_unpack(const weft_layout *layout, const weft_layout_info *info) {
    if (info->size == 0 || info->size > SMALL || info->data_extent > SMALL) return;
    char *data = calloc((size_t)info->data_extent, 1);
    char *packed = malloc(info->size);
    char *base = weft_at(data, weft_offset_after(0, (size_t)info->data_offset, -1));
    REQUIRE(data && packed);
    REQUIRE(weft_pack(base, 1, layout, packed) == WEFT_OK);
    REQUIRE(weft_unpack(packed, base, 1, layout) == WEFT_OK);
    free(data);
    free(packed);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    struct input input = {bytes, size};
    weft_layout *slots[SLOTS] = {0};
    for (unsigned next = 0; input.left > 0;) {
        weft_layout *made = NULL;
        if (construct(&input, slots, &made) != WEFT_OK) continue;
        weft_layout_info info;
        REQUIRE(weft_layout_describe(made, &info) == WEFT_OK);
        walk(made, &info, weft_max(take_wild(&input), 1));
        pack_and_unpack(made, &info);
        if (slots[next]) weft_layout_free(&slots[next]);
        slots[next] = made;
        next = (next + 1) % SLOTS;
    }
    for (int i = 0; i < SLOTS; i++)
        if (slots[i]) weft_layout_free(&slots[i]);
    return 0;
}
