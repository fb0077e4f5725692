/* The registration cache, on a provider that pins memory. Data go through the device, so on real
 * RDMA a stale registration shows as old data. Elsewhere only the counts show it. */
#include "base/counters.h"
#include "base/own_pages.h"
#include "base/settings.h"
#include "fabric/kernel.h"
#include "providers/device_calls.h"
#include "providers/rails.h"

#include <dirent.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BYTES = 256 * 1024, SKIPPED = 77, WRITABLE = PROT_READ | PROT_WRITE };

static struct weft_rail rail;
static char *sink;
static struct weft_rail_registration *sink_registration;

static uint64_t registrations(void) { return weft_counters[WEFT_COUNT_FABRIC_REGISTRATIONS]; }

static char *map(void *at, size_t bytes) {
    char *memory =
        mmap(at, bytes, WRITABLE, MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED : 0), -1, 0);
    REQUIRE(memory != MAP_FAILED);
    return memory;
}

static struct weft_rail_registration *expose(void *memory, size_t bytes, uint64_t access) {
    struct weft_rail_registration *registration;
    REQUIRE(weft_rail_register(&rail, memory, bytes, access, &registration) == 0);
    return registration;
}

/* The device reads the memory, and must see what the CPU sees. Returns the new registrations. */
static uint64_t use(char *memory, size_t bytes) {
    uint64_t before = registrations();
    struct weft_rail_registration *registration = expose(memory, bytes, FI_REMOTE_READ);
    memset(sink, -1, bytes);
    transfer(&rail, FI_READ, (struct iovec){sink, bytes}, sink_registration->descriptor,
             weft_rail_remote(&rail, registration, memory));
    REQUIRE(memcmp(sink, memory, bytes) == 0);
    weft_rail_deregister(&rail, registration);
    return registrations() - before;
}

static uint64_t fill_and_use(char *memory) {
    static char next;
    memset(memory, ++next, BYTES);
    return use(memory, BYTES);
}

static char *cached(char *memory) {
    REQUIRE(fill_and_use(memory) == 1);
    REQUIRE(fill_and_use(memory) == 0);
    return memory;
}

static void registered_once(void) {
    char *memory = malloc(BYTES);
    for (size_t i = 0; i < BYTES; i++) memory[i] = (char)(i % 251);
    use(map(NULL, 1), 1); /* the provider registers buffers of its own when it connects */
    uint64_t calls = device_registrations;
    uint64_t made = use(memory, BYTES);
    for (size_t i = 1; i < 1000; i++) made += use(memory, i);
    printf("1000 uses: %d registered, %d with libibverbs\n", (int)made,
           (int)(device_registrations - calls));
    fflush(stdout);
    REQUIRE(made == 1);
    free(memory);
}

/* Each rail has a cache of its own, but peers get one address for all. */
static void part_has_the_address_that_it_would_have_alone(void) {
    char *memory = cached(map(NULL, BYTES)), *part = memory + 100;
    bool has_addresses = rail.info->domain_attr->mr_mode & FI_MR_VIRT_ADDR;
    memset(part, 0, 10);
    REQUIRE(use(part, 100) == !has_addresses);
    struct weft_rail_registration *registration = expose(part, 100, FI_REMOTE_READ);
    uint64_t address = weft_rail_remote(&rail, registration, part).address;
    REQUIRE(address == (has_addresses ? (uintptr_t)part : 0));
    weft_rail_deregister(&rail, registration);
}

static void unmapped(void) {
    char *memory = cached(map(NULL, BYTES));
    REQUIRE(munmap(memory, BYTES) == 0);
    cached(map(memory, BYTES));
    REQUIRE(syscall(SYS_munmap, memory + BYTES / 2, getpagesize()) == 0);
    map(memory + BYTES / 2, (size_t)getpagesize());
    cached(memory);
    cached(map(memory, BYTES));
}

static void moved(void) {
    char *memory = cached(map(NULL, BYTES)), *other = cached(map(NULL, BYTES));
    REQUIRE(mremap(other, BYTES, BYTES, MREMAP_MAYMOVE | MREMAP_FIXED, memory) == memory);
    cached(memory);
    /* This leaves the mapping where it is, without its pages. */
    enum { DONTUNMAP = 4 };
    REQUIRE(mremap(memory, BYTES, BYTES, MREMAP_MAYMOVE | DONTUNMAP, NULL) != MAP_FAILED);
    cached(memory);
}

