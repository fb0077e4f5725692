#include "spmd/dynamic/holds.h"

#include "base/allocate.h"
#include "base/log.h"
#include "collective/collective.h"
#include "dispatch/dispatch.h"
#include "message/message.h"
#include "spmd/exit.h"
#include "spmd/job.h"
#include "team/team.h"

#include <stdio.h>
#include <stdlib.h>

/* A hold follows the messages before it, and a drain covers it. The others need no credit. */
enum { KIND_HOLD = WEFT_KIND_FINAL_BARRIER + 1, KIND_HEARTBEAT, KIND_JOB_EXIT };

static const uint64_t HEARTBEAT_NS = 1000000000;

struct holder {
    struct weft_link link;
    struct weft_endpoint *endpoint;
};

static struct weft_other_job *job_at(struct weft_link *link) {
    return WEFT_CONTAINER(link, struct weft_other_job, link);
}

static struct holder *holder_at(struct weft_link *link) {
    return WEFT_CONTAINER(link, struct holder, link);
}

static void drop_holder(struct weft_link *link) {
    weft_list_remove(&weft_runtime.dynamic.holders, link);
    free(holder_at(link));
}

static void forget_holds_of(struct weft_endpoint *endpoint) {
    for (struct weft_link *link = weft_runtime.dynamic.holders.first, *next; link; link = next) {
        next = link->next;
        if (holder_at(link)->endpoint == endpoint) drop_holder(link);
    }
}

/* Sends a record to the other end of every hold, and returns whether there is any. */
static bool tell_all(struct weft_worker *worker, unsigned kind, const void *data, size_t size) {
    const struct weft_dynamic *dynamic = &weft_runtime.dynamic;
    bool has_holds = dynamic->holders.first;
    for (struct weft_link *link = dynamic->holders.first; link; link = link->next)
        weft_record_send(holder_at(link)->endpoint, kind, data, size);
    for (struct weft_link *link = dynamic->jobs.first; link; link = link->next) {
        if (job_at(link)->held_peer < 0) continue;
        weft_record_send(weft_endpoint_to(worker, job_at(link)->held_peer), kind, data, size);
        has_holds = true;
    }
    return has_holds;
}

static void keep_beating(struct weft_worker *worker) {
    struct weft_timer *heartbeat = &weft_runtime.dynamic.heartbeat;
    if (!weft_list_holds(&worker->tasks.timers, &heartbeat->link))
        weft_timer_start(worker, heartbeat, HEARTBEAT_NS);
}

static bool beat(struct weft_timer *timer) {
    (void)timer;
    if (tell_all(weft_runtime.worker, KIND_HEARTBEAT, NULL, 0)) keep_beating(weft_runtime.worker);
    return false;
}

static enum weft_verdict handle_hold(struct weft_endpoint *source, const void *data, size_t size) {
    const uint64_t *holds = data;
    if (size != sizeof *holds || source->peer < source->worker->job.size) return WEFT_MALFORMED;
    if (!*holds) {
        forget_holds_of(source);
        return WEFT_HANDLED;
    }
    struct holder *holder = weft_allocate_or_die(sizeof *holder, "a connection to another job");
    holder->endpoint = source;
    weft_list_append(&weft_runtime.dynamic.holders, &holder->link);
    keep_beating(source->worker);
    return WEFT_HANDLED;
}

static enum weft_verdict handle_heartbeat(struct weft_endpoint *source, const void *data,
                                          size_t size) {
    (void)source, (void)data;
    return size == 0 ? WEFT_HANDLED : WEFT_MALFORMED;
}

static enum weft_verdict handle_job_exit(struct weft_endpoint *source, const void *data,
                                         size_t size) {
    const int32_t *status = data;
    if (size != sizeof *status || source->peer < source->worker->job.size) return WEFT_MALFORMED;
    if (weft_peer_is_needed(source->worker, source->peer) && weft_exit_follow(*status) && *status)
        weft_log(WEFT_LOG_WARNING, "a connected job has ended with status %d, so this one does too",
                 *status);
    return WEFT_HANDLED;
}

