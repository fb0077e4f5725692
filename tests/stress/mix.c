/* stress_mix STOP-FILE: rounds of random operations of every kind, with all totals checked after
 * each round, until the file exists. */
#include "pattern.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_RANKS = 64, STEPS = 24, BLOCK_BITS = 15, BLOCK = 1 << BLOCK_BITS, ARRAY = 4096 };
enum { REQUEST, REPLY };

/* The words of a window: three things that all ranks add to, then a block for each origin. */
enum { COUNTER, TICKET, SUMS, BLOCKS = SUMS + ARRAY };

/* What has been done to one target. */
struct ledger {
    uint64_t increments;
    uint64_t tickets;
    uint64_t short_sums; /* to the first word */
    uint64_t long_sums;  /* to all */
    uint64_t requests;
};

struct arena {
    weft_window *window;
    uint64_t *memory;
    struct ledger done[MOST_RANKS];
};

static int me, size;
static unsigned short random_state[3];
static struct arena arenas[2]; /* one allocated by Weft, one over the program's memory */
static uint64_t outgoing[BLOCK], incoming[BLOCK], ones[ARRAY];
static uint64_t serial;
static uint64_t requests_to[MOST_RANKS], requests_from[MOST_RANKS], replies_from[MOST_RANKS];

static size_t below(size_t limit) { return (size_t)nrand48(random_state) % limit; }

/* Small sizes are as likely as large ones. */
static size_t random_words(void) { return 1 + below((size_t)1 << below(BLOCK_BITS + 1)); }

static void increment_under_lock(struct arena *arena, int target) {
    uint64_t value;
    OK(weft_lock(arena->window, target, WEFT_LOCK_EXCLUSIVE, 0));
    OK(weft_get(arena->window, target, COUNTER, &value, sizeof value));
    OK(weft_flush(arena->window, target));
    value++;
    OK(weft_put(arena->window, target, COUNTER, &value, sizeof value));
    OK(weft_unlock(arena->window, target));
    arena->done[target].increments++;
}

static void accumulate(struct arena *arena, int target) {
    bool is_long = below(4) == 0;
    OK(weft_lock(arena->window, target, WEFT_LOCK_SHARED, 0));
    OK(weft_accumulate(arena->window, target, SUMS, ones, is_long ? ARRAY : 1, WEFT_UINT64,
                       WEFT_SUM));
    OK(weft_unlock(arena->window, target));
    ++*(is_long ? &arena->done[target].long_sums : &arena->done[target].short_sums);
}

static void draw_tickets(struct arena *arena, int target) {
    uint64_t tickets[2];
    OK(weft_lock_all(arena->window, 0));
    for (int i = 0; i < 2; i++)
        OK(weft_fetch_and_op(arena->window, target, TICKET, ones, &tickets[i], WEFT_UINT64,
                             WEFT_SUM));
    OK(weft_unlock_all(arena->window));
    CHECK(tickets[0] < tickets[1]);
    arena->done[target].tickets += 2;
}

static void put_and_read_back(struct arena *arena, int target) {
    size_t words = random_words();
    uint64_t place = BLOCKS + (uint64_t)me * BLOCK + below(BLOCK - words + 1);
    pattern_fill(outgoing, words, me, ++serial);
    OK(weft_lock(arena->window, target, WEFT_LOCK_SHARED, 0));
    OK(weft_put(arena->window, target, place, outgoing, words * sizeof *outgoing));
    OK(weft_flush(arena->window, target));
    OK(weft_get(arena->window, target, place, incoming, words * sizeof *incoming));
    OK(weft_unlock(arena->window, target));
    pattern_check(incoming, words, me, serial);
}

static void send_request(struct arena *arena, int target) {
    size_t words = random_words();
    uint64_t number = requests_to[target]++;
    pattern_fill(outgoing, words, me, number);
    OK(weft_am_send(target, REQUEST, &number, 1, outgoing, words * sizeof *outgoing));
    arena->done[target].requests++;
}

static void on_request(const weft_am *message, void *context) {
    (void)context;
    CHECK_EQUAL(message->arguments[0], requests_from[message->source]++);
    OK(weft_am_reply(message, REPLY, message->arguments, 1, message->payload,
                     message->payload_size));
}

static void on_reply(const weft_am *message, void *context) {
    (void)context;
    CHECK_EQUAL(message->arguments[0], replies_from[message->source]++);
    pattern_check(message->payload, message->payload_size / sizeof(uint64_t), me,
                  message->arguments[0]);
}

static bool all_are_answered(void *context) {
    (void)context;
    for (int rank = 0; rank < size; rank++)
        if (replies_from[rank] != requests_to[rank]) return false;
    return true;
}

