/* model FIRST_SEED COUNT: runs that many random programs, and names the seed of one that fails. */
#include "model/model.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EPOCHS = 6, MOST_OPERATIONS = 120 };

static int draw(struct program *program, int limit) {
    return (int)random_below(&program->seed, (size_t)limit);
}

/* In half of the epochs each target has one origin, whose operations then overlap freely. */
static int draw_target(struct program *program, int origin) {
    int size = program->f.size;
    return program->distance < size ? (origin + program->distance) % size : draw(program, size);
}

static void fence_epoch(struct program *program) {
    struct fixture *f = &program->f;
    OK(weft_fence(f->window, draw(program, 2) ? WEFT_NO_PRECEDE : 0));
    for (int left = draw(program, MOST_OPERATIONS); left > 0; left--) {
        int origin = draw(program, f->size);
        run_random_operation(program, origin, draw_target(program, origin), false);
    }
    OK(weft_fence(f->window, draw(program, 2) ? WEFT_NO_SUCCEED : 0));
}

static void post_epoch(struct program *program) {
    struct fixture *f = &program->f;
    bool linked[MOST_RANKS][MOST_RANKS] = {{false}};
    int origins[MOST_RANKS];
    int targets[MOST_RANKS];
    size_t origin_count = 0;
    size_t target_count = 0;
    for (int origin = 0; origin < f->size; origin++) {
        for (int target = 0; target < f->size; target++) {
            linked[origin][target] = draw(program, 3) > 0;
            if (linked[origin][target] && origin == f->rank) targets[target_count++] = target;
            if (linked[origin][target] && target == f->rank) origins[origin_count++] = origin;
        }
    }
    unsigned flags = draw(program, 4) == 0 ? WEFT_NO_CHECK : 0;
    OK(weft_post(f->window, origins, origin_count, flags));
    if (flags) OK(weft_barrier(f->team));
    OK(weft_start(f->window, targets, target_count, flags));
    for (int left = draw(program, MOST_OPERATIONS); left > 0; left--) {
        int origin = draw(program, f->size);
        int target = draw_target(program, origin);
        if (linked[origin][target]) run_random_operation(program, origin, target, false);
    }
    OK(weft_complete(f->window));
    check_results(program, -1);
    OK(weft_post_wait(f->window));
}

static void maybe_flush(struct program *program, int origin, int target) {
    weft_window *window = program->f.window;
    int way = draw(program, 20);
    for (int rank = 0; rank < program->f.size; rank++)
        if (way == 0 || (way == 1 && rank == target)) program->flushes[origin][rank]++;
    if (origin != program->f.rank || way > 3) return;
    if (way == 0) OK(weft_flush_all(window));
    if (way == 1) OK(weft_flush(window, target));
    if (way == 2) OK(weft_flush_local_all(window));
    if (way == 3) OK(weft_flush_local(window, target));
    check_results(program, way % 2 ? target : -1);
}

static void hold_one_lock(struct program *program, int origin, int target) {
    struct fixture *f = &program->f;
    weft_lock_mode mode = (weft_lock_mode)draw(program, 2);
    unsigned flags = draw(program, 5) == 0 ? WEFT_LOCK_NOW : 0;
    if (origin == f->rank) OK(weft_lock(f->window, target, mode, flags));
    for (int left = draw(program, draw(program, 2) ? 3 : 12); left > 0; left--) {
        run_random_operation(program, origin, target, true);
        maybe_flush(program, origin, target);
    }
    program->flushes[origin][target]++;
    if (origin == f->rank) OK(weft_unlock(f->window, target));
    if (origin == f->rank) check_results(program, target);
}

/* Some ranks lock all, while the others take one lock at a time. */
static void passive_epoch(struct program *program) {
    struct fixture *f = &program->f;
    int locking_all = draw(program, 2) ? draw(program, 1 << f->size) : 0;
    unsigned flags = draw(program, 4) == 0 ? WEFT_LOCK_NOW : 0;
    sync_ranks(f);
    if (locking_all >> f->rank & 1) OK(weft_lock_all(f->window, flags));
    for (int left = draw(program, MOST_OPERATIONS / 2); left > 0; left--) {
        int origin = draw(program, f->size);
        int target = draw_target(program, origin);
        if (locking_all >> origin & 1) {
            run_random_operation(program, origin, target, true);
            maybe_flush(program, origin, target);
        } else {
            hold_one_lock(program, origin, target);
        }
    }
    if (locking_all >> f->rank & 1) OK(weft_unlock_all(f->window));
    sync_ranks(f);
}

/* Compares this rank's window with the model, and stores to it for the next epoch to see. */
static void check_and_store(struct program *program) {
    struct fixture *f = &program->f;
    check_results(program, -1);
    for (size_t at = 0; at < f->bytes; at += program->extent)
        CHECK(reference_equal(program->type, f->memory + at, program->copies[f->rank] + at));
    for (int rank = 0; rank < f->size; rank++) {
        size_t at = program->extent * (size_t)draw(program, 8);
        reference_random(program->type, &program->seed, program->copies[rank] + at);
        if (rank == f->rank) memcpy(f->memory + at, program->copies[rank] + at, program->extent);
        memset(program->histories[rank], 0, program->length * sizeof(struct history));
    }
}

static void run_program(uint64_t seed) {
    static void (*const epochs[])(struct program *) = {fence_epoch, post_epoch, passive_epoch,
                                                       passive_epoch};
    struct program program = {.seed = seed};
    program.type = draw(&program, 4) ? (weft_type)draw(&program, TYPES) : WEFT_INT64;
    program.extent = elements[program.type].extent;
    program.length = 8 + (size_t)draw(&program, draw(&program, 8) ? 1500 : 30000);
    program.is_unordered = draw(&program, 5) == 0;
    program.f = fixture_open_with((enum kind)draw(&program, KINDS), program.length * program.extent,
                                  program.is_unordered ? WEFT_WINDOW_UNORDERED : 0);
    for (int rank = 0; rank < program.f.size; rank++) {
        program.copies[rank] = calloc(program.length, program.extent);
        program.histories[rank] = calloc(program.length, sizeof(struct history));
    }
    for (int epoch = 0; epoch < EPOCHS; epoch++) {
        program.distance = draw(&program, 2 * program.f.size);
        epochs[draw(&program, 4)](&program);
        check_and_store(&program);
    }
    for (int rank = 0; rank < program.f.size; rank++) {
        free(program.copies[rank]);
        free(program.histories[rank]);
    }
    fixture_close(&program.f);
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fprintf(stderr, "usage: model FIRST_SEED COUNT\n");
        return 2;
    }
    uint64_t first = strtoull(argv[1], NULL, 10);
    uint64_t count = strtoull(argv[2], NULL, 10);
    OK(weft_init(NULL));
    for (uint64_t seed = first; seed < first + count; seed++) {
        /* Printed ahead, so that a crash or a hang leaves it too. */
        if (weft_rank() == 0) fprintf(stderr, "seed %" PRIu64 "\n", seed);
        run_program(seed);
        OK(weft_barrier(weft_world()));
    }
    OK(weft_finalize());
    return 0;
}
