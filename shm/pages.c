#include "shm/pages.h"

#include "base/bytes.h"
#include "base/error.h"
#include "base/parse.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/mempolicy.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <unistd.h>

enum {
    SIZE_SEALS = F_SEAL_SHRINK | F_SEAL_GROW,
    SURELY_FITS = 16 << 20, /* smaller segments are not worth reading the limits for */
    MAX_NUMA_NODES = 1024
};

size_t weft_page_size(void) { return (size_t)sysconf(_SC_PAGESIZE); }

/* The lowest limit of a control group and its ancestors. Overwrites `group`. */
static uint64_t lowest_limit(const char *mount, char *group, const char *limit_file) {
    uint64_t lowest = UINT64_MAX;
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = '\0';
        char path[2 * PATH_MAX];
        snprintf(path, sizeof path, "%s%s/%s", mount, group, limit_file);
        FILE *file = fopen(path, "re");
        if (!file) continue;
        char text[WEFT_NUMBER_SIZE];
        uint64_t limit;
        if (fgets(text, sizeof text, file) && weft_parse_size(text, &limit) && limit < lowest)
            lowest = limit;
        fclose(file);
    }
    return lowest;
}

uint64_t weft_pages_cgroup_limit(const char *membership, const char *mount) {
    uint64_t limit = UINT64_MAX;
    FILE *file = fopen(membership, "re");
    if (!file) return limit;
    char version_1[PATH_MAX];
    snprintf(version_1, sizeof version_1, "%s/memory", mount);
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        line[strcspn(line, "\n")] = '\0';
        char *group = strchr(line, '/');
        if (group && strncmp(line, "0::", 3) == 0) {
            limit = weft_min(limit, lowest_limit(mount, group, "memory.max"));
        } else if (group && strstr(line, ":memory:")) {
            limit = weft_min(limit, lowest_limit(version_1, group, "memory.limit_in_bytes"));
        }
    }
    fclose(file);
    return limit;
}

static uint64_t own_cgroup_limit(void) {
    return weft_pages_cgroup_limit("/proc/self/cgroup", "/sys/fs/cgroup");
}

weft_status weft_pages_check(size_t size) {
    struct sysinfo machine;
    if (size <= SURELY_FITS || sysinfo(&machine) != 0) return WEFT_OK;
    uint64_t memory = (uint64_t)machine.totalram * machine.mem_unit;
    uint64_t swap = (uint64_t)machine.totalswap * machine.mem_unit;
    uint64_t group = own_cgroup_limit();
    uint64_t limit = weft_min(memory, group) + swap;
    if (size <= limit) return WEFT_OK;
    return weft_fail(WEFT_ERR_NO_MEMORY,
                     "cannot make %zu bytes of shared memory: %s, with swap, is %" PRIu64 " bytes",
                     size, group < memory ? "the cgroup's memory limit" : "this machine's memory",
                     limit);
}