/* Everything here is made and freed each round, so a leak adds up. */
static void shift_through_a_new_window(uint64_t round) {
    int to = (int)(((uint64_t)me + round) % (uint64_t)size);
    int from = (int)(((uint64_t)(me + size) - round % (uint64_t)size) % (uint64_t)size);
    size_t words = (size_t)1 << (round % (BLOCK_BITS + 1));
    size_t bytes = words * sizeof *outgoing;
    weft_team *team;
    weft_window *window;
    weft_request *receive;
    uint64_t *memory;
    pattern_fill(outgoing, words, me, round);
    OK(weft_team_duplicate(weft_world(), &team));
    OK(weft_window_allocate(team, bytes, NULL, &memory, &window));
    OK(weft_fence(window, 0));
    OK(weft_put(window, to, 0, outgoing, bytes));
    OK(weft_fence(window, WEFT_NO_SUCCEED));
    pattern_check(memory, words, from, round);

    OK(weft_receive_start(team, to, 0, incoming, bytes, NULL, &receive));
    OK(weft_send(team, from, 0, outgoing, bytes));
    OK(weft_wait(&receive, NULL));
    pattern_check(incoming, words, to, round);
    OK(weft_window_free(&window));
    OK(weft_team_free(&team));
}

/* Returns how many requests this rank was sent under the arena's name. */
static uint64_t audit(struct arena *arena) {
    struct ledger totals[MOST_RANKS];
    size_t words = (size_t)size * sizeof *totals / sizeof(uint64_t);
    OK(weft_allreduce(weft_world(), arena->done, totals, words, WEFT_UINT64, WEFT_SUM));
    OK(weft_lock(arena->window, me, WEFT_LOCK_EXCLUSIVE, 0));
    CHECK_EQUAL(arena->memory[COUNTER], totals[me].increments);
    CHECK_EQUAL(arena->memory[TICKET], totals[me].tickets);
    CHECK_EQUAL(arena->memory[SUMS], totals[me].short_sums + totals[me].long_sums);
    for (size_t i = 1; i < ARRAY; i++) CHECK_EQUAL(arena->memory[SUMS + i], totals[me].long_sums);
    OK(weft_unlock(arena->window, me));
    return totals[me].requests;
}

static void run_round(uint64_t round) {
    static void (*const steps[])(struct arena *, int) = {
        increment_under_lock, accumulate, draw_tickets, put_and_read_back, send_request};
    for (int i = 0; i < STEPS; i++) {
        struct arena *arena = &arenas[below(2)];
        int target = below(4) == 0 ? 0 : (int)below((size_t)size); /* rank 0 is a hot spot */
        steps[below(sizeof steps / sizeof *steps)](arena, target);
    }
    OK(weft_progress_until(all_are_answered, NULL));
    shift_through_a_new_window(round);
    uint64_t requests = audit(&arenas[0]) + audit(&arenas[1]);
    for (int rank = 0; rank < size; rank++) requests -= requests_from[rank];
    CHECK_EQUAL(requests, 0);
}

static void set_up(void) {
    me = weft_rank();
    size = weft_size();
    CHECK(size <= MOST_RANKS);
    random_state[2] = (unsigned short)(me + 1);
    for (size_t i = 0; i < ARRAY; i++) ones[i] = 1;
    OK(weft_am_register(REQUEST, on_request, NULL, 0));
    OK(weft_am_register(REPLY, on_reply, NULL, 0));

    size_t words = BLOCKS + (size_t)size * BLOCK;
    size_t bytes = words * sizeof(uint64_t);
    weft_window_options options = {.struct_size = sizeof options, .displacement_unit = 8};
    OK(weft_window_allocate(weft_world(), bytes, &options, &arenas[0].memory, &arenas[0].window));
    arenas[1].memory = calloc(words, sizeof(uint64_t));
    CHECK(arenas[1].memory);
    /* Touched now, so that it does not count as growth. */
    for (int i = 0; i < 2; i++) pattern_fill(arenas[i].memory + BLOCKS, words - BLOCKS, me, 0);
    OK(weft_window_create(weft_world(), arenas[1].memory, bytes, &options, &arenas[1].window));
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    setvbuf(stdout, NULL, _IOLBF, 0);
    OK(weft_init(NULL));
    set_up();
    if (me == 0) puts("started");
    uint64_t round = 0;
    for (uint64_t stop = 0; !stop;) {
        run_round(++round);
        if (me == 0) printf("round %" PRIu64 "\n", round);
        stop = access(argv[1], F_OK) == 0;
        /* This also keeps the next round out of the others' audits. */
        OK(weft_allreduce(weft_world(), &stop, &stop, 1, WEFT_UINT64, WEFT_MAX));
    }
    if (me == 0) printf("exact after %" PRIu64 " steps\n", round * STEPS * (uint64_t)size);
    for (int i = 0; i < 2; i++) OK(weft_window_free(&arenas[i].window));
    free(arenas[1].memory);
    OK(weft_finalize());
    return 0;
}
