/* Drawing one operation, applying it to the model, issuing it and checking what it fetched. */
#include "model/model.h"

#include <stdlib.h>
#include <string.h>

enum { UNTOUCHED = 0x3c };

static bool fetches(const struct operation *o) {
    return o->action != PUT && o->action != ACCUMULATE;
}

static char *element_at(const struct program *program, char *data,
                        const struct placement *placement, size_t i) {
    return data + placement->places[i] * program->extent;
}

static char *base_of(char *data, const struct placement *placement) {
    return (char *)((uintptr_t)data + placement->base);
}

/* Floating products would grow until the order of rounding shows. */
static weft_op draw_op(struct program *program, enum action action) {
    if (action != ACCUMULATE && action != GET_ACCUMULATE)
        return action == GET ? WEFT_NO_OP : WEFT_REPLACE;
    for (;;) {
        weft_op op =
            random_below(&program->seed, 3) ? (weft_op)random_below(&program->seed, OPS) : WEFT_SUM;
        if (op == WEFT_NO_OP && action == ACCUMULATE) continue;
        if (op == WEFT_PRODUCT && elements[program->type].family >= FLOATING) continue;
        if (reference_fits(program->type, op)) return op;
    }
}

static bool draw_target_side(struct program *program, struct operation *o) {
    const size_t limits[] = {1, 1, 4, 20, 100, program->length / 8 + 1, program->length};
    size_t most = limits[random_below(&program->seed, sizeof limits / sizeof *limits)];
    o->action = (enum action)random_below(
        &program->seed, program->type <= WEFT_INT128 ? ACTIONS : COMPARE_AND_SWAP);
    o->op = draw_op(program, o->action);
    o->there = o->action == COMPARE_AND_SWAP
                   ? plain_placement(program, 1)
                   : draw_placement(program, most < program->length ? most : program->length);
    /* Half of them crowd at the window's start, so that they meet. */
    size_t room = program->length - o->there.span + 1;
    o->start = random_below(&program->seed, random_below(&program->seed, 2) && room > 8 ? 8 : room);
    if (admit(program, o)) return true;
    free_placement(&o->there);
    return false;
}

static char *new_buffer(const struct program *program, const struct placement *placement) {
    char *data = malloc(placement->span * program->extent);
    CHECK(data != NULL);
    return memset(data, UNTOUCHED, placement->span * program->extent);
}

static void draw_origin_side(struct program *program, struct operation *o) {
    bool is_swap = o->action == COMPARE_AND_SWAP;
    o->source =
        is_swap ? plain_placement(program, 1) : draw_matching_placement(program, o->there.count);
    o->result =
        is_swap ? plain_placement(program, 1) : draw_matching_placement(program, o->there.count);
    o->source_data = new_buffer(program, &o->source);
    o->result_data = new_buffer(program, &o->result);
    o->expected = new_buffer(program, &o->result);
    for (size_t i = 0; i < o->source.count && o->op != WEFT_NO_OP; i++)
        reference_random(program->type, &program->seed,
                         element_at(program, o->source_data, &o->source, i));
    reference_random(program->type, &program->seed, o->compared);
    if (random_below(&program->seed, 2))
        memcpy(o->compared, program->copies[o->target] + o->start * program->extent,
               program->extent);
}

static void apply(struct program *program, struct operation *o) {
    char *lowest = program->copies[o->target] + o->start * program->extent;
    for (size_t i = 0; i < o->there.count; i++) {
        char *element = element_at(program, lowest, &o->there, i);
        if (fetches(o))
            reference_apply(program->type, WEFT_REPLACE,
                            element_at(program, o->expected, &o->result, i), element);
        if (o->action != COMPARE_AND_SWAP || reference_equal(program->type, element, o->compared))
            reference_apply(program->type, o->op, element,
                            element_at(program, o->source_data, &o->source, i));
    }
}

