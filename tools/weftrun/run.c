#include "run.h"

#include "base/settings.h"
#include "head.h"

#include <stdlib.h>

static void reply_to_ranks(void *run, int rank, const char *bytes, size_t size) {
    run_send(run, (struct message){MESSAGE_PMI, rank, 0, bytes, size});
}

struct run *run_open(struct head *head, struct job *job) {
    struct run *run = allocate(1, sizeof *run);
    *run = (struct run){.head = head,
                        .number = head->jobs_started++,
                        .job = job,
                        .greeted_at = head->events.now,
                        .ended = allocate((size_t)job->options.size, sizeof(bool)),
                        .first_ended = -1,
                        .phase_deadline = NO_DEADLINE};
    struct run **place = &head->runs;
    while (*place) place = &(*place)->next;
    *place = run;
    pmi_server_open(&run->pmi, job->options.size);
    pmi_server_map(&run->pmi, job->host_of_rank);
    run->pmi.programs = &job->options.programs;
    run->pmi.universe_size = job->options.universe_size;
    run->pmi.has_several_hosts = job->options.hosts.count > 1;
    run->pmi.reply = reply_to_ranks;
    run->pmi.context = run;
    run_open_links(run);
    return run;
}

void run_free(struct run *run) {
    pmi_server_close(&run->pmi);
    if (run->job->is_spawned) {
        job_free(run->job);
        free(run->job);
    }
    free(run->verdict.cause);
    free(run->links);
    free(run->ended);
    free(run);
}

static void check_start_up(struct run *run) {
    if (run->pmi.waiting == 0 || run->first_ended < 0 || run->verdict.ending) return;
    struct culprit who = run_culprit(run, run->first_ended);
    verdict_fail(&run->verdict, STATUS_FAILED,
                 text_format("rank %d on %s exited with status 0 while others wait for it to start "
                             "Weft",
                             who.rank, who.host));
}

static void name_stragglers(struct run *run) {
    int first = -1;
    int count = 0;
    for (int rank = run->pmi.size - 1; rank >= 0; rank--) {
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

static void stop_ranks(struct run *run, int signal) {
    for (int i = 0; i < run->link_count; i++)
        if (run->links[i].state == LINK_AWAITS_GREETING) link_abandon(&run->links[i]);
    run_send(run, (struct message){.type = MESSAGE_STOP, .rank = EVERY_RANK, .value = signal});
}

void run_advance(struct run *run) {
    check_start_up(run);
    int interrupt = run->head->interrupt;
    uint64_t now = run->head->events.now;
    uint64_t exit_grace = (uint64_t)milliseconds(weft_settings.exit_timeout);
    if (run->verdict.ending == ENDING_BY_FORCE && run->phase < RUN_STOPPING) {
        stop_ranks(run, interrupt ? interrupt : SIGTERM);
        run->phase = RUN_STOPPING;
        /* A batch system's SIGTERM is the programs' chance to save their state. */
        run->phase_deadline = now + (interrupt == SIGTERM ? exit_grace : STOP_GRACE);
    } else if (run->verdict.ending == ENDING_IN_ORDER && run->phase == RUN_GOES_ON) {
        run->phase = RUN_AWAITS_EXIT;
        run->phase_deadline = now + exit_grace;
    } else if (now >= run->phase_deadline) {
        if (run->phase == RUN_AWAITS_EXIT) name_stragglers(run);
        stop_ranks(run, SIGKILL);
        run->phase = RUN_KILLING;
        run->phase_deadline = NO_DEADLINE;
    }
}
