/* Runs each case at two sizes, and compares the CPU time and the memory: mpi_growth [CASE...].
 * It runs without a launcher, as one rank, so no time goes into waiting for another. */
#include <malloc.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "mpi/growth/growth.h"

/* A quadratic cost grows 100 times. A linear one may grow more than FACTOR times, since the larger
 * run misses the caches, and arrays grow by doubling. */
enum { FACTOR = 10, TIME_LIMIT = 45, MEMORY_LIMIT = 25, MEMORY_SLACK = 64 << 10, REPEATS = 3 };

/* Too small for a recursion over the larger size of any case. */
enum { STACK_BYTES = 256 << 10 };

struct cost {
    double seconds;
    size_t bytes;
};

static size_t most_bytes;

/* The sanitizers have a heap of their own, which mallinfo2 does not see. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
__attribute__((weak)) size_t __sanitizer_get_current_allocated_bytes(void);

size_t allocated_bytes(void) {
    if (__sanitizer_get_current_allocated_bytes) return __sanitizer_get_current_allocated_bytes();
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

static double cpu_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Walking the heap takes time that is not the case's. */
static double noting_seconds;

void note_memory(void) {
    double start = cpu_seconds();
    size_t bytes = allocated_bytes();
    if (bytes > most_bytes) most_bytes = bytes;
    noting_seconds += cpu_seconds() - start;
}

int *new_ints(int count) {
    int *ints = calloc((size_t)count, sizeof *ints);
    CHECK(ints);
    return ints;
}

/* Other processes can only add to the time, so the least is kept. Pools that an earlier run has
 * filled can only hide memory, so the most is kept. */
static void measure(const struct growth_case *one, int size, int runs, struct cost *cost) {
    size_t before = most_bytes = allocated_bytes();
    noting_seconds = 0;
    double start = cpu_seconds();
    for (int i = 0; i < runs; i++) one->run(size);
    double seconds = (cpu_seconds() - start - noting_seconds) / runs;
    if (cost->seconds == 0 || seconds < cost->seconds) cost->seconds = seconds;
    if (most_bytes - before > cost->bytes) cost->bytes = most_bytes - before;
}

static bool grows_in_proportion(const struct growth_case *one) {
    struct cost small = {0};
    struct cost large = {0};
    for (int i = 0; i < REPEATS; i++) {
        measure(one, one->size, 2, &small);
        measure(one, FACTOR * one->size, 1, &large);
    }
    bool is_good = large.seconds <= TIME_LIMIT * small.seconds &&
                   large.bytes <= MEMORY_LIMIT * small.bytes + MEMORY_SLACK;
    printf("%-20s %6d: %7.2f ms, %6zu KiB; ten times that: time x%.1f, %zu KiB%s\n", one->name,
           one->size, 1e3 * small.seconds, small.bytes >> 10, large.seconds / small.seconds,
           large.bytes >> 10, is_good ? "" : "  TOO MUCH");
    fflush(stdout);
    return is_good;
}

static bool is_chosen(const char *name, int argc, char **argv) {
    for (int i = 1; i < argc; i++)
        if (strcmp(argv[i], name) == 0) return true;
    return argc == 1;
}

/* Each case has a process of its own, so that none finds pools that another has filled. */
static bool passes(const struct growth_case *one) {
    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        OK(MPI_Init(NULL, NULL));
        CHECK(setrlimit(RLIMIT_STACK, &(struct rlimit){STACK_BYTES, STACK_BYTES}) == 0);
        bool is_good = grows_in_proportion(one);
        OK(MPI_Finalize());
        exit(!is_good);
    }
    int status = 0;
    CHECK_EQUAL(waitpid(child, &status, 0), child);
    if (WIFSIGNALED(status)) fprintf(stderr, "%s: %s\n", one->name, strsignal(WTERMSIG(status)));
    return status == 0;
}

int main(int argc, char **argv) {
    const struct growth_case *const lists[] = {datatype_growth, object_growth, group_growth,
                                               request_growth};
    /* Otherwise only the larger runs would pay for getting their pages from the kernel again. */
    mallopt(M_TRIM_THRESHOLD, 1 << 30);
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    int runs = 0;
    int failures = 0;
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
        for (const struct growth_case *one = lists[i]; one->name; one++) {
            if (!is_chosen(one->name, argc, argv)) continue;
            failures += !passes(one);
            runs++;
        }
    }
    return runs == 0 || failures > 0;
}
