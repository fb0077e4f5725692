/* Program order: operations of all sizes on the same few words, checked against a private copy. */
#include "program.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_STEPS = 10 };
enum action { PUT, PUT_AGAIN, GET, ADD, FETCH_AND_ADD, LOCAL_FLUSH, ACTIONS };

struct step {
    size_t first;
    size_t words;
    int64_t source[MAILBOX_WORDS];
    int64_t result[MAILBOX_WORDS];
    int64_t expected[MAILBOX_WORDS];
    bool fetches;
};

/* On the heap, since the simulator copies a rank's static data at every switch. */
static struct {
    int64_t copy[MAILBOX_WORDS];
    struct step steps[MOST_STEPS];
    size_t count;
    struct step *last_put;
} * run;

static const int64_t *mailbox_of(struct place place) {
    return place.part->memory + MAILBOXES + (size_t)place.distance * MAILBOX_WORDS;
}

static uint64_t displacement_of(struct place place, const struct step *step) {
    return mailbox_at(place) + 8 * step->first;
}

static void fill_source(struct step *step) {
    int64_t first = (int64_t)sim_random(INT32_MAX);
    for (size_t i = 0; i < step->words; i++) step->source[i] = first + (int64_t)i;
}

static void put(struct place place, struct step *step) {
    OK(weft_put(place.window, place.rank, displacement_of(place, step), step->source,
                8 * step->words));
    memcpy(run->copy + step->first, step->source, 8 * step->words);
    run->last_put = step;
}

/* The same buffer to the same place, but with other contents. */
static void flush_and_put_anew(struct place place) {
    OK(weft_flush_local(place.window, place.rank));
    fill_source(run->last_put);
    put(place, run->last_put);
}

static void take_step(struct place place, struct step *step, enum action action) {
    uint64_t at = displacement_of(place, step);
    step->fetches = action == GET || action == FETCH_AND_ADD;
    memcpy(step->expected, run->copy + step->first, 8 * step->words);
    if (action == PUT) put(place, step);
    if (action == PUT_AGAIN && run->last_put) put(place, run->last_put);
    if (action == LOCAL_FLUSH && run->last_put) flush_and_put_anew(place);
    if (action == GET) OK(weft_get(place.window, place.rank, at, step->result, 8 * step->words));
    if (action == ADD)
        OK(weft_accumulate(place.window, place.rank, at, step->source, step->words, WEFT_INT64,
                           WEFT_SUM));
    if (action == FETCH_AND_ADD)
        OK(weft_get_accumulate(place.window, place.rank, at, step->source, step->result,
                               step->words, WEFT_INT64, WEFT_SUM));
    for (size_t i = 0; (action == ADD || action == FETCH_AND_ADD) && i < step->words; i++)
        run->copy[step->first + i] += step->source[i];
}

void start_overlapping_operations(struct place place, bool may_flush) {
    run = calloc(1, sizeof *run);
    REQUIRE(run != NULL);
    memcpy(run->copy, mailbox_of(place), sizeof run->copy);
    run->count = 2 + sim_random(MOST_STEPS - 1);
    for (struct step *step = run->steps; step < run->steps + run->count; step++) {
        step->words = 1 + sim_random(sim_random(3) == 0 ? 4 : MAILBOX_WORDS);
        step->first = sim_random(MAILBOX_WORDS - step->words + 1);
        fill_source(step);
        take_step(place, step, (enum action)sim_random(may_flush ? ACTIONS : LOCAL_FLUSH));
        if (sim_random(4) == 0) OK(weft_progress());
        if (sim_random(8) == 0) compute(sim_random(30000));
    }
}

void check_overlapping_results(void) {
    for (const struct step *step = run->steps; step < run->steps + run->count; step++)
        REQUIRE(!step->fetches || memcmp(step->result, step->expected, 8 * step->words) == 0);
}

void check_overlapping_memory(struct place place) {
    REQUIRE(memcmp(mailbox_of(place), run->copy, sizeof run->copy) == 0);
    free(run);
}
