/* Memory that comes and goes in a dynamic window, while origins go on using it. */
#include "program.h"

#include <stdlib.h>
#include <string.h>

enum { WORDS = 100, ROUNDS = 3, UNTOUCHED = -7 };

static void fill(int64_t *words, int64_t value) {
    for (size_t i = 0; i < WORDS; i++) words[i] = value;
}

static bool are_all(const int64_t *words, size_t count, int64_t value) {
    for (size_t i = 0; i < count; i++)
        if (words[i] != value) return false;
    return true;
}

/* Each put lands while the memory is attached, or is refused. */
static void race_with_detach(weft_window *window, int rank, uint64_t address) {
    int64_t text[WORDS];
    fill(text, 0);
    for (uint64_t left = sim_random(6); left > 0; left--) {
        OK(weft_put(window, rank, address, text, sim_random(2) ? 8 : sizeof text));
        if (sim_random(2)) compute(sim_random(20000));
    }
    weft_status status = weft_flush(window, rank);
    REQUIRE(status == WEFT_OK || status == WEFT_ERR_RANGE);
}

static void use_attached(weft_window *window, int rank, uint64_t address, int64_t expected) {
    int64_t seen[WORDS];
    size_t words = 1 + sim_random(WORDS);
    OK(weft_get(window, rank, address, seen, 8 * words));
    OK(weft_flush(window, rank));
    REQUIRE(are_all(seen, words, expected));
}

void attachment_phase(void) {
    int next = (program.rank + 1) % program.size;
    int64_t *memory = calloc(WORDS, sizeof *memory);
    uint64_t address, own = (uintptr_t)memory;
    weft_window *window;
    weft_request *request;
    OK(weft_window_create_dynamic(weft_world(), NULL, &window));
    OK(weft_receive_start(weft_world(), next, 1, &address, sizeof address, NULL, &request));
    OK(weft_send(weft_world(), (program.rank + program.size - 1) % program.size, 1, &own, 8));
    OK(weft_wait(&request, NULL));
    OK(weft_lock_all(window, WEFT_NO_CHECK));
    for (int64_t round = 1; round <= ROUNDS; round++) {
        fill(memory, round);
        OK(weft_window_attach(window, memory, WORDS * sizeof *memory));
        OK(weft_barrier(weft_world()));
        if (sim_random(3)) use_attached(window, next, address, round);
        OK(weft_barrier(weft_world()));
        bool races_first = sim_random(2);
        if (races_first) race_with_detach(window, next, address);
        compute(sim_random(40000));
        OK(weft_window_detach(window, memory));
        fill(memory, UNTOUCHED);
        if (!races_first) race_with_detach(window, next, address);
        OK(weft_barrier(weft_world()));
        REQUIRE(are_all(memory, WORDS, UNTOUCHED));
    }
    OK(weft_unlock_all(window));
    OK(weft_window_free(&window));
    free(memory);
}
