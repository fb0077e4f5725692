/* Shutdown: delivers what was sent, then takes the layers down from the top. */
#include "base/error.h"
#include "boot/boot.h"
#include "dispatch/dispatch.h"
#include "dispatch/engine.h"
#include "request/request.h"
#include "rma/rma.h"
#include "spmd/exit.h"
#include "spmd/job.h"
#include "team/team.h"
#include "weft/collective.h"

/* A handler may answer with a message of its own, so one round is not enough. The same sum tells
 * all ranks whether any wants the summary of counters, which takes all of them. */
static weft_status deliver_everything(bool *wants_summary) {
    uint64_t sent_before = 0;
    for (;;) {
        weft_engine_enter();
        uint64_t mine[] = {weft_dispatch_drain(), weft_settings.report_counters};
        weft_engine_leave();
        uint64_t job[2] = {0};
        weft_status status = weft_allreduce(weft_world(), mine, job, 2, WEFT_UINT64, WEFT_SUM);
        *wants_summary = job[1] > 0;
        if (status != WEFT_OK || job[0] == sent_before) return status;
        sent_before = job[0];
    }
}

static void take_down(void) {
    weft_report_signal_stop();
    weft_helpers_stop();
    weft_engine_enter();
    weft_exit_stop();
    weft_requests_stop();
    weft_rma_stop();
    weft_spmd_stop();
    weft_engine_leave();
    weft_runtime.phase = WEFT_ENDED;
    weft_dispatch_stop();
    weft_disconnect();
    weft_boot_close();
}

weft_status weft_finalize(void) {
    /* Both happen when an atexit handler finalizes. */
    if (weft_runtime.phase == WEFT_FORKED || weft_exit_is_leaving()) return WEFT_OK;

    weft_status status = weft_call_begin("weft_finalize");
    if (status != WEFT_OK) return status;
    weft_rma_drain();
    weft_call_end(WEFT_OK);

    bool wants_summary = false;
    status = deliver_everything(&wants_summary);
    if (status != WEFT_OK) return status;
    weft_engine_enter();
    weft_spmd_drain();
    weft_engine_leave();
    if (wants_summary) weft_report_counters();
    status = weft_final_barrier();
    take_down();
    return status;
}
