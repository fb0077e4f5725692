/* How the threads that serve a worker start. */
#include "base/error.h"
#include "dispatch/internal.h"

#include <sys/syscall.h>
#include <unistd.h>

enum { SLICE_NS = 100000 };

/* Since Linux 6.12, a thread that asks for short time slices takes the core from a computing one
 * as soon as it wakes. Earlier kernels ignore the request. */
void weft_ask_for_short_slices(void) {
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attributes;
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0 ||
        attributes.policy != SCHED_OTHER)
        return;
    attributes.runtime = SLICE_NS;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

weft_status weft_start_progress_thread(struct weft_worker *worker, pthread_t *id,
                                       void *(*run)(void *), const char *name) {
    int error = weft_thread_create(id, run, worker);
    if (error) return weft_fail_errno(error, "cannot start a progress thread (see ulimit -u)");
    pthread_setname_np(*id, name);
    return WEFT_OK;
}
