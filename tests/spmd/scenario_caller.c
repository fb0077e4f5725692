/* caller RANKS NODES MANNER: forks its own ranks, which start from an allgather over shared memory.
 */
#include "scenario.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROOM = 1 << 20 };

static struct {
    pthread_barrier_t barrier;
    char gathered[ROOM];
} * shared;

static weft_bootstrap bootstrap;
static const char *manner;
static bool has_started;

static bool manner_is(const char *name) { return strcmp(manner, name) == 0; }

/* The first thing gathered begins with the byte order mark and the protocol's version. */
static void pose_as_another_build(uint32_t *card) {
    static bool done;
    if (done || bootstrap.rank != 1) return;
    done = true;
    if (manner_is("byte_order")) card[0] = __builtin_bswap32(card[0]);
    if (manner_is("protocol")) card[1] += 1;
}

static int allgather(const void *mine, void *all, size_t bytes, void *context) {
    CHECK(context == &bootstrap && !has_started && bytes * (size_t)bootstrap.size <= ROOM);
    if (manner_is("failing")) return 17;
    void *place = shared->gathered + bytes * (size_t)bootstrap.rank;
    memcpy(place, mine, bytes);
    pose_as_another_build(place);
    pthread_barrier_wait(&shared->barrier);
    memcpy(all, shared->gathered, bytes * (size_t)bootstrap.size);
    pthread_barrier_wait(&shared->barrier);
    return 0;
}

static void on_job_exit(int status, void *context) {
    (void)context;
    printf("callback %d %d\n", bootstrap.rank, status);
}

static void run_rank(int rank, int nodes) {
    char node[16];
    snprintf(node, sizeof node, "%d", rank % nodes);
    setenv("WEFTRUN_VIRTUAL_NODE", node, 1);
    bootstrap.rank = rank;
    weft_set_exit_callback(on_job_exit, NULL);
    start_or_report(&(weft_init_options){sizeof(weft_init_options), .bootstrap = &bootstrap});
    has_started = true;
    exercise();
    if (manner_is("exit") && rank == 1) weft_exit(9);
    if (manner_is("exit")) OK(weft_barrier(weft_world()));
    printf("hello rank=%d size=%d node=%d\n", weft_rank(), weft_size(), weft_node());
    OK(weft_finalize());
    exit(0);
}

int scenario_caller(char **words) {
    bootstrap =
        (weft_bootstrap){.size = number(words[0]), .allgather = allgather, .context = &bootstrap};
    manner = words[2];
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(shared != MAP_FAILED);
    pthread_barrierattr_t between_processes;
    pthread_barrierattr_init(&between_processes);
    pthread_barrierattr_setpshared(&between_processes, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(&shared->barrier, &between_processes, (unsigned)bootstrap.size);
    for (int rank = 0; rank < bootstrap.size; rank++)
        if (fork() == 0) run_rank(rank, number(words[1]));
    for (int status; wait(&status) > 0;)
        printf("status %d\n", WIFEXITED(status) ? WEXITSTATUS(status) : -1);
    return 0;
}
