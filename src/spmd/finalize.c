/* Shutdown: delivers what was sent, then takes the layers down from the top. */
#include "am/am.h"
#include "base/error.h"
#include "boot/boot.h"
#include "dispatch/dispatch.h"
#include "message/message.h"
#include "rma/rma.h"
#include "spmd/exit.h"
#include "spmd/job.h"
#include "spmd/layers.h"
#include "weft/collective.h"

#include <stdio.h>

/* A handler may reply or forward, so one round is not enough. The same sum tells
 * all ranks whether any wants the summary of counters, which takes all of them. */
static weft_status deliver_everything(struct weft_worker *worker, bool *wants_summary) {
    for (uint64_t sent_before = 0;;) {
        weft_worker_enter(worker);
        /* Counted first: what handlers send during the drain is not covered by it. */
        uint64_t mine[] = {weft_am_sent(worker), weft_settings.report_counters};
        weft_status status = weft_records_drain(worker);
        weft_worker_leave(worker);
        uint64_t job[2] = {0};
        if (status == WEFT_OK)
            status = weft_allreduce(weft_world(), mine, job, 2, WEFT_UINT64, WEFT_SUM);
        *wants_summary = job[1] > 0;
        if (status != WEFT_OK || job[0] == sent_before) return status;
        sent_before = job[0];
    }
}

static void take_down(struct weft_worker *worker) {
    weft_report_signal_stop();
    weft_progress_threads_stop(worker);
    weft_worker_enter(worker);
    worker->peers_may_leave = true;
    weft_exit_stop();
    weft_ports_stop();
    weft_jobs_stop(worker);
    weft_layers_stop(worker);
    weft_worker_leave(worker);
    weft_runtime.phase = WEFT_ENDED;
    weft_worker_stop(worker);
    weft_disconnect();
    weft_boot_close();
}

weft_status weft_finalize(void) {
    /* Both happen when an atexit handler finalizes. */
    if (weft_runtime.phase == WEFT_FORKED || weft_exit_is_leaving()) return WEFT_OK;

    weft_status status = weft_call_begin(__func__);
    if (status != WEFT_OK) return status;
    struct weft_worker *worker = weft_call_worker();
    /* An operation that fails here keeps no rank from finalizing, so it is reported last. */
    char detail[WEFT_DETAIL_SIZE];
    weft_status drained = weft_rma_drain(worker);
    if (drained != WEFT_OK) snprintf(detail, sizeof detail, "%s", weft_error_detail());
    weft_am_close(worker);
    weft_worker_leave(worker);

    bool wants_summary = false;
    status = deliver_everything(worker, &wants_summary);
    if (status != WEFT_OK) return status;
    weft_worker_enter(worker);
    status = weft_messages_drain(worker);
    if (status == WEFT_OK) status = weft_jobs_leave(worker);
    weft_worker_leave(worker);
    if (status != WEFT_OK) return status;
    if (wants_summary) weft_report_counters();
    status = weft_final_barrier(worker);
    take_down(worker);
    return status == WEFT_OK && drained != WEFT_OK ? weft_fail_as(drained, detail) : status;
}
