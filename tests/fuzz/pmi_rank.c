/* A rank's start-up, with the input as all that its launcher ever answers. */
#include "boot/boot.h"
#include "fuzz.h"

#include <sys/socket.h>
#include <unistd.h>

enum { RANKS = 2, BYTES = 12, MOST_INPUT = 16384 };

static void talk(void) {
    if (weft_pmi_open() != WEFT_OK) return;
    char mine[BYTES] = "rank's data";
    char all[RANKS * BYTES];
    const struct weft_launcher *launcher = weft_boot.launcher;
    if (launcher->allgather(mine, all, BYTES) == WEFT_OK) launcher->barrier(NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    int ends[2];
    char number[16];
    size = weft_min(size, MOST_INPUT);
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    REQUIRE(write(ends[1], bytes, size) == (ssize_t)size && shutdown(ends[1], SHUT_WR) == 0);
    snprintf(number, sizeof number, "%d", ends[0]);
    setenv("PMI_FD", number, 1);
    setenv("PMI_SIZE", "2", 1);
    setenv("PMI_RANK", "1", 1);
    talk();
    close(ends[0]);
    close(ends[1]);
    return 0;
}
