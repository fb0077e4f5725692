/* Random nested layouts against their type maps. */
#include "data/cursor.h"
#include "data/kernels.h"
#include "data/random.h"
#include "data/type_map.h"
#include "data/unit.h"

#include <stdlib.h>

enum { ROUNDS = 3000, ITEMS = 3 };

/* Memory for some items of a layout, filled with noise. */
struct image {
    struct type_map map;
    size_t bytes;
    int64_t *offsets;
    int64_t low;
    size_t span;
    unsigned char *memory;
};

static struct image random_image(uint64_t *seed, size_t count) {
    struct image image = {.map = type_map_random(seed, WEFT_MIXED, (int)random_below(seed, 4))};
    image.bytes = type_map_bytes(&image.map, count, false, &image.offsets);
    int64_t high = 0;
    for (size_t i = 0; i < image.bytes; i++) {
        if (image.offsets[i] < image.low) image.low = image.offsets[i];
        if (image.offsets[i] > high) high = image.offsets[i];
    }
    image.span = (size_t)(high - image.low + 1);
    image.memory = malloc(image.span);
    assert_non_null(image.memory);
    for (size_t i = 0; i < image.span; i++) image.memory[i] = (unsigned char)random_next(seed);
    return image;
}

static void free_image(struct image *image) {
    type_map_free(&image->map);
    free(image->offsets);
    free(image->memory);
}

static char *base_of(const struct image *image) { return weft_at(image->memory, -image->low); }

static void check_types(const struct type_map *map, const weft_layout_info *info) {
    size_t count = 0;
    weft_type type = info->type;
    for (size_t i = 0; i < map->count; i++)
        if (map->entries[i].kind == ELEMENT)
            type = count++ == 0 || type == map->entries[i].type ? map->entries[i].type : WEFT_MIXED;
    assert_int_equal(info->element_count, count);
    assert_int_equal(info->type, type);
}

static void descriptions_match(void **state) {
    (void)state;
    for (uint64_t round = 0, seed = 1; round < ROUNDS; round++) {
        struct type_map map = type_map_random(&seed, WEFT_MIXED, (int)random_below(&seed, 5));
        weft_layout_info info;
        assert_ok(weft_layout_describe(map.layout, &info));
        int64_t lower_bound;
        int64_t extent;
        type_map_bounds(&map, &lower_bound, &extent);
        assert_int_equal(info.lower_bound, lower_bound);
        assert_int_equal(info.extent, extent);
        check_types(&map, &info);

        int64_t *offsets;
        assert_int_equal(type_map_bytes(&map, 2, false, &offsets), 2 * info.size);
        int64_t low = offsets[0];
        int64_t high = offsets[0];
        for (size_t i = 0; i < info.size; i++) {
            if (offsets[i] < low) low = offsets[i];
            if (offsets[i] >= high) high = offsets[i] + 1;
        }
        assert_int_equal(info.data_offset, low);
        assert_int_equal(info.data_extent, high - low);
        bool contiguous = true;
        for (size_t i = 1; i < 2 * info.size; i++) contiguous &= offsets[i] == offsets[i - 1] + 1;
        assert_int_equal(info.contiguous, contiguous);
        free(offsets);
        type_map_free(&map);
    }
}

static void check_runs(uint64_t *seed, const struct type_map *map, enum weft_grain grain,
                       size_t unit) {
    int64_t *offsets;
    size_t count = random_below(seed, ITEMS + 1);
    size_t bytes = type_map_bytes(map, count, grain == WEFT_BY_ELEMENT, &offsets);
    struct weft_cursor cursor;
    struct weft_run run;
    size_t seen = 0;
    weft_cursor_start(&cursor, map->layout, count, grain);
    for (size_t limit = unit; weft_cursor_take(&cursor, limit, &run);) {
        assert_in_range(run.count * run.block, 1, limit);
        assert_int_equal(run.block % unit, 0);
        assert_true(seen + run.count * run.block <= bytes);
        for (size_t i = 0; i < run.count * run.block; i++)
            assert_int_equal(run.offset + (int64_t)(i / run.block) * run.stride +
                                 (int64_t)(i % run.block),
                             offsets[seen++]);
        limit = unit * (1 + random_below(seed, random_below(seed, 2) ? 5 : 200));
    }
    assert_int_equal(seen, bytes);
    free(offsets);
}

