/* What start-up builds and finalize takes down. A process is in one job, so there is one. */
#ifndef WEFT_SPMD_JOB_H
#define WEFT_SPMD_JOB_H

#include "boot/card.h"
#include "collective/node/hierarchy.h"
#include "dispatch/worker.h"
#include "spmd/dynamic/dynamic.h"
#include "spmd/exit.h"
#include "weft/job.h"

enum { WEFT_KIND_FINAL_BARRIER = WEFT_KINDS_JOB + WEFT_EXIT_KINDS };

enum weft_phase { WEFT_UNSTARTED, WEFT_STARTING, WEFT_RUNNING, WEFT_ENDED, WEFT_FORKED };

struct weft_runtime {
    _Atomic enum weft_phase phase;
    weft_thread_level thread_level;
    uint64_t job_id;
    int node_count;
    int local_rank;
    int local_size;
    struct weft_locality locality;
    const int *node_of; /* shared by the ranks of a node */
    struct weft_worker *worker;
    struct weft_transport *node;
    struct weft_transport *network;
    struct weft_dynamic dynamic;

    /* The final barrier, where the launcher has none */
    int children_ready;
    bool is_released;
};

extern struct weft_runtime weft_runtime __attribute__((visibility("hidden")));

/* Collective: forms the nodes and opens their transports. A failure so far, passed by any rank,
 * becomes that of all. */
weft_status weft_connect(weft_status so_far);
void weft_disconnect(void);

/* Without the lock: polls the worker once, for a rank that waits for its launcher. */
void weft_serve_once(void);

void weft_final_barrier_start(struct weft_worker *worker);

/* Collective, without the worker's lock: returns once no rank needs this one's transports. */
weft_status weft_final_barrier(struct weft_worker *worker);

/* Collective; rank 0 prints. */
void weft_report_counters(void);

/* Each acts only if its setting asks. */
void weft_report_start(void);
void weft_report_signal_start(void);
void weft_report_signal_stop(void);

#endif
