/* endings HOW: the last rank takes a lock that all the others then want, and ends in this way. */
#include "support/ranks.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void end(const char *how) {
    if (strcmp(how, "kill") == 0) raise(SIGKILL);
    if (strcmp(how, "abort") == 0) abort();
    if (strcmp(how, "leave") == 0) _exit(0);
    if (strcmp(how, "hang") != 0) return;
    puts("holding");
    fflush(stdout);
    for (;;) pause();
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    OK(weft_init(NULL));
    uint64_t *memory;
    weft_window *window;
    OK(weft_window_allocate(weft_world(), sizeof *memory, NULL, &memory, &window));
    bool is_last = weft_rank() == weft_size() - 1;
    if (is_last) OK(weft_lock(window, 0, WEFT_LOCK_EXCLUSIVE, WEFT_LOCK_NOW));
    OK(weft_barrier(weft_world()));
    if (is_last)
        end(argv[1]);
    else
        OK(weft_lock(window, 0, WEFT_LOCK_EXCLUSIVE, WEFT_LOCK_NOW));
    OK(weft_unlock(window, 0));
    OK(weft_window_free(&window));
    OK(weft_finalize());
    return 0;
}
