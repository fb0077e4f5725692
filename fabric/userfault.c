#include "fabric/userfault.h"

#include "fabric/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* UFFD_USER_MODE_ONLY, UFFDIO_REGISTER_MODE_WP, UFFD_FEATURE_EXACT_ADDRESS and UFFDIO_CONTINUE,
 * which the headers may lack although the running kernel has them. */
enum { USER_MODE_ONLY = 1, MODE_WRITE_PROTECT = 2, FEATURE_OF_5_18 = 1 << 11, CONTINUE = 7 };

struct continue_request {
    struct uffdio_range range;
    uint64_t mode;
    int64_t mapped;
};

bool weft_userfault_register(int fd, uintptr_t start, uintptr_t end) {
    struct uffdio_register request = {.range = {start, end - start}, .mode = MODE_WRITE_PROTECT};
    return ioctl(fd, UFFDIO_REGISTER, &request) == 0;
}

/* UFFDIO_CONTINUE does nothing to private memory, nor to shared pages that are mapped, as pinned
 * ones are. Its excuse tells what we want to know. */
enum weft_userfault_state weft_userfault_probe(int fd, uintptr_t start, uintptr_t end) {
    struct continue_request request = {.range = {start, end - start}};
    int error = ioctl(fd, _IOWR(UFFDIO, CONTINUE, struct continue_request), &request) ? errno : 0;
    if (error == EAGAIN) return WEFT_USERFAULT_REPORTING;
    return error == EINVAL || error == EEXIST ? WEFT_USERFAULT_REGISTERED
                                              : WEFT_USERFAULT_UNREGISTERED;
}

static bool probe_works(int fd) {
    size_t bytes = (size_t)getpagesize();
    void *page = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED) return false;
    uintptr_t start = (uintptr_t)page, end = start + bytes;
    bool works = weft_userfault_probe(fd, start, end) == WEFT_USERFAULT_UNREGISTERED &&
                 weft_userfault_register(fd, start, end) &&
                 weft_userfault_probe(fd, start, end) == WEFT_USERFAULT_REGISTERED;
    /* Unmapping it while it is registered would wait for a reader. */
    if (ioctl(fd, UFFDIO_UNREGISTER, &(struct uffdio_range){start, bytes}) == 0)
        munmap(page, bytes);
    return works;
}

int weft_userfault_open(void) {
    int fd = (int)syscall(SYS_userfaultfd, O_CLOEXEC | O_NONBLOCK | USER_MODE_ONLY);
    if (fd < 0) return -errno;
    struct uffdio_api api = {.api = UFFD_API,
                             .features = UFFD_FEATURE_EVENT_UNMAP | UFFD_FEATURE_EVENT_REMOVE |
                                         UFFD_FEATURE_EVENT_REMAP};
    /* Before Linux 5.15, the end of one report hid the others that were under way. Vendors' kernels
     * are often newer than their number. */
    if (ioctl(fd, UFFDIO_API, &api) == 0 &&
        (weft_kernel_is_at_least(5, 15) || api.features & FEATURE_OF_5_18) && probe_works(fd))
        return fd;
    close(fd);
    return -EOPNOTSUPP;
}

bool weft_userfault_read(int fd, uintptr_t *start, uintptr_t *end) {
    struct uffd_msg report;
    if (read(fd, &report, sizeof report) != sizeof report) return false;
    bool has_moved = report.event == UFFD_EVENT_REMAP;
    *start = has_moved ? report.arg.remap.from : report.arg.remove.start;
    *end = has_moved ? *start + report.arg.remap.len : report.arg.remove.end;
    return true;
}
