#include "fabric/limits.h"

#include "base/bytes.h"
#include "base/log.h"

#include <dirent.h>
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

static size_t count_descriptors(size_t if_unknown) {
    DIR *folder = opendir("/proc/self/fd");
    if (!folder) return if_unknown;
    size_t count = 0;
    while (readdir(folder)) count++;
    closedir(folder);
    return count;
}

/* A limit of 1024 protects programs that use select(), so it is raised only as far as the job may
 * need. The lowest free number is always taken, so a program gets one that select() cannot handle
 * only where it would otherwise have got none. */
void weft_limits_allow_descriptors(size_t connections) {
    enum { FOR_THE_PROVIDER = 128 };
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur == limit.rlim_max) return;
    size_t needed = count_descriptors(limit.rlim_cur) + connections + FOR_THE_PROVIDER;
    if (limit.rlim_cur >= needed) return;
    limit.rlim_cur = weft_min(needed, limit.rlim_max);
    if (setrlimit(RLIMIT_NOFILE, &limit) == 0)
        weft_log(WEFT_LOG_DEBUG, "raised `ulimit -n` to %zu", (size_t)limit.rlim_cur);
}

/* A call that has just failed may have given a few back. */
int weft_limits_descriptor_error(void) {
    enum { FEW = 8 };
    int taken[FEW];
    int count = 0;
    while (count < FEW && (taken[count] = eventfd(0, EFD_CLOEXEC)) >= 0) count++;
    int error = count < FEW && (errno == EMFILE || errno == ENFILE) ? errno : 0;
    while (count > 0) close(taken[--count]);
    return error;
}

size_t weft_limits_locked_memory(void) {
    struct rlimit limit;
    bool is_limited = getrlimit(RLIMIT_MEMLOCK, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
    return is_limited ? limit.rlim_cur : SIZE_MAX;
}

static size_t pinned_bytes(void) {
    static const char label[] = "VmPin:";
    FILE *status = fopen("/proc/self/status", "re");
    if (!status) return 0;
    char line[256];
    size_t kib = 0;
    while (fgets(line, sizeof line, status))
        if (strncmp(line, label, strlen(label)) == 0) kib = strtoul(line + strlen(label), NULL, 10);
    fclose(status);
    return kib * 1024;
}

bool weft_limits_can_lock(size_t bytes) {
    size_t limit = weft_limits_locked_memory();
    size_t pinned = limit == SIZE_MAX ? 0 : pinned_bytes();
    /* A process that is beyond the limit has the capability to ignore it. */
    return pinned > limit || bytes <= limit - pinned;
}
