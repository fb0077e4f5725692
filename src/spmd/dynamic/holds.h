/* Which jobs this process is connected to. With the worker's lock held.
 *
 * A process *holds* each job that it is connected to, at one of that job's ranks. That rank does
 * not enter its job's final barrier until it is released, so the whole job stays to serve the
 * holder. Both ends of a hold send heartbeats, which fail if the other has died. */
#ifndef WEFT_SPMD_DYNAMIC_HOLDS_H
#define WEFT_SPMD_DYNAMIC_HOLDS_H

#include "group/team.h"

/* Kept until finalize, so that its ranks keep their numbers. */
struct weft_other_job {
    struct weft_link link;
    uint64_t id;
    int size;
    int first_peer;
    int held_peer; /* or -1 */
};

/* Finds the job, or gives its ranks their peer numbers. */
weft_status weft_job_meet(struct weft_worker *worker, uint64_t id, int size,
                          struct weft_other_job **job);

/* Holds the job at this peer, unless it is held. Returns once the peer knows. */
weft_status weft_job_hold(struct weft_worker *worker, struct weft_other_job *job, int peer);

/* Holds the jobs of all members. */
weft_status weft_jobs_hold_members(const weft_team *team);

/* Collective. Frees the team, and releases each job of which no other team has a member. */
weft_status weft_jobs_part(weft_team *team);

#endif
