/* Making one team of two. The sides swap who their members are. If those are of several jobs, they
 * swap which networks they offer, and then their addresses. Another swap gives the team its id.
 *
 * An address serves all ranks of the job that it was made for, so what is swapped grows with the
 * number of members, and not with the number of pairs. */
#include "base/allocate.h"
#include "base/error.h"
#include "boot/boot.h"
#include "collective/collective.h"
#include "dispatch/dispatch.h"
#include "fabric/fabric.h"
#include "message/message.h"
#include "spmd/dynamic/holds.h"
#include "spmd/dynamic/meeting.h"
#include "spmd/job.h"
#include "team/team.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

struct member {
    struct weft_process process;
    int64_t job_size;
    struct weft_settings_digest settings;
};

struct side {
    const struct member *members;
    int size;
    int *job_of; /* by rank: its job's place among those of this side */
    int *firsts; /* the first member of each job */
    int job_count;
};

struct join {
    struct weft_meeting *meeting;
    struct weft_worker *worker;
    struct side ours;
    struct side theirs;
    struct weft_other_job **jobs; /* of their side; null for this process's own */
    bool spans_jobs;
};

static void *allocate(int count, size_t size) {
    return weft_allocate_or_die((size_t)count * size, "joining two teams");
}

static struct side read_side(const struct member *members, int size) {
    struct side side = {members, size, allocate(size, sizeof(int)), allocate(size, sizeof(int)), 0};
    for (int rank = 0; rank < size; rank++) {
        int job = side.job_count - 1;
        while (job >= 0 && members[side.firsts[job]].process.job != members[rank].process.job)
            job--;
        if (job < 0) side.firsts[job = side.job_count++] = rank;
        side.job_of[rank] = job;
    }
    return side;
}

static weft_status check_members(const struct join *join, const struct member *mine) {
    for (int rank = 0; rank < join->theirs.size; rank++) {
        const struct member *member = &join->theirs.members[rank];
        struct weft_process process = member->process;
        if (member->job_size >= WEFT_MOST_PEERS || process.rank >= member->job_size ||
            process.node < 0 || process.node > process.rank)
            return weft_fail_garbled();
    }
    const struct member *first = join->theirs.members;
    if (weft_settings_compare(mine->process.rank, &mine->settings, first->process.rank,
                              &first->settings) == WEFT_OK)
        return WEFT_OK;
    char detail[WEFT_DETAIL_SIZE];
    snprintf(detail, sizeof detail, "%s", weft_error_detail());
    return weft_fail(WEFT_ERR_MISMATCH, "jobs that connect count as one: %s", detail);
}

/* `offers` are those of the first side and then of the second. */
static weft_status settle_network(const struct join *join, struct weft_fabric_config *config,
                                  const struct weft_offer *offers) {
    struct weft_worker *worker = join->worker;
    if (getrandom(&config->job_key, sizeof config->job_key, 0) < 0)
        return weft_fail_errno(errno, "cannot draw a random key");
    struct weft_transport *network = worker->network;
    weft_status status = weft_fabric_settle(config, offers, worker->job.rank, &network);
    if (status != WEFT_OK || worker->network) return status;
    status = weft_worker_add_network(worker, network);
    if (status != WEFT_OK) network->ops->close(network);
    weft_runtime.network = worker->network;
    return status;
}

/* Each step from here on takes this rank's status so far. It returns the status of all, and leaves
 * in `mine` what the next swap is to report. */

static weft_status choose_network(const struct join *join, weft_status *mine) {
    char host[WEFT_HOST_SIZE] = "";
    gethostname(host, sizeof host - 1);
    size_t ours = (size_t)join->ours.size, theirs = (size_t)join->theirs.size;
    size_t our_start = join->meeting->is_first ? 0 : theirs;
    struct weft_fabric_config config = {.rank =
                                            (int)our_start + join->meeting->team->rank_map->rank,
                                        .host = host,
                                        .ranks.size = (int)(ours + theirs)};
    struct weft_offer offer;
    if (*mine == WEFT_OK)
        *mine = weft_fabric_offer(&config, join->worker->network,
                                  weft_boot_family()->has_several_hosts, &offer);
    struct weft_swap swap;
    weft_status status = weft_meeting_swap(join->meeting, *mine, &offer, sizeof offer, &swap);
    if (status == WEFT_OK && swap.their_bytes != sizeof offer) status = weft_fail_garbled();
    if (status == WEFT_OK) {
        struct weft_offer *offers = allocate(config.ranks.size, sizeof offer);
        memcpy(offers + our_start, swap.ours, ours * sizeof offer);
        memcpy(offers + (our_start ? 0 : ours), swap.theirs, theirs * sizeof offer);
        *mine = settle_network(join, &config, offers);
        free(offers);
    }
    weft_swap_free(&swap);
    return status;
}

