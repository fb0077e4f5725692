/* Layouts on either side of an operation. */
#include "rma/cases.h"
#include "rma/fixture.h"

#include <stdlib.h>
#include <string.h>

#define INT32 weft_layout_of(WEFT_INT32)

enum { CONTIGUOUS, STRIDED, BACKWARDS, INDEXED, SUBARRAY, NESTED, STYLES };
enum { ELEMENTS = 24000, ROOM = 4 * ELEMENTS };

/* Where each style puts its i-th element, counted in elements. */
static size_t place_of(int style, size_t i) {
    const size_t places[STYLES] = {
        [CONTIGUOUS] = i,
        [STRIDED] = i / 3 * 5 + i % 3,
        [BACKWARDS] = 2 * (ELEMENTS - 1 - i),
        [INDEXED] = i * 7919 % ELEMENTS * 2,
        [SUBARRAY] = (1 + i / 120) * 150 + 7 + i % 120,
        [NESTED] = i / 4 * 11 + i % 4 / 2 * 5 + i % 2 * 2,
    };
    return places[style];
}

static weft_layout *wrap(weft_layout *inner, size_t count, int64_t stride, int64_t offset) {
    weft_layout *repeated;
    weft_layout *moved;
    OK(weft_layout_strided(count, 1, stride, inner, &repeated));
    OK(weft_layout_indexed(1, &(size_t){1}, &offset, repeated, &moved));
    OK(weft_layout_free(&inner));
    OK(weft_layout_free(&repeated));
    return moved;
}

static weft_layout *make_layout(int style) {
    static size_t lengths[ELEMENTS];
    static int64_t offsets[ELEMENTS];
    weft_layout *layout = (weft_layout *)INT32;
    if (style == CONTIGUOUS) OK(weft_layout_contiguous(ELEMENTS, INT32, &layout));
    if (style == STRIDED) OK(weft_layout_strided(ELEMENTS / 3, 3, 20, INT32, &layout));
    if (style == BACKWARDS) layout = wrap(layout, ELEMENTS, -8, 8 * (ELEMENTS - 1));
    if (style == NESTED) layout = wrap(wrap(wrap(layout, 2, 8, 0), 2, 20, 0), ELEMENTS / 4, 44, 0);
    if (style == SUBARRAY)
        OK(weft_layout_subarray(2, (size_t[]){202, 150}, (size_t[]){200, 120}, (size_t[]){1, 7},
                                WEFT_ROW_MAJOR, INT32, &layout));
    if (style != INDEXED) return layout;
    for (size_t i = 0; i < ELEMENTS; i++) {
        lengths[i] = 1;
        offsets[i] = 4 * (int64_t)place_of(INDEXED, i);
    }
    OK(weft_layout_indexed(ELEMENTS, lengths, offsets, INT32, &layout));
    return layout;
}

static void lay_out(int32_t *array, int style, int factor) {
    memset(array, 0, ROOM * sizeof *array);
    for (size_t i = 0; i < ELEMENTS; i++) array[place_of(style, i)] = factor * ((int)i + 1);
}

static void check_laid_out(const void *array, int style, int factor) {
    static int32_t expected[ROOM];
    lay_out(expected, style, factor);
    CHECK(memcmp(array, expected, sizeof expected) == 0);
}

/* Each layout is freed as soon as its operation has been issued. */
static void operate(struct fixture *f, int step, int here, int there, int32_t *source,
                    int32_t *result) {
    weft_layout *layouts[2] = {make_layout(here), make_layout(there)};
    weft_shape mine = {1, layouts[0]};
    weft_shape theirs = {1, layouts[1]};
    uint64_t place = byte_at(f, f->next, 0);
    memset(result, 0, ROOM * sizeof *result);
    OK(weft_lock(f->window, f->next, WEFT_LOCK_EXCLUSIVE, 0));
    if (step == 0) OK(weft_put_shaped(f->window, f->next, place, theirs, source, mine, NULL));
    if (step == 1)
        OK(weft_accumulate_shaped(f->window, f->next, place, theirs, source, mine, WEFT_SUM, NULL));
    if (step == 2)
        OK(weft_get_accumulate_shaped(f->window, f->next, place, theirs, source, mine, result,
                                      theirs, WEFT_SUM, NULL));
    if (step == 3) OK(weft_get_shaped(f->window, f->next, place, theirs, result, mine, NULL));
    OK(weft_layout_free(&layouts[0]));
    OK(weft_layout_free(&layouts[1]));
    OK(weft_unlock(f->window, f->next));
}

static void cross_styles(struct fixture *f) {
    static int32_t source[ROOM];
    static int32_t result[ROOM];
    for (int there = 0; there < STYLES; there++) {
        /* Between them, the ranks and kinds cover every pair of styles. */
        int here = (there + weft_rank() + (int)f->kind) % STYLES;
        lay_out(source, here, 1);
        for (int step = 0; step < 3; step++) operate(f, step, here, there, source, result);
        check_laid_out(result, there, 2);
        operate(f, 3, here, there, source, result);
        check_laid_out(result, here, 3);
        sync_ranks(f);
        check_laid_out(f->memory, there, 3);
        memset(f->memory, 0, f->bytes);
        sync_ranks(f);
    }
}