static void start(struct weft_worker *worker) {
    weft_runtime.dynamic.heartbeat.fire = beat;
    weft_record_register(worker, KIND_HOLD,
                         (struct weft_record_kind){WEFT_LANE_MESSAGE, true, handle_hold});
    weft_record_register(worker, KIND_HEARTBEAT,
                         (struct weft_record_kind){WEFT_LANE_CONTROL, false, handle_heartbeat});
    weft_record_register(worker, KIND_JOB_EXIT,
                         (struct weft_record_kind){WEFT_LANE_CONTROL, true, handle_job_exit});
    weft_on_endpoint_loss(worker, forget_holds_of);
}

weft_status weft_job_meet(struct weft_worker *worker, uint64_t id, int size,
                          struct weft_other_job **job) {
    struct weft_list *jobs = &weft_runtime.dynamic.jobs;
    for (struct weft_link *link = jobs->last; link; link = link->previous) {
        *job = job_at(link);
        if ((*job)->id == id) return WEFT_OK;
    }
    int first_peer;
    weft_status status = weft_endpoints_add_job(worker, id, size, &first_peer);
    if (status != WEFT_OK) return status;
    if (!jobs->first) start(worker);
    *job = weft_allocate_or_die(sizeof **job, "another job");
    **job =
        (struct weft_other_job){.id = id, .size = size, .first_peer = first_peer, .held_peer = -1};
    weft_list_append(jobs, &(*job)->link);
    return WEFT_OK;
}

static enum weft_need need_for(const struct weft_worker *worker, const struct weft_other_job *job) {
    return weft_need_for(worker, job->first_peer);
}

static void set_need(struct weft_worker *worker, const struct weft_other_job *job,
                     enum weft_need need) {
    for (int rank = 0; rank < job->size; rank++)
        weft_outsider(worker, job->first_peer + rank)->need = need;
}

static void send_hold(struct weft_worker *worker, int peer, uint64_t holds) {
    weft_record_send(weft_endpoint_to(worker, peer), KIND_HOLD, &holds, sizeof holds);
}

static void release(struct weft_worker *worker, struct weft_other_job *job) {
    set_need(worker, job, WEFT_NEED_NONE);
    send_hold(worker, job->held_peer, false);
    job->held_peer = -1;
}

weft_status weft_job_hold(struct weft_worker *worker, struct weft_other_job *job, int peer) {
    set_need(worker, job, WEFT_NEED_FULL);
    if (job->held_peer < 0) {
        job->held_peer = peer;
        send_hold(worker, peer, true);
    }
    /* A loss that was passed over counts now. */
    for (int rank = 0; rank < job->size; rank++) {
        const struct weft_endpoint *endpoint = worker->endpoints[job->first_peer + rank];
        if (endpoint && endpoint->loss) worker->on_loss(endpoint);
    }
    keep_beating(worker);
    return weft_records_drain_to(worker, job->held_peer, 1);
}

/* Any of the team's members that is of this job, or -1. */
static int member_of(const weft_team *team, const struct weft_other_job *job) {
    const struct weft_rank_map *map = team->rank_map;
    for (int group = 0; group < map->group_count; group++) {
        int peer = weft_rank_map_job_rank_at(map, map->group_starts[group]);
        if (weft_process_of(&team->worker->job, peer).job == job->id) return peer;
    }
    return -1;
}

weft_status weft_jobs_hold_members(const weft_team *team) {
    for (struct weft_link *link = weft_runtime.dynamic.jobs.first; link; link = link->next) {
        int peer = need_for(team->worker, job_at(link)) == WEFT_NEED_FULL
                       ? -1
                       : member_of(team, job_at(link));
        weft_status status = peer < 0 ? WEFT_OK : weft_job_hold(team->worker, job_at(link), peer);
        if (status != WEFT_OK) return status;
    }
    return WEFT_OK;
}

/* Which teams count. A freed team lives on until its operations have finished. */
enum teams { IN_USE, IN_USE_OR_FREED, ALL };

static bool shares_a_team(const struct weft_worker *worker, const struct weft_other_job *job,
                          enum teams which) {
    for (struct weft_link *link = worker->teams->used.last; link; link = link->previous) {
        const weft_team *team = WEFT_CONTAINER(link, weft_team, link);
        enum teams kind = team->is_parting               ? ALL
                          : team->life == WEFT_TEAM_LIVE ? IN_USE
                                                         : IN_USE_OR_FREED;
        if (kind <= which && member_of(team, job) >= 0) return true;
    }
    return false;
}