static weft_status invite(const struct join *join, struct weft_address *addresses) {
    for (int job = 0; job < join->theirs.job_count; job++) {
        const struct member *first = &join->theirs.members[join->theirs.firsts[job]];
        if (first->process.job == join->worker->job.id) continue;
        weft_status status =
            weft_job_meet(join->worker, first->process.job, (int)first->job_size, &join->jobs[job]);
        if (status != WEFT_OK) return status;
        weft_endpoint_invite(join->worker, join->jobs[job]->first_peer, &addresses[job]);
    }
    return WEFT_OK;
}

/* -1 for a rank that its job does not have. */
static int peer_of(const struct join *join, int their_rank) {
    const struct weft_other_job *job = join->jobs[join->theirs.job_of[their_rank]];
    int rank = join->theirs.members[their_rank].process.rank;
    if (rank >= (job ? job->size : join->worker->job.size)) return -1;
    return job ? job->first_peer + rank : rank;
}

/* Each of their members has made an address for each job of this side. */
static weft_status connect_all(const struct join *join, const struct weft_address *addresses) {
    size_t own_job = (size_t)join->ours.job_of[join->meeting->team->rank_map->rank];
    weft_status status = WEFT_OK;
    for (int rank = 0; rank < join->theirs.size && status == WEFT_OK; rank++) {
        int peer = peer_of(join, rank);
        if (peer < join->worker->job.size) continue;
        status = weft_endpoint_connect(
            join->worker, peer, join->theirs.members[rank].process.node,
            &addresses[(size_t)rank * (size_t)join->ours.job_count + own_job]);
    }
    return status;
}

static weft_status introduce(const struct join *join, weft_status *mine) {
    struct weft_address *addresses = allocate(join->theirs.job_count, sizeof *addresses);
    if (*mine == WEFT_OK) *mine = invite(join, addresses);
    struct weft_swap swap;
    weft_status status = weft_meeting_swap(
        join->meeting, *mine, addresses, (size_t)join->theirs.job_count * sizeof *addresses, &swap);
    if (status == WEFT_OK && swap.their_bytes != (size_t)join->ours.job_count * sizeof *addresses)
        status = weft_fail_garbled();
    if (status == WEFT_OK) *mine = connect_all(join, swap.theirs);
    weft_swap_free(&swap);
    free(addresses);
    return status;
}

static weft_status make_team(const struct join *join, weft_team **team) {
    const weft_team *own = join->meeting->team;
    int size = join->ours.size + join->theirs.size;
    int *peers = allocate(size, sizeof *peers);
    int *theirs = join->meeting->is_first ? peers + join->ours.size : peers;
    memcpy(join->meeting->is_first ? peers : peers + join->theirs.size, own->rank_map->job_ranks,
           (size_t)join->ours.size * sizeof *peers);
    weft_status status = WEFT_OK;
    for (int rank = 0; rank < join->theirs.size && status == WEFT_OK; rank++) {
        theirs[rank] = peer_of(join, rank);
        if (theirs[rank] < 0) {
            status = weft_fail_garbled();
        } else if (weft_team_rank_of(own, theirs[rank]) >= 0) {
            status =
                weft_fail(WEFT_ERR_ARGUMENT, "rank %d of the other team is in this one too", rank);
        }
    }
    if (status == WEFT_OK)
        *team = weft_team_new(join->worker, weft_rank_map_new(peers, size, &join->worker->job));
    free(peers);
    return status == WEFT_OK && !*team ? weft_fail_team_memory(size) : status;
}

/* Once this swap has ended anywhere, all members are connected and expect the team's messages. */
static weft_status register_team(const struct join *join, weft_status mine, weft_team *team) {
    struct weft_worker *worker = join->worker;
    uint64_t id = weft_team_propose_id(worker);
    struct weft_swap swap;
    worker->teams->open_creations++;
    weft_status status = weft_meeting_swap(join->meeting, mine, &id, sizeof id, &swap);
    if (status == WEFT_OK && swap.their_bytes != sizeof id) status = weft_fail_garbled();
    if (status == WEFT_OK) {
        memcpy(&id, join->meeting->is_first ? swap.ours : swap.theirs, sizeof id);
        weft_team_register(team, id - id % WEFT_SPACES);
    }
    worker->teams->open_creations--;
    weft_messages_adopt_early(worker);
    weft_swap_free(&swap);
    return status;
}

