#include "run.h"

#include "base/settings.h"
#include "head.h"

#include <stdlib.h>

struct culprit run_culprit(const struct run *run, int rank) {
    return (struct culprit){rank, run->plan.hosts[run->host_of_rank[rank]].name};
}

void run_send_to_rank(struct run *run, struct message message) {
    message.host = run->host_of_rank[message.rank];
    links_send(&run->links, message);
}

static void broadcast(void *run, struct message message) {
    message.host = EVERY_HOST;
    links_send(&((struct run *)run)->links, message);
}

void run_broadcast(struct run *run, enum message_type type, int value) {
    broadcast(run, (struct message){.type = type, .value = value});
}

static void open_links(struct run *run) {
    const struct job *job = run->job;
    run->links = (struct links){.plan = &run->plan,
                                .events = &run->head->events,
                                .is_head = true,
                                .deliver = run_hear,
                                .context = run};
    bool uses_srun = job->in_allocation && job->options.ssh.count == 0;
    links_open(&run->links, job->is_spawned ? LINK_LOCAL : LINK_FORKED,
               uses_srun ? LINK_SRUN : LINK_SSH);
}

struct run *run_open(struct head *head, struct job *job, const char *parent_port) {
    struct run *run = allocate(1, sizeof *run);
    *run = (struct run){.head = head,
                        .number = head->jobs_started++,
                        .job = job,
                        .host_of_rank = allocate((size_t)job->options.size, sizeof(int)),
                        .ended = allocate((size_t)job->options.size, sizeof(bool)),
                        .first_ended = -1,
                        .phase_deadline = NO_DEADLINE};
    struct run **place = &head->runs;
    while (*place) place = &(*place)->next;
    *place = run;
    job_plan(job, parent_port, &run->plan, run->host_of_rank);
    run->output_owed = allocate((size_t)run->plan.host_count, sizeof *run->output_owed);
    fence_open(&run->fence, &run->plan, run->host_of_rank);
    run->fence.broadcast = broadcast;
    run->fence.context = run;
    open_links(run);
    return run;
}

void run_free(struct run *run) {
    fence_close(&run->fence);
    plan_free(&run->plan);
    if (run->job->is_spawned) {
        job_free(run->job);
        free(run->job);
    }
    free(run->verdict.cause);
    free(run->host_of_rank);
    free(run->output_owed);
    free(run->ended);
    free(run);
}

static void check_start_up(struct run *run) {
    if (!run->fence.is_awaited || run->first_ended < 0 || run->verdict.ending) return;
    struct culprit who = run_culprit(run, run->first_ended);
    verdict_fail(&run->verdict, STATUS_FAILED,
                 text_format("rank %d on %s exited with status 0 while others wait for it to start "
                             "Weft",
                             who.rank, who.host));
}

static void name_stragglers(struct run *run) {
    int first = -1;
    int count = 0;
    for (int rank = run->plan.job_size - 1; rank >= 0; rank--) {
        if (run->ended[rank]) continue;
        first = rank;
        count++;
    }
    if (count == 0) return;
    output_say(&run->head->output,
               "killing %d rank%s that did not leave within %g s of the job exit "
               "(WEFT_EXIT_TIMEOUT), first rank %d on %s",
               count, count > 1 ? "s" : "", (double)weft_settings.exit_timeout * 1e-9, first,
               run_culprit(run, first).host);
}

void run_advance(struct run *run) {
    check_start_up(run);
    int interrupt = run->head->interrupt;
    uint64_t now = run->head->events.now;
    uint64_t exit_grace = (uint64_t)milliseconds(weft_settings.exit_timeout);
    if (run->verdict.ending == ENDING_BY_FORCE && run->phase < RUN_STOPPING) {
        run_broadcast(run, MESSAGE_STOP, interrupt ? interrupt : SIGTERM);
        run->phase = RUN_STOPPING;
        /* A batch system's SIGTERM is the programs' chance to save their state. */
        run->phase_deadline = now + (interrupt == SIGTERM ? exit_grace : STOP_GRACE);
    } else if (run->verdict.ending == ENDING_IN_ORDER && run->phase == RUN_GOES_ON) {
        run->phase = RUN_AWAITS_EXIT;
        run->phase_deadline = now + exit_grace;
    } else if (now >= run->phase_deadline) {
        if (run->phase == RUN_AWAITS_EXIT) name_stragglers(run);
        run_broadcast(run, MESSAGE_STOP, SIGKILL);
        run->phase = RUN_KILLING;
        run->phase_deadline = NO_DEADLINE;
    }
}