weft_status weft_pages_create(int *descriptor) {
    *descriptor = memfd_create("weft", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    return *descriptor >= 0 ? WEFT_OK : weft_fail_errno(errno, "cannot make shared memory");
}

/* Asked first, as the kernel would answer with SIGXFSZ. */
static bool exceeds_file_limit(size_t size) {
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur;
}

static weft_status check_sizing(int error, size_t size) {
    return error ? weft_fail_errno(error, "cannot make %zu bytes of shared memory", size) : WEFT_OK;
}

static int set_size(int descriptor, size_t size) {
    if (exceeds_file_limit(size)) return EFBIG;
    while (ftruncate(descriptor, (off_t)size) != 0)
        if (errno != EINTR) return errno;
    /* EPERM means that another process has sealed it first. */
    bool sealed = fcntl(descriptor, F_ADD_SEALS, SIZE_SEALS | F_SEAL_SEAL) == 0 || errno == EPERM;
    return sealed ? 0 : errno;
}

weft_status weft_pages_set_size(int descriptor, size_t size) {
    size_t whole = weft_round_up(weft_max(size, 1), weft_page_size());
    return check_sizing(set_size(descriptor, whole), size);
}

weft_status weft_pages_grow(int descriptor, size_t size) {
    int error = exceeds_file_limit(size) ? EFBIG : EINTR;
    while (error == EINTR) error = posix_fallocate(descriptor, (off_t)size - 1, 1);
    return check_sizing(error, size);
}

weft_status weft_pages_map(int descriptor, struct weft_segment *segment) {
    struct stat file;
    int seals = fcntl(descriptor, F_GET_SEALS);
    if (seals < 0 || (seals & SIZE_SEALS) != SIZE_SEALS || fstat(descriptor, &file) != 0)
        return weft_fail(WEFT_ERR_SYSTEM, "cannot map shared memory whose size is not sealed");
    segment->size = (size_t)file.st_size;
    segment->base = mmap(NULL, segment->size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (segment->base != MAP_FAILED) return WEFT_OK;
    return weft_fail_errno(errno, "cannot map %zu bytes of shared memory", segment->size);
}

/* Shrinks a range to whole pages, and returns whether any is left. */
static bool whole_pages(void **memory, size_t *bytes) {
    size_t page = weft_page_size();
    size_t skipped = weft_round_up((uintptr_t)*memory, page) - (uintptr_t)*memory;
    if (*bytes < skipped + page) return false;
    *memory = (char *)*memory + skipped;
    *bytes = (*bytes - skipped) / page * page;
    return true;
}

void weft_pages_place(void *memory, size_t bytes, int numa_node) {
    enum { BITS = CHAR_BIT * sizeof(unsigned long) };
    if (numa_node < 0 || numa_node >= MAX_NUMA_NODES || !whole_pages(&memory, &bytes)) return;
    unsigned long nodes[MAX_NUMA_NODES / BITS] = {0};
    nodes[numa_node / BITS] = 1UL << numa_node % BITS;
    syscall(SYS_mbind, memory, bytes, (long)MPOL_PREFERRED, nodes, MAX_NUMA_NODES + 1L, 0L);
}

void weft_pages_populate(void *memory, size_t bytes) {
    enum { POPULATE_WRITE = 23 }; /* MADV_POPULATE_WRITE, which older headers lack */
    if (whole_pages(&memory, &bytes)) madvise(memory, bytes, POPULATE_WRITE);
}

void weft_pages_set_dumped(void *memory, size_t bytes, bool in_core_files) {
    if (whole_pages(&memory, &bytes))
        madvise(memory, bytes, in_core_files ? MADV_DODUMP : MADV_DONTDUMP);
}

void weft_pages_set_inherited(void *memory, size_t bytes, bool by_children) {
    if (whole_pages(&memory, &bytes))
        madvise(memory, bytes, by_children ? MADV_DOFORK : MADV_DONTFORK);
}

void weft_pages_discard(void *memory, size_t bytes) {
    /* Locked pages cannot be removed. */
    if (whole_pages(&memory, &bytes) && madvise(memory, bytes, MADV_REMOVE) != 0)
        memset(memory, 0, bytes);
}

/* Other threads and ranks may be writing meanwhile, which is no error here. Each word is read
 * whole; relaxed, since no order between the words is promised. */
__attribute__((no_sanitize("thread"))) static void copy_live_page(void *to, const void *from,
                                                                  size_t bytes) {
    const _Atomic uint64_t *words = from;
    for (size_t i = 0; i < bytes / sizeof *words; i++)
        ((uint64_t *)to)[i] = atomic_load_explicit(&words[i], memory_order_relaxed);
}

size_t weft_pages_copy_used(struct weft_pages pages, char *copy) {
    /* mincore cannot tell a page that was never used from one that is swapped out. */
    struct sysinfo machine;
    bool may_swap = sysinfo(&machine) != 0 || machine.totalswap > 0;
    size_t page = weft_page_size();
    size_t used = 0;
    unsigned char resident[1024];
    for (size_t done = 0; done < pages.bytes; done += sizeof resident * page) {
        size_t bytes = weft_min(pages.bytes - done, sizeof resident * page);
        if (may_swap || mincore(pages.start + done, bytes, resident) != 0)
            memset(resident, 1, sizeof resident);
        for (size_t i = 0; i < bytes / page; i++) {
            if (!(resident[i] & 1)) continue;
            if (copy) copy_live_page(copy + done + i * page, pages.start + done + i * page, page);
            used += page;
        }
    }
    return used;
}

uint64_t weft_pages_available(void) {
    static const char label[] = "MemAvailable:";
    uint64_t available = (uint64_t)sysconf(_SC_AVPHYS_PAGES) * weft_page_size();
    FILE *file = fopen("/proc/meminfo", "re");
    for (char line[128]; file && fgets(line, sizeof line, file);)
        if (strncmp(line, label, strlen(label)) == 0)
            available = (uint64_t)strtoull(line + strlen(label), NULL, 10) << 10;
    if (file) fclose(file);
    /* A control group's own figure of its use includes cached files, so half is taken as used. */
    return weft_min(available, own_cgroup_limit() / 2);
}
