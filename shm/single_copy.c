#include "shm/single_copy.h"

#include "base/bytes.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    PIECE = 256 << 10, /* one call for more than this measured slower */
    MAX_GENERATIONS = 32
};

int weft_single_copy(pid_t pid, const struct weft_direct *direct) {
    for (size_t done = 0; done < direct->local.bytes;) {
        size_t bytes = weft_min(direct->local.bytes - done, PIECE);
        struct iovec local = {(char *)direct->local.base + done, bytes};
        struct iovec remote = {(void *)(uintptr_t)(direct->remote.address + done), bytes};
        ssize_t copied = direct->kind == WEFT_DIRECT_PUT
                             ? process_vm_writev(pid, &local, 1, &remote, 1, 0)
                             : process_vm_readv(pid, &local, 1, &remote, 1, 0);
        if (copied <= 0) return copied < 0 ? errno : EFAULT;
        done += (size_t)copied;
    }
    return 0;
}

bool weft_single_copy_probe(pid_t pid, uint64_t address, uint64_t secret) {
    uint64_t found = ~secret;
    struct weft_direct probe = {.local = {.base = &found, .bytes = sizeof found},
                                .remote.address = address};
    return pid > 0 && weft_single_copy(pid, &probe) == 0 && found == secret;
}

static bool read_start(const char *path, char *text, size_t size) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return false;
    ssize_t length = read(file, text, size - 1);
    close(file);
    if (length > 0) text[length] = '\0';
    return length > 0;
}

static pid_t parent_of(pid_t pid) {
    static const char label[] = "\nPPid:";
    char path[32];
    char status[512];
    snprintf(path, sizeof path, "/proc/%d/status", pid);
    const char *line = read_start(path, status, sizeof status) ? strstr(status, label) : NULL;
    return line ? (pid_t)strtol(line + strlen(label), NULL, 10) : 0;
}

pid_t weft_common_ancestor(pid_t a, pid_t b) {
    pid_t lineage[MAX_GENERATIONS];
    size_t count = 0;
    for (; a > 1 && count < MAX_GENERATIONS; a = parent_of(a)) lineage[count++] = a;
    for (size_t step = 0; b > 1 && step < MAX_GENERATIONS; step++, b = parent_of(b))
        for (size_t i = 0; i < count; i++)
            if (lineage[i] == b) return b;
    return 0;
}

void weft_single_copy_admit(pid_t peer) {
    char scope[8];
    if (!read_start("/proc/sys/kernel/yama/ptrace_scope", scope, sizeof scope) || scope[0] != '1')
        return;
    pid_t launcher = weft_common_ancestor(getpid(), peer);
    if (launcher > 0) prctl(PR_SET_PTRACER, (unsigned long)launcher, 0UL, 0UL, 0UL);
}
