#include "bench/test.h"

#include <stdlib.h>
#include <string.h>

const char *const window_names[WINDOW_KINDS] = {
    [WEFT_WINDOW_ALLOCATED] = "allocated",
    [WEFT_WINDOW_CREATED] = "created",
    [WEFT_WINDOW_SHARED] = "shared",
    [WEFT_WINDOW_DYNAMIC] = "dynamic",
};

const struct test *test_at(size_t index) {
    static const struct test *const groups[] = {message_tests,   window_tests,  collective_tests,
                                                reduction_tests, pattern_tests, floor_tests};
    for (size_t i = 0; i < COUNT_OF(groups); i++)
        for (const struct test *test = groups[i]; test->name; test++)
            if (index-- == 0) return test;
    return NULL;
}

const struct test *find_test(const char *name) {
    size_t index = 0;
    while (test_at(index) && strcmp(test_at(index)->name, name) != 0) index++;
    return test_at(index);
}

void stream_allocate(struct stream *s, size_t span) {
    s->span = span;
    s->source = allocate(span);
    s->result = allocate(span);
    fill_pattern(s->source, span, s->rank);
}

static bool owns_memory(const struct stream *s) {
    return s->window_kind == WEFT_WINDOW_CREATED || s->window_kind == WEFT_WINDOW_DYNAMIC;
}

void stream_open_window(struct stream *s, size_t bytes) {
    weft_window_options options = {.struct_size = sizeof options, .name = s->test->name};
    uint64_t base = 0;
    if (owns_memory(s)) s->memory = allocate(bytes);
    switch (s->window_kind) {
    case WEFT_WINDOW_ALLOCATED:
        must(weft_window_allocate(s->team, bytes, &options, &s->memory, &s->window));
        break;
    case WEFT_WINDOW_CREATED:
        must(weft_window_create(s->team, s->memory, bytes, &options, &s->window));
        break;
    case WEFT_WINDOW_SHARED:
        options.flags = WEFT_WINDOW_SPREAD;
        must(weft_window_allocate_shared(s->team, bytes, &options, &s->memory, &s->window));
        break;
    case WEFT_WINDOW_DYNAMIC:
        must(weft_window_create_dynamic(s->team, &options, &s->window));
        must(weft_window_attach(s->window, s->memory, bytes));
        base = (uintptr_t)s->memory;
        break;
    }
    memset(s->memory, 0, bytes); /* so that its owner touches each page first */
    s->bases = allocate((size_t)s->size * sizeof base);
    must(weft_allgather(s->team, &base, s->bases, sizeof base));
}

void stream_close(struct stream *s) {
    if (s->window) must(weft_window_free(&s->window));
    if (s->layout) must(weft_layout_free(&s->layout));
    if (s->persistent) must(weft_persistent_free(&s->persistent));
    must(weft_team_free(&s->team));
    if (owns_memory(s)) free(s->memory);
    free(s->bases);
    free(s->source);
    free(s->result);
    free(s->state);
}

void stream_inspect(struct stream *s) {
    must(weft_barrier(s->team));
    must(weft_lock(s->window, s->rank, WEFT_LOCK_EXCLUSIVE, 0));
}

void stream_end_inspection(struct stream *s) { must(weft_unlock(s->window, s->rank)); }

uint64_t steps_of_origin(struct stream *s) {
    uint64_t steps = s->steps;
    must(weft_broadcast(s->team, ORIGIN, &steps, sizeof steps));
    return steps;
}

uint64_t pattern_word(int rank, size_t index) {
    return (index + 1) * UINT64_C(0x9e3779b97f4a7c15) +
           (uint64_t)rank * UINT64_C(0xd1b54a32d192ed03);
}

void fill_pattern(void *data, size_t bytes, int rank) {
    uint64_t last = pattern_word(rank, bytes / 8);
    for (size_t i = 0; i < bytes / 8; i++)
        memcpy((char *)data + 8 * i, &(uint64_t){pattern_word(rank, i)}, 8);
    memcpy((char *)data + bytes / 8 * 8, &last, bytes % 8);
}

void expect_pattern(const struct stream *s, const void *data, size_t bytes, int rank,
                    uint64_t stamp) {
    char *expected = allocate(bytes);
    fill_pattern(expected, bytes, rank);
    put_stamp(expected, s->bytes, stamp);
    bool same = memcmp(data, expected, bytes) == 0;
    free(expected);
    expect(s, same, "what arrived differs from what was sent");
}

void wrong_data(const struct stream *s, const char *what) {
    die("wrong data in %s of %zu bytes on rank %d: %s", s->test->name, s->bytes, weft_rank(), what);
}

void compute_for(double seconds) {
    for (double end = weft_time() + seconds; weft_time() < end;) continue;
}
