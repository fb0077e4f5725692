/* What a rank's children get of its shared memory. */
#include "support/ranks.h"

#include <dirent.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BYTES = 100001, LARGE = 64 << 20, FAULTED = 99 };

static bool is_filled(const char *memory, char value) {
    for (size_t i = 0; i < BYTES; i++)
        if (memory[i] != value) return false;
    return true;
}

static int status_of(pid_t child) {
    int status;
    CHECK_EQUAL(waitpid(child, &status, 0), child);
    CHECK(WIFEXITED(status));
    return WEXITSTATUS(status);
}

/* The parent writes after the fork, and then the child does. Neither may see the other's stores. */
static void check_private_copy(char *memory) {
    int ends[2];
    char go = 0;
    CHECK_EQUAL(pipe(ends), 0);
    memset(memory, 1, BYTES);
    pid_t child = fork();
    if (child == 0) {
        bool is_as_of_the_fork = read(ends[0], &go, 1) == 1 && is_filled(memory, 1);
        memset(memory, 3, BYTES);
        pid_t grandchild = fork();
        if (grandchild == 0) _exit(!is_filled(memory, 3));
        _exit(!is_as_of_the_fork || status_of(grandchild) != 0);
    }
    memset(memory, 2, BYTES);
    CHECK_EQUAL(write(ends[1], &go, 1), 1);
    CHECK_EQUAL(status_of(child), 0);
    CHECK(is_filled(memory, 2));
    close(ends[0]);
    close(ends[1]);
}

static void test_allocated_memory(void) {
    char *memory;
    OK(weft_memory_allocate(BYTES, &memory));
    check_private_copy(memory);
    OK(weft_memory_free(memory));
}

static void test_windows(void) {
    char *memory;
    weft_window *window;
    OK(weft_window_allocate(weft_world(), BYTES, NULL, &memory, &window));
    check_private_copy(memory);
    OK(weft_window_free(&window));

    /* All of it is rank 0's part, which the last rank's child must get too. */
    OK(weft_window_allocate_shared(weft_world(), weft_rank() == 0 ? BYTES : 0, NULL, &memory,
                                   &window));
    OK(weft_window_part(window, 0, &memory, NULL, NULL));
    if (weft_rank() == weft_size() - 1) check_private_copy(memory);
    OK(weft_window_free(&window));
}

static bool is_of_the_transport(int descriptor) {
    char path[64];
    char target[64] = "";
    struct sockaddr_un name = {0};
    socklen_t length = sizeof name;
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    if (readlink(path, target, sizeof target - 1) > 0 && strstr(target, "memfd:weft")) return true;
    return getsockname(descriptor, (struct sockaddr *)&name, &length) == 0 &&
           name.sun_family == AF_UNIX && strncmp(name.sun_path + 1, "weft-", 5) == 0;
}

static int count_descriptors(void) {
    int count = 0;
    DIR *folder = opendir("/proc/self/fd");
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += is_of_the_transport((int)strtol(entry->d_name, NULL, 10));
    closedir(folder);
    return count;
}

static int count_segments(void) {
    int count = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    for (char line[1024]; fgets(line, sizeof line, maps);)
        count += strstr(line, "memfd:weft") != NULL;
    fclose(maps);
    return count;
}

/* That covers the queues, the lock words and the barrier's cells. */
static void test_nothing_is_shared(void) {
    void *memory;
    weft_window *window;
    OK(weft_memory_allocate(BYTES, &memory));
    OK(weft_window_create(weft_world(), memory, BYTES, NULL, &window));
    CHECK(count_segments() >= 3 && count_descriptors() >= 3);
    pid_t child = fork();
    if (child == 0) _exit(count_segments() > 0 || count_descriptors() > 0);
    CHECK_EQUAL(status_of(child), 0);
    OK(weft_window_free(&window));
    OK(weft_memory_free(memory));
}

static void leave_on_fault(int number) {
    (void)number;
    _exit(FAULTED);
}

static void check_no_access(pid_t child, char *memory) {
    if (child == 0) {
        signal(SIGSEGV, leave_on_fault);
        *(volatile char *)memory = 3;
        _exit(0);
    }
    CHECK_EQUAL(status_of(child), FAULTED);
    CHECK_EQUAL(*memory, 1);
}

static void test_no_access_without_handlers(void) {
    char *memory;
    OK(weft_memory_allocate(1, &memory));
    *memory = 1;
    check_no_access((pid_t)syscall(SYS_clone, (long)SIGCHLD, 0L, 0L, 0L, 0L), memory);
    OK(weft_memory_free(memory));
}

static rlim_t address_space(void) {
    char text[64];
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(file && fgets(text, sizeof text, file));
    fclose(file);
    return strtoul(text, NULL, 10) * (rlim_t)sysconf(_SC_PAGESIZE);
}

static void test_no_access_without_room(void) {
    char *memory;
    struct rlimit before;
    OK(weft_memory_allocate(LARGE, &memory));
    *memory = 1;
    getrlimit(RLIMIT_AS, &before);
    setrlimit(RLIMIT_AS, &(struct rlimit){address_space() + LARGE / 2, before.rlim_max});
    pid_t child = fork();
    setrlimit(RLIMIT_AS, &before);
    check_no_access(child, memory);
    OK(weft_memory_free(memory));
}

static long page_faults(void) {
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_minflt;
}

/* Each page that is copied costs a fault. */
static void test_only_fork_copies_and_only_what_is_used(void) {
    long few = LARGE / sysconf(_SC_PAGESIZE) / 4;
    char *memory;
    pid_t child;
    struct sysinfo machine;
    OK(weft_memory_allocate(LARGE, &memory));
    long before = page_faults();
    if ((child = fork()) == 0) _exit(memory[LARGE - 1]);
    CHECK_EQUAL(status_of(child), 0);
    CHECK_EQUAL(sysinfo(&machine), 0);
    CHECK(page_faults() - before < few || machine.totalswap > 0);

    memset(memory, 1, LARGE);
    before = page_faults();
    /* NOLINTNEXTLINE(cert-env33-c): what programs do is the subject. */
    CHECK_EQUAL(system("true"), 0);
    CHECK_EQUAL(
        posix_spawnp(&child, "true", NULL, NULL, (char *[]){(char[]){"true"}, NULL}, environ), 0);
    CHECK_EQUAL(status_of(child), 0);
    CHECK(page_faults() - before < few);
    OK(weft_memory_free(memory));
}

int main(int argc, char **argv) {
    static const struct rank_case cases[] = {
        {"allocated_memory", test_allocated_memory},
        {"windows", test_windows},
        {"nothing_is_shared", test_nothing_is_shared},
        {"no_access_without_handlers", test_no_access_without_handlers},
        {"no_access_without_room", test_no_access_without_room},
        {"only_fork_copies_and_only_what_is_used", test_only_fork_copies_and_only_what_is_used},
        {0}};
    return run_rank_cases(argc, argv, cases, WEFT_THREAD_SINGLE);
}