static void runs_match_by_byte(void **state) {
    (void)state;
    for (uint64_t round = 0, seed = 2; round < ROUNDS; round++) {
        struct type_map map = type_map_random(&seed, WEFT_MIXED, (int)random_below(&seed, 5));
        check_runs(&seed, &map, WEFT_BY_BYTE, 1);
        type_map_free(&map);
    }
}

static void runs_match_by_element(void **state) {
    (void)state;
    for (uint64_t round = 0, seed = 3; round < ROUNDS; round++) {
        weft_type type = round % 2 ? WEFT_SHORT_INT : (weft_type)random_below(&seed, WEFT_TYPES);
        struct type_map map = type_map_random(&seed, type, (int)random_below(&seed, 5));
        check_runs(&seed, &map, WEFT_BY_ELEMENT, weft_types[type].width);
        type_map_free(&map);
    }
}

static void packing_and_unpacking_match(void **state) {
    (void)state;
    for (uint64_t round = 0, seed = 4; round < ROUNDS; round++) {
        struct image image = random_image(&seed, ITEMS);
        unsigned char *packed = malloc(image.bytes + 1);
        unsigned char *expected = malloc(image.span);
        memcpy(expected, image.memory, image.span);
        assert_ok(weft_pack(base_of(&image), ITEMS, image.map.layout, packed));
        for (size_t i = 0; i < image.bytes; i++) {
            assert_int_equal(packed[i], image.memory[image.offsets[i] - image.low]);
            expected[image.offsets[i] - image.low] = packed[i] = (unsigned char)i;
        }
        assert_ok(weft_unpack(packed, base_of(&image), ITEMS, image.map.layout));
        assert_memory_equal(image.memory, expected, image.span);
        free(packed);
        free(expected);
        free_image(&image);
    }
}

static void copies_in_pieces_match(void **state) {
    (void)state;
    for (uint64_t round = 0, seed = 5; round < ROUNDS; round++) {
        struct image from = random_image(&seed, ITEMS);
        struct image to = random_image(&seed, ITEMS);
        size_t bytes = from.bytes < to.bytes ? from.bytes : to.bytes;
        unsigned char *expected = malloc(to.span);
        memcpy(expected, to.memory, to.span);
        for (size_t i = 0; i < bytes; i++)
            expected[to.offsets[i] - to.low] = from.memory[from.offsets[i] - from.low];
        struct weft_cursor reader;
        struct weft_cursor writer;
        weft_cursor_start(&reader, from.map.layout, ITEMS, WEFT_BY_BYTE);
        weft_cursor_start(&writer, to.map.layout, ITEMS, WEFT_BY_BYTE);
        while (bytes > 0) {
            size_t piece = 1 + random_below(&seed, bytes);
            weft_cursor_copy(&writer, base_of(&to), &reader, base_of(&from), piece);
            bytes -= piece;
        }
        assert_memory_equal(to.memory, expected, to.span);
        free(expected);
        free_image(&from);
        free_image(&to);
    }
}

static void check_slice_runs(uint64_t *seed, const struct image *image, size_t position,
                             size_t end) {
    while (position < end) {
        weft_run runs[4];
        size_t room = 1 + random_below(seed, 4);
        size_t count = room;
        assert_ok(weft_layout_runs(image->map.layout, position, end - position, runs, &count));
        assert_in_range(count, 1, room);
        for (const weft_run *run = runs; run < runs + count; run++) {
            assert_in_range(run->count * run->block, 1, end - position);
            for (size_t i = 0; i < run->count * run->block; i++)
                assert_int_equal(run->offset + (int64_t)(i / run->block) * run->stride +
                                     (int64_t)(i % run->block),
                                 image->offsets[position++]);
        }
        assert_true(count == room || position == end);
    }
}