/* mremap refuses a range that has become several mappings. */
static void mappings_stay_whole(void) {
    char *memory = map(NULL, 3 * BYTES);
    cached(memory + BYTES);
    REQUIRE(mremap(memory, 3 * BYTES, 6 * BYTES, MREMAP_MAYMOVE) != MAP_FAILED);
}

static void discarded(void) {
    char *memory = cached(map(NULL, BYTES));
    REQUIRE(madvise(memory, BYTES, MADV_DONTNEED) == 0);
    cached(memory);
}

/* The range straddles the old break, where the kernel begins a new mapping. */
static void heap_shrunk(void) {
    char *memory = cached(sbrk(BYTES)) + BYTES / 2;
    sbrk(BYTES);
    cached(memory);
    sbrk(-BYTES);
    sbrk(BYTES);
    cached(memory);
}

static void attach_segment(char *at) {
    int segment = shmget(IPC_PRIVATE, BYTES, 0600);
    void *attached = shmat(segment, at, SHM_REMAP);
    shmctl(segment, IPC_RMID, NULL);
    REQUIRE(attached == at);
}

static void segment_on_top(void) {
    char *memory = cached(map(NULL, BYTES));
    for (int round = 0; round < 2; round++) {
        attach_segment(memory);
        REQUIRE(fill_and_use(memory) == 1);
        REQUIRE(shmdt(memory) == 0);
    }
}

static void file_truncated(void) {
    int file = memfd_create("test", MFD_CLOEXEC);
    REQUIRE(ftruncate(file, BYTES) == 0);
    char *views[] = {mmap(NULL, BYTES, WRITABLE, MAP_SHARED, file, 0),
                     mmap(NULL, BYTES, WRITABLE, MAP_PRIVATE, file, 0)};
    for (int round = 0; round < 4; round++) {
        REQUIRE(fill_and_use(views[round / 2]) == 1);
        REQUIRE(ftruncate(file, 0) == 0);
        REQUIRE(ftruncate(file, BYTES) == 0);
    }
}

