/* Other jobs, as start-up, finalize and job exit see them. With the worker's lock held, unless
 * noted. */
#ifndef WEFT_SPMD_DYNAMIC_DYNAMIC_H
#define WEFT_SPMD_DYNAMIC_DYNAMIC_H

#include "dispatch/task.h"

/* All zero in a process that has met no other job. */
struct weft_dynamic {
    struct weft_list jobs;    /* see holds.h */
    struct weft_list holders; /* likewise */
    struct weft_timer heartbeat;
    bool has_announced_exit;
    struct weft_list ports;
    uint64_t parent_team; /* its id, or 0 */
};

/* Collective over the job, without the lock. In a spawned job, joins the parents. */
weft_status weft_join_parents(struct weft_worker *worker);

/* For finalize: lets go of all other jobs, and waits until they have let go of this process. */
weft_status weft_jobs_leave(struct weft_worker *worker);

/* Has the connected jobs end with this status too. Only the first call counts. */
void weft_jobs_announce_exit(struct weft_worker *worker, int status);

void weft_jobs_stop(struct weft_worker *worker);
void weft_ports_stop(void);

#endif
