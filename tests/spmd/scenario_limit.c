/* limit KIND [NUMBER]: runs under one of the restrictions that containers and sites impose. */
#include "scenario.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_DESCRIPTORS = 200 };

/* As Docker's default profile did, and as Yama does between unrelated processes. */
static void deny(unsigned call) {
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
}

static void set_limit(unsigned resource, rlim_t value) {
    struct rlimit limit;
    CHECK(getrlimit(resource, &limit) == 0);
    limit.rlim_cur = value;
    CHECK(setrlimit(resource, &limit) == 0);
}

/* Leaves `spare` free. Returns a descriptor from which on it opened all. */
static int use_up_descriptors(int spare) {
    set_limit(RLIMIT_NOFILE, MOST_DESCRIPTORS);
    while (open("/dev/null", O_RDONLY | O_CLOEXEC) >= 0) continue;
    for (int i = 1; i <= spare; i++) close(MOST_DESCRIPTORS - i);
    return MOST_DESCRIPTORS / 2;
}

static bool will_be_rank_one(void) {
    const char *rank = getenv("PMI_RANK");
    return rank && number(rank) == 1;
}

static void allocate_in_vain(size_t bytes) {
    weft_window *window;
    void *base;
    weft_status status = weft_window_allocate(weft_world(), bytes, NULL, &base, &window);
    printf("window %s %s\n", weft_status_name(status), weft_error_detail());
}

static int run_out_later(bool of_memory) {
    start_or_report(NULL);
    exercise();
    if (of_memory) {
        if (weft_rank() == 1) set_limit(RLIMIT_AS, (rlim_t)4 << 30);
        allocate_in_vain((size_t)5 << 30);
    } else {
        int first = weft_rank() == 1 ? use_up_descriptors(0) : MOST_DESCRIPTORS;
        allocate_in_vain(1 << 20);
        for (int file = first; file < MOST_DESCRIPTORS; file++) close(file);
    }
    OK(weft_barrier(weft_world()));
    exercise();
    OK(weft_finalize());
    return 0;
}

int scenario_limit(char **words) {
    const char *kind = words[0];
    if (strcmp(kind, "memory") == 0) return run_out_later(true);
    if (strcmp(kind, "descriptors") == 0) return run_out_later(false);
    if (strcmp(kind, "descriptors_at_start") == 0 && will_be_rank_one())
        use_up_descriptors(number(words[1]));
    if (strcmp(kind, "no_membarrier") == 0) deny(SYS_membarrier);
    if (strcmp(kind, "undumpable") == 0) CHECK(prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) == 0);
    if (strcmp(kind, "no_attach") == 0) {
        deny(SYS_process_vm_readv);
        deny(SYS_process_vm_writev);
    }
    return scenario_hello((char *[]){NULL});
}
