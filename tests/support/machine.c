#include "support/machine.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static int first = -1;
static int last;

void pretend_machine(const char *shape, int first_cpu, int last_cpu) {
    setenv("HWLOC_SYNTHETIC", shape, 1);
    first = first_cpu;
    last = last_cpu;
}

/* Takes the place of the C library's, for hwloc too. */
__attribute__((visibility("default"))) int sched_getaffinity(pid_t pid, size_t size,
                                                             cpu_set_t *set) {
    CPU_ZERO_S(size, set);
    if (first < 0) return syscall(SYS_sched_getaffinity, pid, size, set) < 0 ? -1 : 0;
    for (int cpu = first; cpu <= last; cpu++) CPU_SET_S((size_t)cpu, size, set);
    return 0;
}
