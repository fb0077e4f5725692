/* weftrun's side of PMI. Each line of the input starts with a byte that picks its rank. */
#include "tools/weftrun/pmi_server.h"
#include "fuzz.h"
#include "tools/weftrun/message.h"

enum { RANKS = 2 };

static void check_reply(void *context, int rank, const char *bytes, size_t size) {
    (void)context;
    REQUIRE(size > 4 && memcmp(bytes, "cmd=", 4) == 0 && rank >= EVERY_RANK && rank < RANKS);
    /* What one rank has stored must not reach another as a line of its own. */
    if (rank != EVERY_RANK) REQUIRE(memchr(bytes, '\n', size) == bytes + size - 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    struct input input = {bytes, size};
    struct pmi_server server;
    pmi_server_open(&server, RANKS);
    server.reply = check_reply;
    while (input.left > 0) {
        int rank = (int)take_below(&input, RANKS);
        const uint8_t *end = memchr(input.next, '\n', input.left);
        size_t length = end ? (size_t)(end + 1 - input.next) : input.left;
        char *line = take_copy(&input, length, 0);
        struct pmi_outcome outcome = {0};
        pmi_serve(&server, rank, line, length, &outcome);
        REQUIRE(outcome.status >= 0 && outcome.status <= 255);
        REQUIRE(outcome.kind != PMI_REFUSED || outcome.problem.text[0] != '\0');
        free(line);
    }
    pmi_server_close(&server);
    return 0;
}