/* Linux can monitor shared memory from 5.19 on. */
static void own_shared_pages(void) {
    if (!weft_kernel_is_at_least(5, 19)) return;
    char *memory = mmap(NULL, BYTES, WRITABLE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    struct weft_own_pages pages;
    weft_own_pages_add(&pages, memory, BYTES);
    cached(memory);
    REQUIRE(madvise(memory + BYTES / 2, BYTES / 2, MADV_REMOVE) == 0);
    cached(memory);
    weft_own_pages_remove(&pages);
    REQUIRE(munmap(memory, BYTES) == 0);
}

static void read_only(void) {
    static const char constant[] = "in the program's file";
    char *memory = memset(map(NULL, BYTES), 7, BYTES);
    REQUIRE(mprotect(memory, BYTES, PROT_READ) == 0);
    REQUIRE(use(memory, BYTES) == 1);
    REQUIRE(use(memory, BYTES) == 0);
    struct weft_rail_registration *refused;
    REQUIRE(weft_rail_register(&rail, memory, BYTES, FI_REMOTE_WRITE, &refused) != 0);
    use((char *)constant, sizeof constant);
}

/* Until it is written, it is the page of zeros that all processes share. */
static void untouched(void) {
    char *memory = map(NULL, BYTES);
    REQUIRE(use(memory, BYTES) == 1 && fill_and_use(memory) == 0);
}

static void forked(void) {
    char *memory = cached(map(NULL, BYTES));
    char before = *memory;
    int gate[2];
    REQUIRE(pipe(gate) == 0);
    pid_t child = fork();
    if (child == 0) {
        close(gate[1]);
        _exit(read(gate[0], &(char){0}, 1) != 0 || *memory != before || munmap(memory, BYTES) != 0);
    }
    REQUIRE(fill_and_use(memory) == 0);
    close(gate[1]);
    int status;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
    REQUIRE(fill_and_use(memory) == 0);
}

static void *unmap(void *memory) {
    munmap(memory, BYTES);
    return NULL;
}

/* The address is used again while the other thread may still be inside munmap. */
static void unmapped_by_another_thread(void) {
    /* Its neighbours keep the hole too small for a thread's stack. */
    char *memory = map(NULL, 3 * BYTES) + BYTES;
    for (int round = 0; round < 50; round++) {
        REQUIRE(fill_and_use(memory) == 1);
        pthread_t thread;
        REQUIRE(pthread_create(&thread, NULL, unmap, memory) == 0);
        while (msync(memory, BYTES, MS_ASYNC) == 0) sched_yield();
        REQUIRE(fill_and_use(map(memory, BYTES)) == 1);
        pthread_join(thread, NULL);
        map(memory, BYTES);
    }
}

static void limited(void) {
    size_t most = rail.cache.most_idle_bytes;
    rail.cache.most_idle_bytes = 2 * BYTES;
    char *first = cached(map(NULL, BYTES)), *second = cached(map(NULL, BYTES));
    REQUIRE(fill_and_use(first) == 0);
    cached(map(NULL, BYTES));
    REQUIRE(fill_and_use(first) == 0 && fill_and_use(second) == 1);
    REQUIRE(munmap(first, BYTES) == 0 && munmap(second, BYTES) == 0);
    weft_monitor_is_intact(&sink_registration->range); /* waits until the reports are marked */
    weft_rail_may_sleep(&rail);
    REQUIRE(rail.cache.idle_bytes == 0);
    rail.cache.most_idle_bytes = most;

    for (size_t i = 0; i < 1100; i++) weft_rail_deregister(&rail, expose(sink + i, 1, FI_WRITE));
    REQUIRE(rail.cache.count == 1024);
}

static void revoked(void) {
    char *memory = cached(map(NULL, BYTES));
    weft_rail_revoke(&rail, expose(memory, BYTES, FI_REMOTE_READ));
    REQUIRE(fill_and_use(memory) == 1);
}

static int count_threads(void) {
    DIR *folder = opendir("/proc/self/task");
    int count = 0;
    while (readdir(folder)) count++;
    closedir(folder);
    return count;
}

/* With no monitor left, munmap must not wait for one, although a child has inherited its files. */
static void close_beside_a_child(void) {
    int gate[2], threads = count_threads();
    bool had_monitor = rail.cache.most_idle_bytes > 0;
    REQUIRE(pipe(gate) == 0);
    pid_t child = fork();
    if (child == 0) _exit(close(gate[1]) || read(gate[0], &(char){0}, 1));
    weft_rail_close(&rail);
    REQUIRE(munmap(sink, BYTES) == 0);
    while (had_monitor && count_threads() >= threads) sched_yield();
    close(gate[1]);
    REQUIRE(waitpid(child, NULL, 0) == child);
}

static void turned_off(void) {
    char *memory = map(NULL, BYTES);
    REQUIRE(fill_and_use(memory) == 1 && fill_and_use(memory) == 1);
}

int main(int argc, char **argv) {
    static const struct named_case cases[] = {
        {"once", registered_once},
        {"part", part_has_the_address_that_it_would_have_alone},
        {"unmapped", unmapped},
        {"moved", moved},
        {"whole", mappings_stay_whole},
        {"discarded", discarded},
        {"heap", heap_shrunk},
        {"read_only", read_only},
        {"untouched", untouched},
        {"forked", forked},
        {"thread", unmapped_by_another_thread},
        {"revoked", revoked},
        {"limited", limited},
        {"own", own_shared_pages},
        {"segment", segment_on_top},
        {"file", file_truncated},
        {0}};
    REQUIRE(weft_settings_load() == WEFT_OK);
    open_rail(&rail, 1);
    sink = map(NULL, BYTES);
    sink_registration = expose(sink, BYTES, FI_READ);
    if (argc == 2 && strcmp(argv[1], "off") == 0) {
        turned_off();
    } else if (weft_monitor_acquire()) {
        weft_monitor_release();
        run_cases(argc, argv, cases);
    } else {
        return SKIPPED;
    }
    close_beside_a_child();
    return 0;
}