/* Each member starts at another rank of theirs, which spreads the holds. */
static weft_status hold_jobs(const struct join *join) {
    bool *is_held = allocate(join->theirs.job_count, sizeof *is_held);
    weft_status status = WEFT_OK;
    for (int step = 0; step < join->theirs.size && status == WEFT_OK; step++) {
        int rank = (join->meeting->team->rank_map->rank + step) % join->theirs.size;
        int job = join->theirs.job_of[rank];
        if (!join->jobs[job] || is_held[job]) continue;
        is_held[job] = true;
        status = weft_job_hold(join->worker, join->jobs[job], peer_of(join, rank));
    }
    free(is_held);
    return status;
}

/* Each connection costs a descriptor, so those of a large team are made at their first use. */
static weft_status greet_all(const struct join *join) {
    enum { MOST_GREETED = 64 };
    weft_status status = WEFT_OK;
    if (join->ours.size > MOST_GREETED || join->theirs.size > MOST_GREETED) return status;
    for (int rank = 0; rank < join->theirs.size; rank++)
        if (join->jobs[join->theirs.job_of[rank]])
            weft_endpoint_to(join->worker, peer_of(join, rank))->used_lanes |= 1U
                                                                               << WEFT_LANE_MESSAGE;
    for (int job = 0; job < join->theirs.job_count && status == WEFT_OK; job++)
        if (join->jobs[job])
            status = weft_records_drain_to(join->worker, join->jobs[job]->first_peer,
                                           join->jobs[job]->size);
    return status;
}

/* The first side speaks first. If two processes dial each other at the same moment, libfabric 1.17
 * may drop the connection that it has made, with the frames on it. */
static weft_status make_contact(const struct join *join, weft_team *team) {
    bool is_first = join->meeting->is_first;
    weft_status status = is_first ? hold_jobs(join) : WEFT_OK;
    if (is_first && status == WEFT_OK) status = greet_all(join);
    struct weft_swap swap;
    status = weft_meeting_swap(join->meeting, status, NULL, 0, &swap);
    weft_swap_free(&swap);
    if (!is_first && status == WEFT_OK) status = hold_jobs(join);
    /* No job may finalize before it is held. */
    return status == WEFT_OK ? weft_team_barrier(team) : status;
}

static weft_status unite(struct join *join, const struct member *me, weft_team **joined) {
    weft_status mine = check_members(join, me), status = WEFT_OK;
    if (join->spans_jobs) status = choose_network(join, &mine);
    if (join->spans_jobs && status == WEFT_OK) status = introduce(join, &mine);
    if (status != WEFT_OK) return status;
    weft_team *team = NULL;
    if (mine == WEFT_OK) mine = make_team(join, &team);
    status = register_team(join, mine, team);
    if (status == WEFT_OK && join->spans_jobs) status = make_contact(join, team);
    if (status == WEFT_OK) status = weft_team_share_memory(team, team);
    if (status != WEFT_OK) weft_team_release(team);
    *joined = status == WEFT_OK ? team : NULL;
    return status;
}

weft_status weft_meeting_join(struct weft_meeting *meeting, weft_status mine, weft_team **joined) {
    struct weft_worker *worker = meeting->team->worker;
    struct member me = {weft_process_of(&worker->job, worker->job.rank), worker->job.size, {{0}}};
    weft_settings_digest(&me.settings);
    struct weft_swap swap;
    weft_status status = weft_meeting_swap(meeting, mine, &me, sizeof me, &swap);
    if (status == WEFT_OK && swap.their_bytes != sizeof me) status = weft_fail_garbled();
    if (status == WEFT_OK) {
        struct join join = {.meeting = meeting,
                            .worker = worker,
                            .ours = read_side(swap.ours, meeting->team->rank_map->size),
                            .theirs = read_side(swap.theirs, meeting->their_size)};
        join.jobs = allocate(join.theirs.job_count, sizeof(struct weft_other_job *));
        join.spans_jobs = join.ours.job_count > 1 || join.theirs.job_count > 1 ||
                          join.theirs.members->process.job != worker->job.id;
        status = unite(&join, &me, joined);
        free(join.jobs);
        free(join.ours.job_of);
        free(join.ours.firsts);
        free(join.theirs.job_of);
        free(join.theirs.firsts);
    }
    weft_swap_free(&swap);
    return status;
}