static weft_status issue_plain(const struct program *program, struct operation *o, uint64_t place) {
    weft_window *w = program->f.window;
    weft_type type = program->type;
    size_t count = o->there.count;
    if (o->action == PUT)
        return weft_put(w, o->target, place, o->source_data, count * program->extent);
    if (o->action == GET)
        return weft_get(w, o->target, place, o->result_data, count * program->extent);
    if (o->action == ACCUMULATE)
        return weft_accumulate(w, o->target, place, o->source_data, count, type, o->op);
    if (o->action == COMPARE_AND_SWAP)
        return weft_compare_and_swap(w, o->target, place, o->compared, o->source_data,
                                     o->result_data, type);
    if (count == 1)
        return weft_fetch_and_op(w, o->target, place, o->source_data, o->result_data, type, o->op);
    return weft_get_accumulate(w, o->target, place, o->source_data, o->result_data, count, type,
                               o->op);
}

static weft_status issue_shaped(const struct program *program, struct operation *o, uint64_t place,
                                weft_shape there, weft_request **request) {
    weft_window *w = program->f.window;
    char *source = base_of(o->source_data, &o->source);
    char *result = base_of(o->result_data, &o->result);
    if (o->action == PUT)
        return weft_put_shaped(w, o->target, place, there, source, o->source.shape, request);
    if (o->action == GET)
        return weft_get_shaped(w, o->target, place, there, result, o->result.shape, request);
    if (o->action == ACCUMULATE)
        return weft_accumulate_shaped(w, o->target, place, there, source, o->source.shape, o->op,
                                      request);
    return weft_get_accumulate_shaped(w, o->target, place, there, source, o->source.shape, result,
                                      o->result.shape, o->op, request);
}

static void issue(const struct program *program, struct operation *o, bool with_request) {
    uint64_t place = byte_at(&program->f, o->target, o->start * program->extent);
    bool is_plain = o->there.is_plain && o->source.is_plain && o->result.is_plain;
    bool copies_padding = o->action <= GET && elements[program->type].family == PAIR;
    if (o->action == COMPARE_AND_SWAP || (is_plain && !with_request && !copies_padding)) {
        OK(issue_plain(program, o, place));
        return;
    }
    weft_shape there = o->there.shape;
    weft_layout *moved = NULL;
    if (o->there.base != 0) {
        /* A displacement cannot be negative, so the layout itself is moved. */
        OK(weft_layout_indexed(1, &there.count, &(int64_t){(int64_t)o->there.base}, there.layout,
                               &moved));
        there = (weft_shape){1, moved};
    }
    OK(issue_shaped(program, o, place, there, with_request ? &o->request : NULL));
    if (moved) OK(weft_layout_free(&moved));
}

static void free_operation(struct operation *o) {
    free(o->source_data);
    free(o->result_data);
    free(o->expected);
    free(o);
}

static void check_and_free(const struct program *program, struct operation *o) {
    OK(weft_wait(&o->request, NULL));
    for (size_t at = 0; at < o->result.span * program->extent; at += program->extent)
        CHECK(memcmp(o->result_data + at, o->expected + at, program->extent) == 0 ||
              reference_equal(program->type, o->result_data + at, o->expected + at));
    /* The source may be reused now, so spoil it. */
    explicit_bzero(o->source_data, o->source.span * program->extent);
    free_operation(o);
}

void run_random_operation(struct program *program, int origin, int target, bool with_requests) {
    struct operation *o = calloc(1, sizeof *o);
    *o = (struct operation){.origin = origin, .target = target};
    for (int attempts = 1; !draw_target_side(program, o); attempts++) {
        if (attempts < 3) continue;
        free(o);
        return;
    }
    draw_origin_side(program, o);
    apply(program, o);
    size_t manner = random_below(&program->seed, 8);
    if (origin == program->f.rank) issue(program, o, with_requests && manner < 2);
    free_placement(&o->there);
    free_placement(&o->source);
    free_placement(&o->result);
    if (origin != program->f.rank) {
        free_operation(o);
    } else if (o->request && manner == 0) {
        check_and_free(program, o);
    } else {
        o->next = program->unchecked;
        program->unchecked = o;
    }
}

void check_results(struct program *program, int target) {
    for (struct operation **link = &program->unchecked; *link;) {
        struct operation *o = *link;
        if (target >= 0 && o->target != target) {
            link = &o->next;
            continue;
        }
        *link = o->next;
        check_and_free(program, o);
    }
}