static weft_status stop_needing_jobs(struct weft_worker *worker) {
    for (struct weft_link *link = weft_runtime.dynamic.jobs.first; link; link = link->next) {
        struct weft_other_job *job = job_at(link);
        if (need_for(worker, job) != WEFT_NEED_FULL || shares_a_team(worker, job, IN_USE)) continue;
        /* This also completes the sends that the job has received. */
        weft_status status = weft_records_drain_to(worker, job->first_peer, job->size);
        if (status != WEFT_OK) return status;
        /* Another thread may have released the job meanwhile, or joined it again. */
        if (job->held_peer >= 0 && !shares_a_team(worker, job, IN_USE_OR_FREED))
            set_need(worker, job, WEFT_NEED_PARTING);
    }
    return WEFT_OK;
}

/* Afterwards no member has a receive that another's earlier send has matched and not yet filled. */
static weft_status complete_messages(weft_team *team) {
    weft_status status = WEFT_OK;
    for (int rank = 0; status == WEFT_OK && rank < weft_team_size(team); rank++)
        status = weft_lane_drain(team->worker, weft_team_job_rank(team, rank), WEFT_LANE_MESSAGE);
    if (status == WEFT_OK) status = weft_team_barrier(team);
    if (status == WEFT_OK) status = weft_messages_drain_from(team);
    return status == WEFT_OK ? weft_team_barrier(team) : status;
}

/* A member that has passed the last barrier may end at once, since all others have stopped
 * needing it. That can fail their barrier, which has then served its purpose. */
weft_status weft_jobs_part(weft_team *team) {
    struct weft_worker *worker = team->worker;
    weft_status status = complete_messages(team);
    team->is_parting = true;
    if (status == WEFT_OK) status = stop_needing_jobs(worker);
    if (status == WEFT_OK) status = weft_team_barrier(team);
    if (status == WEFT_ERR_NETWORK && !worker->first_lost) status = WEFT_OK;
    weft_team_release(team);
    for (struct weft_link *link = weft_runtime.dynamic.jobs.first; link; link = link->next)
        if (need_for(worker, job_at(link)) == WEFT_NEED_PARTING &&
            !shares_a_team(worker, job_at(link), ALL))
            release(worker, job_at(link));
    return status;
}

/* A release that waits for credit has not left yet. */
static bool is_free_to_leave(void *context) {
    const struct weft_worker *worker = context;
    return !weft_runtime.dynamic.holders.first && !worker->outbox.stalled.first;
}

static void describe_holders(void *context, char *text, size_t size) {
    (void)context;
    snprintf(text, size, "a connected job to finalize or disconnect");
}

weft_status weft_jobs_leave(struct weft_worker *worker) {
    if (!weft_runtime.dynamic.jobs.first) return WEFT_OK;
    for (struct weft_link *link = weft_runtime.dynamic.jobs.first; link; link = link->next) {
        struct weft_other_job *job = job_at(link);
        weft_status status = need_for(worker, job) == WEFT_NEED_FULL
                                 ? weft_records_drain_to(worker, job->first_peer, job->size)
                                 : WEFT_OK;
        if (status != WEFT_OK) return status;
        if (job->held_peer < 0) continue;
        weft_endpoint_linger(weft_endpoint_to(worker, job->held_peer));
        release(worker, job);
    }
    struct weft_waiter waiter = {is_free_to_leave, describe_holders, .context = worker};
    return weft_await(worker, &waiter);
}

void weft_jobs_announce_exit(struct weft_worker *worker, int status) {
    if (weft_runtime.dynamic.has_announced_exit) return;
    weft_runtime.dynamic.has_announced_exit = true;
    tell_all(worker, KIND_JOB_EXIT, &(int32_t){status}, sizeof(int32_t));
}

void weft_jobs_stop(struct weft_worker *worker) {
    struct weft_dynamic *dynamic = &weft_runtime.dynamic;
    weft_timer_stop(worker, &dynamic->heartbeat);
    while (dynamic->holders.first) drop_holder(dynamic->holders.first);
    while (dynamic->jobs.first) free(job_at(weft_list_pop(&dynamic->jobs)));
}
