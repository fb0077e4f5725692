/* Starting and stopping locks, for a worker and for each window. */
#include "rma/lock/lock.h"

#include "base/allocate.h"
#include "rma/report.h"
#include "rma/state.h"

#include <stdlib.h>

void weft_locks_start(struct weft_worker *worker) {
    worker->rma->locker = weft_allocate_or_die(sizeof *worker->rma->locker, "locks");
    weft_record_register(
        worker, WEFT_KIND_LOCK_FREED,
        (struct weft_record_kind){WEFT_LANE_CONTROL, true, weft_lock_freed_received});
    weft_record_register(worker, WEFT_KIND_INQUIRY,
                         (struct weft_record_kind){WEFT_LANE_CONTROL, true, weft_inquiry_received});
}

void weft_locks_stop(struct weft_worker *worker) { free(worker->rma->locker); }

void weft_window_locks_open(weft_window *window) {
    window->locks.locker = window->worker->rma->locker;
}

void weft_window_locks_close(weft_window *window) { weft_lock_queue_discard(window); }
