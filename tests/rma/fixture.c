#include "rma/fixture.h"

#include <stdlib.h>
#include <string.h>

static void make_window(struct fixture *f, const weft_window_options *options) {
    if (f->kind == ALLOCATED) {
        OK(weft_window_allocate(f->team, f->bytes, options, &f->memory, &f->window));
    } else if (f->kind == SHARED) {
        OK(weft_window_allocate_shared(f->team, f->bytes, options, &f->memory, &f->window));
    } else if (f->kind == OVER_LIBRARY_MEMORY) {
        OK(weft_memory_allocate(f->bytes, &f->memory));
        memset(f->memory, 0, f->bytes);
        OK(weft_window_create(f->team, f->memory, f->bytes, options, &f->window));
    } else if (f->kind == CREATED) {
        f->memory = calloc(1, f->bytes);
        OK(weft_window_create(f->team, f->memory, f->bytes, options, &f->window));
    } else {
        f->memory = calloc(1, f->bytes);
        OK(weft_window_create_dynamic(f->team, options, &f->window));
        OK(weft_window_attach(f->window, f->memory, f->bytes));
        OK(weft_allgather(f->team, &(uint64_t){(uintptr_t)f->memory}, f->starts,
                          sizeof *f->starts));
    }
}

struct fixture fixture_open(enum kind kind, size_t bytes) {
    return fixture_open_with(kind, bytes, 0);
}

struct fixture fixture_open_with(enum kind kind, size_t bytes, unsigned window_flags) {
    struct fixture f = {.kind = kind, .team = weft_world(), .bytes = bytes};
    CHECK(weft_size() <= MOST_RANKS);
    if (kind == SHARED) OK(weft_team_split(weft_world(), weft_node(), 0, &f.team));
    f.rank = weft_team_rank(f.team);
    f.size = weft_team_size(f.team);
    f.next = (f.rank + 1) % f.size;
    f.previous = (f.rank + f.size - 1) % f.size;
    f.last = f.size - 1;
    make_window(&f, &(weft_window_options){sizeof(weft_window_options), .flags = window_flags});
    f.words = (int64_t *)f.memory;
    return f;
}

void fixture_close(struct fixture *f) {
    OK(weft_window_free(&f->window));
    CHECK(!f->window);
    if (f->kind == SHARED) OK(weft_team_free(&f->team));
    if (f->kind == OVER_LIBRARY_MEMORY) OK(weft_memory_free(f->memory));
    if (f->kind == CREATED || f->kind == DYNAMIC) free(f->memory);
}

static void run_on(enum kind kind, size_t bytes, void (*test)(struct fixture *f)) {
    struct fixture f = fixture_open(kind, bytes);
    test(&f);
    fixture_close(&f);
}

void for_each_kind(size_t bytes, void (*test)(struct fixture *f)) {
    for (enum kind kind = 0; kind < KINDS; kind++) run_on(kind, bytes, test);
}

void for_two_kinds(size_t bytes, void (*test)(struct fixture *f)) {
    run_on(ALLOCATED, bytes, test);
    run_on(CREATED, bytes, test);
}

void sync_ranks(const struct fixture *f) {
    OK(weft_sync(f->window));
    OK(weft_barrier(f->team));
    OK(weft_sync(f->window));
}

int64_t get_word(const struct fixture *f, int rank, size_t index) {
    int64_t value = -1;
    OK(weft_get(f->window, rank, word_at(f, rank, index), &value, WORD));
    OK(weft_flush_local(f->window, rank));
    return value;
}

void put_word(const struct fixture *f, int rank, size_t index, int64_t value) {
    OK(weft_put(f->window, rank, word_at(f, rank, index), &value, WORD));
    OK(weft_flush_local(f->window, rank));
}

void increment(const struct fixture *f, int rank, size_t index) {
    static const int64_t one = 1;
    OK(weft_accumulate(f->window, rank, word_at(f, rank, index), &one, 1, WEFT_INT64, WEFT_SUM));
}

void nudge(const struct fixture *f, int rank) { OK(weft_send(f->team, rank, 0, NULL, 0)); }

void await_nudge(const struct fixture *f, int rank) {
    OK(weft_receive(f->team, rank, 0, NULL, 0, NULL));
}

static unsigned char pattern_at(size_t offset, int salt) {
    return (unsigned char)(offset + (offset >> 8) * 7 + (offset >> 16) * 13 + (size_t)salt * 31 +
                           1);
}

void *new_pattern(size_t bytes, int salt) {
    unsigned char *data = malloc(bytes + 1);
    CHECK(data != NULL);
    for (size_t i = 0; i < bytes; i++) data[i] = pattern_at(i, salt);
    return data;
}

bool has_pattern(const void *data, size_t bytes, int salt) {
    for (size_t i = 0; i < bytes; i++)
        if (((const unsigned char *)data)[i] != pattern_at(i, salt)) return false;
    return true;
}

bool is_zero(const void *data, size_t bytes) {
    for (size_t i = 0; i < bytes; i++)
        if (((const unsigned char *)data)[i] != 0) return false;
    return true;
}

uint64_t frames_sent(void) { return counter("shm_frames_sent") + counter("fabric_frames_sent"); }

bool has_hardware_rdma(void) {
    struct fixture f = fixture_open(CREATED, WORD);
    uint64_t before = counter("fabric_direct_bytes");
    OK(weft_lock_all(f.window, WEFT_NO_CHECK));
    put_word(&f, f.next, 0, 1);
    OK(weft_unlock_all(f.window));
    bool is_direct = counter("fabric_direct_bytes") > before;
    fixture_close(&f);
    return is_direct;
}

uint64_t lock_answers(void) { return counter("locks_granted") + counter("lock_waits"); }

void await_lock_answer(uint64_t before) {
    while (lock_answers() == before) OK(weft_progress());
}

bool is_reached_by_frames(int rank) {
    return !is_on_my_node(rank) || (getenv("WEFT_SHM_DIRECT") && rank != weft_rank());
}
