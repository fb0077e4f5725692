/* What a whole job pins and registers. Each rank is on a node of its own. */
#include "fabric/kernel.h"
#include "support/ranks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BYTES = 300 * 1024 };

/* Rank 0 prints the kernel's line once it has talked to every other. */
static void pinned_memory(void) {
    char line[256] = "";
    if (weft_rank() > 0) {
        OK(weft_receive(weft_world(), 0, 0, line, sizeof line, NULL));
        OK(weft_send(weft_world(), 0, 0, line, sizeof line));
        return;
    }
    for (int peer = 1; peer < weft_size(); peer++) {
        OK(weft_send(weft_world(), peer, 0, line, sizeof line));
        OK(weft_receive(weft_world(), peer, 0, line, sizeof line, NULL));
    }
    FILE *status = fopen("/proc/self/status", "re");
    CHECK(status);
    while (fgets(line, sizeof line, status))
        if (strstr(line, "VmPin")) fputs(line, stdout);
    fclose(status);
}

/* The first rounds may try several ways to move it. */
static void exchange_in_turns(unsigned char *buffer) {
    enum { FIRST_ROUNDS = 30, ROUNDS = 60 };
    uint64_t registrations = 0, direct = counter("fabric_direct_bytes");
    for (int round = 0; round < ROUNDS; round++) {
        if (round == FIRST_ROUNDS) registrations = counter("fabric_registrations");
        if (weft_rank() == round % 2) {
            OK(weft_send(weft_world(), 1 - weft_rank(), 0, memset(buffer, round, BYTES), BYTES));
        } else {
            OK(weft_receive(weft_world(), 1 - weft_rank(), 0, buffer, BYTES, NULL));
            CHECK(buffer[0] == round && buffer[BYTES - 1] == round);
        }
    }
    CHECK(counter("fabric_direct_bytes") - direct >= ROUNDS / 4 * BYTES);
    CHECK_EQUAL(counter("fabric_registrations"), registrations);
}

static void message_buffer_is_registered_once(void) {
    void *buffer = malloc(BYTES);
    exchange_in_turns(buffer);
    free(buffer);
    /* Linux can monitor shared memory from 5.19 on. */
    if (!weft_kernel_is_at_least(5, 19)) return;
    OK(weft_memory_allocate(BYTES, &buffer));
    exchange_in_turns(buffer);
    OK(weft_memory_free(buffer));
}

int main(int argc, char **argv) {
    static const struct rank_case cases[] = {
        {"pinned", pinned_memory}, {"messages", message_buffer_is_registered_once}, {0}};
    return run_rank_cases(argc, argv, cases, WEFT_THREAD_SINGLE);
}
