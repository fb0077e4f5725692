#include "rma/rma.h"

#include "base/allocate.h"
#include "rma/access/access.h"
#include "rma/epoch/epoch.h"
#include "rma/lock/lock.h"
#include "rma/report.h"
#include "rma/window/directory.h"
#include "rma/window/memory.h"
#include "rma/window/spare.h"

#include <stdlib.h>

static void fail_operations(struct weft_endpoint *endpoint) {
    if (!endpoint->worker->rma) return;
    for (weft_window *window = weft_window_from(endpoint->worker, 0); window;
         window = weft_window_from(endpoint->worker, window->number + 1)) {
        weft_access_lose(window, endpoint);
        weft_directory_lose(window, endpoint);
        weft_exposure_lose(window, endpoint);
    }
}

void weft_rma_start(struct weft_worker *worker) {
    worker->rma = weft_allocate_or_die(sizeof *worker->rma, "windows");
    weft_memory_start(worker);
    weft_locks_start(worker);
    weft_access_start(worker);
    weft_on_endpoint_loss(worker, fail_operations);
    /* Both are urgent: the target is passive, and an origin may have fragments waiting. */
    weft_record_register(worker, WEFT_KIND_FRAGMENT,
                         (struct weft_record_kind){WEFT_LANE_WINDOW, true, weft_fragment_received});
    weft_record_register(
        worker, WEFT_KIND_POST,
        (struct weft_record_kind){WEFT_LANE_WINDOW_REPLY, true, weft_post_received});
}

/* Only the targets that have posted are flushed, since the others may never do so. */
static void drain_start_epoch(const char *call, weft_window *window, struct weft_outcome *outcome) {
    weft_epoch_begin_change(window);
    for (int i = 0; i < window->touched_count; i++) {
        struct weft_channel *channel = window->targets[window->touched[i]].channel;
        if (weft_channel_is_open(channel))
            weft_outcome_add(outcome, weft_access_flush(call, channel, false));
    }
}

weft_status weft_rma_drain(struct weft_worker *worker) {
    const char *call = "weft_finalize";
    struct weft_outcome outcome;
    outcome.status = WEFT_OK;
    weft_lock_confirm_deferred(worker, NULL);
    for (weft_window *window = weft_window_from(worker, 0); window;
         window = weft_window_from(worker, window->number + 1)) {
        enum weft_access access = weft_access_of(window);
        if (access == WEFT_ACCESS_START) drain_start_epoch(call, window, &outcome);
        if (access == WEFT_ACCESS_FENCE)
            weft_outcome_add(&outcome, weft_flush_epoch(call, window, false));
        if (access >= WEFT_ACCESS_LOCK)
            weft_outcome_add(&outcome, weft_passive_release_all(call, window));
    }
    return weft_outcome_status(&outcome);
}

void weft_rma_stop(struct weft_worker *worker) {
    weft_windows_stop(worker);
    weft_spares_release(worker);
    weft_fragments_stop(&worker->rma->fragments);
    weft_transfers_stop(worker->rma);
    weft_locks_stop(worker);
    weft_memory_stop(worker);
    free(worker->rma);
    worker->rma = NULL;
}