static void every_style_on_either_side(void) {
    for_each_kind(ROOM * sizeof(int32_t), cross_styles);
}

static void give_less_than_fits(struct fixture *f) {
    weft_layout *spaced;
    OK(weft_layout_resized(weft_layout_of(WEFT_INT64), 0, 2 * WORD, &spaced));
    weft_shape two = {2, weft_layout_of(WEFT_INT64)};
    int64_t source[3] = {5, 6, 7};
    int64_t result[6] = {-1, -1, -1, -1, -1, -1};
    uint64_t place = word_at(f, f->next, 0);
    OK(weft_lock(f->window, f->next, WEFT_LOCK_EXCLUSIVE, 0));
    OK(weft_put_shaped(f->window, f->next, place, (weft_shape){4, spaced}, source, two, NULL));
    OK(weft_flush(f->window, f->next));
    OK(weft_get_shaped(f->window, f->next, place, two, result, (weft_shape){3, spaced}, NULL));
    OK(weft_put_shaped(f->window, f->next, place, (weft_shape){0, spaced}, NULL, (weft_shape){0},
                       NULL));
    OK(weft_unlock(f->window, f->next));
    CHECK(memcmp(result, (int64_t[]){5, -1, 0, -1, -1, -1}, sizeof result) == 0);
    sync_ranks(f);
    CHECK(memcmp(f->words, (int64_t[8]){5, 0, 6}, 8 * WORD) == 0);
    OK(weft_layout_free(&spaced));
}

static void the_receiver_may_have_room_to_spare(void) {
    for_each_kind(8 * WORD, give_less_than_fits);
}

static void a_layout_may_span_regions(void) {
    struct fixture f = fixture_open(DYNAMIC, 8 * WORD);
    OK(weft_window_detach(f.window, f.memory));
    OK(weft_window_attach(f.window, &f.words[1], WORD));
    OK(weft_window_attach(f.window, &f.words[5], 2 * WORD));
    sync_ranks(&f);
    weft_layout *places;
    int64_t addresses[2] = {(int64_t)word_at(&f, f.next, 5), (int64_t)word_at(&f, f.next, 1)};
    int64_t source[3] = {1, 2, 3};
    OK(weft_layout_indexed(2, (size_t[]){2, 1}, addresses, weft_layout_of(WEFT_INT64), &places));
    OK(weft_lock(f.window, f.next, WEFT_LOCK_SHARED, 0));
    OK(weft_put_shaped(f.window, f.next, 0, (weft_shape){1, places}, source,
                       (weft_shape){sizeof source, NULL}, NULL));
    OK(weft_unlock(f.window, f.next));
    sync_ranks(&f);
    CHECK(memcmp(f.words, (int64_t[8]){0, 3, 0, 0, 0, 1, 2}, 8 * WORD) == 0);
    OK(weft_layout_free(&places));
    fixture_close(&f);
}

enum { MILLION = 1000000 };

static size_t scattered(size_t i) { return 5 * i + i * i % 3; }

static void move_a_million_blocks(struct fixture *f) {
    size_t *lengths = calloc(MILLION, sizeof *lengths);
    int64_t *offsets = calloc(MILLION, sizeof *offsets);
    char *source = new_pattern(MILLION / 2 * 3, 1);
    char *result = calloc(MILLION / 2, 3);
    for (size_t i = 0; i < MILLION; i++) {
        lengths[i] = 1 + i % 2;
        offsets[i] = (int64_t)scattered(i);
    }
    weft_layout *layout;
    OK(weft_layout_indexed(MILLION, lengths, offsets, weft_layout_of(WEFT_BYTE), &layout));
    weft_shape bytes = {MILLION / 2 * 3, NULL};
    uint64_t frames = frames_sent();
    OK(weft_lock(f->window, f->last, WEFT_LOCK_SHARED, 0));
    OK(weft_put_shaped(f->window, f->last, 0, (weft_shape){1, layout}, source, bytes, NULL));
    OK(weft_flush(f->window, f->last));
    OK(weft_get_shaped(f->window, f->last, 0, (weft_shape){1, layout}, result, bytes, NULL));
    OK(weft_layout_free(&layout));
    OK(weft_unlock(f->window, f->last));
    CHECK(frames_sent() - frames < MILLION / 20);
    CHECK(has_pattern(result, bytes.count, 1));
    free(lengths);
    free(offsets);
    free(source);
    free(result);
}

static void a_million_blocks_take_few_frames(void) {
    struct fixture f = fixture_open(CREATED, 5 * MILLION);
    if (f.rank == 0) move_a_million_blocks(&f);
    sync_ranks(&f);
    unsigned char *expected = new_pattern(MILLION / 2 * 3, 1);
    for (size_t i = 0, at = 0; f.rank == f.last && i < MILLION; at += 1 + i++ % 2)
        CHECK(f.memory[scattered(i)] == expected[at] && f.memory[scattered(i) + 2] == 0);
    free(expected);
    fixture_close(&f);
}

const struct rank_case layout_cases[] = {
    CASE(every_style_on_either_side),
    CASE(the_receiver_may_have_room_to_spare),
    CASE(a_layout_may_span_regions),
    CASE(a_million_blocks_take_few_frames),
    {NULL, NULL},
};