static void slices_match(void **state) {
    (void)state;
    for (uint64_t round = 0, seed = 6; round < ROUNDS; round++) {
        struct image image = random_image(&seed, ITEMS);
        size_t position = random_below(&seed, image.bytes + 1);
        size_t bytes = random_below(&seed, image.bytes - position + 1);
        check_slice_runs(&seed, &image, position, position + bytes);
        unsigned char *packed = malloc(bytes + 1);
        unsigned char *expected = malloc(image.span);
        memcpy(expected, image.memory, image.span);
        assert_ok(weft_pack_slice(base_of(&image), image.map.layout, position, bytes, packed));
        for (size_t i = 0; i < bytes; i++) {
            int64_t place = image.offsets[position + i] - image.low;
            assert_int_equal(packed[i], image.memory[place]);
            expected[place] = packed[i] = (unsigned char)i;
        }
        assert_ok(weft_unpack_slice(packed, base_of(&image), image.map.layout, position, bytes));
        assert_memory_equal(image.memory, expected, image.span);
        free(packed);
        free(expected);
        free_image(&image);
    }
}

static void sequences_match(void **state) {
    (void)state;
    size_t seen[WEFT_UNSORTED + 1] = {0};
    for (uint64_t round = 0, seed = 7; round < ROUNDS; round++) {
        struct image image = random_image(&seed, 1);
        bool ascends = true;
        bool starts_lowest = true;
        for (size_t i = 1; i < image.bytes; i++) {
            ascends &= image.offsets[i] > image.offsets[i - 1];
            starts_lowest &= image.offsets[i] >= image.offsets[0];
        }
        weft_sequence sequence;
        assert_ok(weft_layout_sequence(image.map.layout, &sequence));
        assert_int_equal(sequence == WEFT_ASCENDING, ascends);
        assert_true(starts_lowest || sequence == WEFT_UNSORTED);
        seen[sequence]++;
        free_image(&image);
    }
    assert_true(seen[WEFT_ASCENDING] && seen[WEFT_OVERLAPPING] && seen[WEFT_UNSORTED]);
}

/* A walk from the beginning would not end in time. */
static void far_slices_are_found(void **state) {
    (void)state;
    weft_layout *pairs;
    assert_ok(weft_layout_indexed(2, (size_t[]){1, 2}, (int64_t[]){0, 2}, weft_layout_of(WEFT_BYTE),
                                  &pairs));
    weft_run runs[2];
    size_t count = 2;
    assert_ok(weft_layout_runs(pairs, (3ULL << 50) + 2, 2, runs, &count));
    assert_int_equal(count, 2);
    assert_int_equal(runs[0].offset, (4LL << 50) + 3);
    assert_int_equal(runs[1].offset, (4LL << 50) + 4);
    assert_int_equal(weft_layout_runs(pairs, INT64_MAX - 8, 1, runs, &count), WEFT_ERR_LIMIT);
    assert_int_equal(weft_layout_runs(NULL, 0, 1, runs, &count), WEFT_ERR_ARGUMENT);
    assert_int_equal(weft_pack_slice(runs, pairs, 0, 1, NULL), WEFT_ERR_ARGUMENT);
    assert_ok(weft_layout_free(&pairs));
}

static void runs_are_copied(void **state) {
    (void)state;
    const weft_run runs[] = {{1, 2, 2, 3}, {0, 1, 1, 1}};
    char packed[6] = "";
    char data[] = "-------";
    weft_pack_runs("abcdefg", runs, 2, packed);
    assert_string_equal(packed, "bcefa");
    weft_unpack_runs(packed, data, runs, 2);
    assert_string_equal(data, "abc-ef-");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(descriptions_match),     cmocka_unit_test(runs_match_by_byte),
        cmocka_unit_test(runs_match_by_element),  cmocka_unit_test(packing_and_unpacking_match),
        cmocka_unit_test(copies_in_pieces_match), cmocka_unit_test(slices_match),
        cmocka_unit_test(sequences_match),        cmocka_unit_test(far_slices_are_found),
        cmocka_unit_test(runs_are_copied),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
