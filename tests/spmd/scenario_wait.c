/* wait lock|barrier: on four ranks, rank 1 keeps others waiting until it gets SIGUSR2. */
#include "scenario.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void announce(void) { dprintf(STDOUT_FILENO, "pid %d %d\n", weft_rank(), (int)getpid()); }

static void contend(const sigset_t *go) {
    weft_window *window;
    void *base;
    int received;
    weft_window_options options = {.struct_size = sizeof options, .name = "ledger"};
    OK(weft_window_allocate(weft_world(), 8, &options, &base, &window));
    if (weft_rank() == 1) OK(weft_lock(window, 0, WEFT_LOCK_EXCLUSIVE, WEFT_LOCK_NOW));
    OK(weft_barrier(weft_world()));
    announce();
    if (weft_rank() == 1) sigwait(go, &received);
    if (weft_rank() > 1) OK(weft_lock(window, 0, WEFT_LOCK_EXCLUSIVE, WEFT_LOCK_NOW));
    if (weft_rank() > 0) OK(weft_unlock(window, 0));
    OK(weft_window_free(&window));
}

int scenario_wait(char **words) {
    sigset_t go;
    int received;
    sigemptyset(&go);
    sigaddset(&go, SIGUSR2);
    sigprocmask(SIG_BLOCK, &go, NULL);
    start_or_report(NULL);
    if (strcmp(words[0], "lock") == 0) {
        contend(&go);
    } else {
        OK(weft_barrier(weft_world()));
        announce();
        if (weft_rank() == 1) sigwait(&go, &received);
        OK(weft_barrier(weft_world()));
    }
    OK(weft_finalize());
    return 0;
}
