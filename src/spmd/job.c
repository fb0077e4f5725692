/* A rank's place in the job. */
#include "spmd/job.h"

#include "boot/boot.h"
#include "dispatch/dispatch.h"

struct weft_runtime weft_runtime;

bool weft_is_running(void) { return weft_runtime.phase == WEFT_RUNNING; }

static bool is_rank(int rank) { return weft_is_running() && rank >= 0 && rank < weft_boot.size; }

int weft_rank(void) { return weft_is_running() ? weft_boot.rank : -1; }
int weft_size(void) { return weft_is_running() ? weft_boot.size : -1; }
int weft_node(void) { return weft_node_of(weft_rank()); }
int weft_node_count(void) { return weft_is_running() ? weft_runtime.node_count : -1; }
int weft_local_rank(void) { return weft_is_running() ? weft_runtime.local_rank : -1; }
int weft_local_size(void) { return weft_is_running() ? weft_runtime.local_size : -1; }
int weft_node_of(int rank) { return is_rank(rank) ? weft_runtime.node_of[rank] : -1; }
uint64_t weft_job_id(void) { return weft_is_running() ? weft_runtime.job_id : 0; }
weft_thread_level weft_provided_thread_level(void) { return weft_runtime.thread_level; }

const char *weft_transport_name(int rank) {
    return is_rank(rank) ? weft_transport_to(weft_runtime.worker, rank)->name : NULL;
}
