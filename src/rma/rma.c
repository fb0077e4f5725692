#include "rma/rma.h"

#include "base/allocate.h"
#include "rma/access/channel.h"
#include "rma/epoch/epoch.h"
#include "rma/lock/lock.h"
#include "rma/report.h"
#include "rma/window/memory.h"

#include <stdlib.h>

void weft_rma_start(struct weft_worker *worker) {
    worker->rma = weft_allocate_or_die(sizeof *worker->rma, "windows");
    weft_memory_start(worker);
    weft_locks_start(worker);
    /* All are urgent: the target is passive, and an origin may have fragments waiting. */
    weft_record_register(worker, WEFT_KIND_FRAGMENT,
                         (struct weft_record_kind){WEFT_LANE_WINDOW, true, weft_fragment_received});
    weft_record_register(
        worker, WEFT_KIND_ANSWER,
        (struct weft_record_kind){WEFT_LANE_WINDOW_REPLY, true, weft_answer_received});
    weft_record_register(
        worker, WEFT_KIND_POST,
        (struct weft_record_kind){WEFT_LANE_WINDOW_REPLY, true, weft_post_received});
}

/* A start epoch is left alone: its target may never post. */
static void drain(weft_window *window) {
    enum weft_access access = weft_access_of(window);
    if (access == WEFT_ACCESS_FENCE) weft_flush_epoch("weft_finalize", window, false);
    if (access >= WEFT_ACCESS_LOCK) weft_passive_release_all("weft_finalize", window);
}

void weft_rma_drain(struct weft_worker *worker) {
    weft_lock_confirm_deferred(worker, NULL);
    weft_windows_each(worker, drain);
}

void weft_rma_stop(struct weft_worker *worker) {
    weft_windows_stop(worker);
    weft_fragments_stop(&worker->rma->fragments);
    weft_locks_stop(worker);
    weft_memory_stop(worker);
    free(worker->rma);
    worker->rma = NULL;
}
