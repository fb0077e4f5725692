/* Start-up: wires the layers together, from the bottom. */
#include "base/error.h"
#include "boot/boot.h"
#include "boot/debugger.h"
#include "boot/exchange.h"
#include "collective/collective.h"
#include "data/kernels.h"
#include "dispatch/dispatch.h"
#include "spmd/exit.h"
#include "spmd/job.h"
#include "spmd/layers.h"
#include "team/team.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_NETWORK_DEPTH = 255 };

static weft_status check_bootstrap(const weft_bootstrap *bootstrap) {
    if (!bootstrap) return WEFT_OK;
    if (bootstrap->rank < 0 || bootstrap->rank >= bootstrap->size)
        return weft_fail(WEFT_ERR_ARGUMENT, "weft_init: the bootstrap names rank %d of %d",
                         bootstrap->rank, bootstrap->size);
    if (!bootstrap->allgather)
        return weft_fail(WEFT_ERR_ARGUMENT, "weft_init: the bootstrap has no allgather");
    return WEFT_OK;
}

static weft_status read_options(weft_init_options *options, const weft_init_options *given) {
    weft_status status = weft_copy_options(options, sizeof *options, given, "weft_init");
    if (status != WEFT_OK) return status;
    if ((unsigned)options->thread_level > WEFT_THREAD_MULTIPLE)
        return weft_fail(WEFT_ERR_ARGUMENT, "weft_init: %d is not a thread level",
                         (int)options->thread_level);
    if (options->network_depth > MAX_NETWORK_DEPTH)
        return weft_fail(WEFT_ERR_ARGUMENT, "weft_init: network_depth is %u; the most is %d",
                         options->network_depth, MAX_NETWORK_DEPTH);
    return check_bootstrap(options->bootstrap);
}

static weft_status load_settings(const weft_init_options *options) {
    weft_status status = weft_settings_settle(options->network_depth);
    weft_runtime.thread_level = weft_settings.thread_level < 0
                                    ? options->thread_level
                                    : (weft_thread_level)weft_settings.thread_level;
    return status;
}

static weft_status check_debug_rank(void) {
    if (weft_settings.debug_rank < weft_boot.size) return WEFT_OK;
    return weft_fail(WEFT_ERR_SETTING, "WEFT_DEBUG_RANK is %d, but the job has ranks 0 to %d",
                     weft_settings.debug_rank, weft_boot.size - 1);
}

static void on_fatal_error(void) {
    weft_exit_if_ending();
    weft_hold_for_debugger(WEFT_DEBUG_AT_ERROR);
    if (weft_boot.launcher->abort) weft_boot.launcher->abort(EXIT_FAILURE);
}

/* The child has none of the library's threads, and must not speak in its parent's name. */
static void on_fork_in_child(void) {
    weft_runtime.phase = WEFT_FORKED;
    weft_worker_disown(weft_runtime.worker);
    weft_settings.debug_rank = -1;
    weft_exit_disown();
    weft_boot_disown();
}

/* The one place that decides what the loss of a peer means. A program that ignores statuses would
 * go on with missing data, so the job ends. */
static void on_peer_lost(const struct weft_endpoint *endpoint) { weft_fatal("%s", endpoint->loss); }

static weft_status start_worker(struct weft_worker *worker) {
    struct weft_worker_config config = {
        .job = {weft_boot.rank, weft_boot.size, weft_runtime.node_of, .id = weft_runtime.job_id},
        .node = weft_runtime.node,
        .network = weft_runtime.network,
        .threads = weft_runtime.thread_level == WEFT_THREAD_MULTIPLE,
        .oversubscribed = weft_exchange_is_oversubscribed(),
        .on_loss = on_peer_lost,
    };
    weft_status status = weft_worker_start(worker, &config);
    /* The other ranks are in the agreement that ends start_layers. */
    return status == WEFT_OK ? WEFT_OK : weft_exchange_agree(WEFT_SCOPE_JOB, status);
}

static weft_status start_layers(struct weft_worker *worker) {
    weft_worker_enter(worker);
    weft_final_barrier_start(worker);
    weft_status status = weft_layers_start(worker);
    if (status == WEFT_OK) status = weft_exit_start(worker);
    weft_worker_leave(worker);
    if (status == WEFT_OK) status = weft_progress_threads_start(worker);

    /* This also proves that every rank has registered its records. */
    status = weft_exchange_agree(WEFT_SCOPE_JOB, status);
    if (status == WEFT_OK) {
        weft_worker_enter(worker);
        weft_collectives_locate(worker, weft_runtime.locality);
        /* Other ranks may have left weft_init by now, so there is no way back. */
        if (weft_endpoints_connect_early(worker) != WEFT_OK ||
            weft_teams_connect(worker) != WEFT_OK)
            weft_fatal("%s", weft_error_detail());
        weft_worker_leave(worker);
        return WEFT_OK;
    }
    weft_progress_threads_stop(worker);
    weft_worker_enter(worker);
    weft_exit_stop();
    weft_layers_stop(worker);
    weft_worker_leave(worker);
    weft_worker_stop(worker);
    return status;
}

static weft_status start(const weft_init_options *options) {
    weft_runtime.worker = weft_call_worker();
    weft_worker_lock_can_be_biased(); /* asked now, before the library has started a thread */
    /* A bad setting waits until the ranks can tell each other of it. */
    struct weft_rank_failure bad_setting = {0};
    weft_failure_record(&bad_setting, 0, load_settings(options));
    weft_status status = weft_boot_open(options->bootstrap);
    if (status != WEFT_OK) return status;
    weft_failure_record(&bad_setting, 0, check_debug_rank());
    if (weft_boot.rank == 0) weft_settings_warn_unknown();
    weft_set_fatal_hook(on_fatal_error);
    pthread_atfork(NULL, NULL, on_fork_in_child);

    status = weft_connect(weft_failure_raise(&bad_setting));
    weft_kernels_select();
    if (status == WEFT_OK) status = start_worker(weft_runtime.worker);
    if (status == WEFT_OK) status = start_layers(weft_runtime.worker);
    if (status == WEFT_OK) weft_report_start();
    weft_exchange_finish();
    return status;
}

/* It fails on all ranks or on none. */
static weft_status join_parents(void) {
    weft_status status = weft_join_parents(weft_runtime.worker);
    if (status == WEFT_OK) return WEFT_OK;
    char detail[WEFT_DETAIL_SIZE];
    snprintf(detail, sizeof detail, "%s", weft_error_detail());
    weft_finalize();
    return weft_fail_as(status, detail);
}

weft_status weft_init(const weft_init_options *options) {
    weft_init_options known;
    weft_status status = read_options(&known, options);
    if (status != WEFT_OK) return status;
    enum weft_phase phase = WEFT_UNSTARTED;
    if (!atomic_compare_exchange_strong(&weft_runtime.phase, &phase, WEFT_STARTING))
        return weft_fail(WEFT_ERR_STATE, "weft_init: a process can start Weft only once, and %s",
                         phase == WEFT_FORKED ? "this one was forked from a rank"
                                              : "this one has done so already");

    status = start(&known);
    if (status != WEFT_OK) {
        weft_disconnect();
        weft_boot_close();
        weft_runtime.phase = WEFT_ENDED;
        return status;
    }
    weft_runtime.phase = WEFT_RUNNING;
    weft_report_signal_start();
    weft_hold_on_crashes();
    weft_hold_for_debugger(WEFT_DEBUG_AT_START);
    return join_parents();
}
