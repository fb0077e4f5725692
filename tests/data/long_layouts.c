/* Layouts that are built up a member at a time, whose patterns become trees. */
#include "data/cursor.h"
#include "data/random.h"
#include "data/unit.h"

#include <stdlib.h>

#define BYTE weft_layout_of(WEFT_BYTE)

/* A layout of bytes, with the offset of each in their order. */
struct model {
    weft_layout *layout;
    int64_t *offsets;
    size_t count;
};

static void append_copies(struct model *to, const struct model *from, size_t copies,
                          int64_t start) {
    to->offsets = reallocarray(to->offsets, to->count + copies * from->count, sizeof(int64_t));
    assert_non_null(to->offsets);
    for (size_t copy = 0; copy < copies; copy++)
        for (size_t i = 0; i < from->count; i++)
            to->offsets[to->count++] =
                start + (int64_t)copy * from->layout->info.extent + from->offsets[i];
}

/* Checks that no nested pattern has over half of the bytes, on which the cursor's size relies. */
static void assert_halves(const struct weft_pattern *pattern) {
    for (size_t i = 0; i < pattern->part_count; i++) {
        const struct weft_pattern *nested = pattern->parts[i].nested;
        if (!nested) continue;
        assert_true(nested->bytes <= pattern->bytes / 2);
        assert_halves(nested);
    }
}

static void assert_matches(const struct model *model) {
    struct weft_cursor cursor;
    struct weft_run run;
    size_t seen = 0;
    weft_cursor_start(&cursor, model->layout, 1, WEFT_BY_BYTE);
    while (weft_cursor_take(&cursor, SIZE_MAX, &run)) {
        assert_true(seen + run.count * run.block <= model->count);
        for (size_t i = 0; i < run.count * run.block; i++)
            assert_int_equal(run.offset + (int64_t)(i / run.block) * run.stride +
                                 (int64_t)(i % run.block),
                             model->offsets[seen++]);
    }
    assert_int_equal(seen, model->count);
    assert_halves(model->layout->patterns[WEFT_BY_BYTE]);
}

/* A struct of the newest model, shifted, among some bytes and now and then an early model. */
static struct model extend(uint64_t *seed, const struct model *models, size_t count) {
    enum { MOST_MEMBERS = 50, EARLY = 60 };
    size_t members = 1 + random_below(seed, random_below(seed, 30) ? 3 : MOST_MEMBERS);
    size_t newest = random_below(seed, members);
    size_t lengths[MOST_MEMBERS];
    int64_t offsets[MOST_MEMBERS];
    const weft_layout *items[MOST_MEMBERS];
    struct model made = {0};
    for (size_t i = 0; i < members; i++) {
        const struct model *member = &models[i == newest ? count - 1 : 0];
        if (i != newest && count > EARLY && random_below(seed, 20) == 0)
            member = &models[random_below(seed, EARLY)];
        lengths[i] = i == newest ? 1 : 1 + random_below(seed, 3);
        offsets[i] = (int64_t)random_below(seed, 40) - 20;
        items[i] = member->layout;
        append_copies(&made, member, lengths[i], offsets[i]);
    }
    assert_ok(weft_layout_struct(members, lengths, offsets, items, &made.layout));
    return made;
}

static void every_link_of_a_random_chain_matches(void **state) {
    (void)state;
    enum { CHAINS = 8, LINKS = 300 };
    for (uint64_t chain = 0, seed = 1; chain < CHAINS; chain++) {
        struct model models[LINKS] = {{(weft_layout *)BYTE, calloc(1, sizeof(int64_t)), 1}};
        for (size_t i = 1; i < LINKS; i++) models[i] = extend(&seed, models, i);
        for (size_t i = 0; i < LINKS; i++) {
            assert_matches(&models[i]);
            assert_ok(weft_layout_free(&models[i].layout));
            free(models[i].offsets);
        }
    }
}

/* Members that double in size make the deepest tree, and it still counts as one level. */
static void trees_do_not_count_toward_the_nesting_limit(void **state) {
    (void)state;
    enum { SMALL = 40, MEMBERS = SMALL + 24 };
    size_t lengths[MEMBERS];
    int64_t offsets[MEMBERS];
    for (size_t i = 0; i < MEMBERS; i++) {
        lengths[i] = i < SMALL ? 1 + i % 2 : (size_t)64 << (i - SMALL);
        offsets[i] = -(int64_t)i;
    }
    weft_layout *layout;
    assert_ok(weft_layout_indexed(MEMBERS, lengths, offsets, BYTE, &layout));
    for (int level = 1; level < WEFT_PATTERN_LEVELS; level++) {
        weft_layout *outer;
        assert_ok(weft_layout_strided(2, 1, 3 + level, layout, &outer));
        assert_ok(weft_layout_free(&layout));
        layout = outer;
    }
    assert_int_equal(layout->info.size >> (WEFT_PATTERN_LEVELS - 1), ((size_t)1 << 30) - 4);
    struct weft_cursor cursor;
    struct weft_run run;
    weft_cursor_start(&cursor, layout, 2, WEFT_BY_BYTE);
    assert_true(weft_cursor_take(&cursor, SIZE_MAX, &run));
    assert_int_equal(run.block, 1);
    assert_in_range(cursor.depth, WEFT_PATTERN_LEVELS + 1, WEFT_PATTERN_DEPTH);
    assert_ok(weft_layout_free(&layout));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_link_of_a_random_chain_matches),
        cmocka_unit_test(trees_do_not_count_toward_the_nesting_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
