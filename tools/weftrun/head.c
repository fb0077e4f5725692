#include "head.h"

#include "base/bytes.h"
#include "base/settings.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    INPUT_WINDOW = 64 << 10,
    /* In milliseconds: */
    STOP_GRACE = 1000, /* between asking the ranks to stop and killing them */
    SIGNAL_ECHO = 250  /* timeout(1) and others send one signal twice */
};

static void reply_to_ranks(void *head, int rank, const char *bytes, size_t size) {
    head_send(head, (struct message){MESSAGE_PMI, rank, 0, bytes, size});
}

static void tell_agents(struct head *head, enum message_type type, int value) {
    head_send(head, (struct message){.type = type, .rank = EVERY_RANK, .value = value});
}

static void on_input(void *context) {
    struct head *head = context;
    char bytes[INPUT_WINDOW];
    ssize_t size = read(STDIN_FILENO, bytes, weft_min(sizeof bytes, (size_t)head->input_credit));
    if (size < 0 && (errno == EAGAIN || errno == EINTR)) return;
    head->input_ended = size <= 0;
    if (size < 0) size = 0;
    head->input_credit -= (int)size;
    head_send(head, (struct message){MESSAGE_INPUT, 0, 0, bytes, (size_t)size});
}

static void watch_input(struct head *head) {
    if (head->input_ended || head->input_credit <= 0 || head->ended[0]) return;
    if (head->links[head->job->host_of_rank[0]].state != LINK_OPEN) return;
    /* Reading the terminal from the background would stop the job. */
    pid_t foreground = tcgetpgrp(STDIN_FILENO);
    if (foreground > 0 && foreground != getpgrp()) return;
    events_watch(&head->events, STDIN_FILENO, POLLIN, on_input, head);
}

/* Ctrl-Z. The agents must hear of it first, or they would take the silence for a death. */
static void suspend(struct head *head) {
    tell_agents(head, MESSAGE_SUSPEND, 0);
    for (int i = 0; i < head->link_count; i++)
        if (head->links[i].state == LINK_OPEN) channel_flush(&head->links[i].channel, STOP_GRACE);
    raise(SIGSTOP);
    tell_agents(head, MESSAGE_RESUME, 0);
}

static void interrupt(struct head *head, int signal) {
    if (!head->interrupt) {
        head->interrupt = signal;
        head->interrupted_at = head->events.now;
        verdict_fail(&head->verdict, 128 + signal,
                     text_format("ended the job on SIG%s", sigabbrev_np(signal)));
    } else if (head->events.now > head->interrupted_at + SIGNAL_ECHO) {
        for (int i = 0; i < head->link_count; i++) link_abandon(&head->links[i]);
    }
}

static void on_signal(void *context) {
    struct head *head = context;
    for (int signal; (signal = signals_next(head->signal_fd));) {
        if (signal == SIGUSR1 || signal == SIGUSR2 || signal == weft_settings.report_signal)
            tell_agents(head, MESSAGE_SIGNAL, signal);
        else if (signal == SIGTSTP)
            suspend(head);
        else if (signal != SIGCHLD)
            interrupt(head, signal);
    }
}

static int open_signals(void) {
    struct sigaction hang_up;
    sigaction(SIGHUP, NULL, &hang_up);
    bool under_nohup = hang_up.sa_handler == SIG_IGN;
    return signals_open((int[]){SIGCHLD, SIGINT, SIGTERM, SIGQUIT, SIGTSTP, SIGUSR1, SIGUSR2,
                                under_nohup ? 0 : SIGHUP, 0});
}

static void check_start_up(struct head *head) {
    if (head->pmi.waiting == 0 || head->first_ended < 0 || head->verdict.ending) return;
    struct culprit who = head_culprit(head, head->first_ended);
    verdict_fail(&head->verdict, STATUS_FAILED,
                 text_format("rank %d on %s exited with status 0 while others wait for it to start "
                             "Weft",
                             who.rank, who.host));
}

static void check_output(struct head *head) {
    int error = output_error(&head->output);
    if (error == EPIPE)
        verdict_fail(&head->verdict, 128 + SIGPIPE, NULL); /* quietly, as any command in a pipe */
    else if (error)
        verdict_fail(&head->verdict, STATUS_FAILED,
                     text_format("cannot write the job's output: %s", strerror(error)));
}

static void name_stragglers(struct head *head) {
    int first = -1;
    int count = 0;
    for (int rank = head->pmi.size - 1; rank >= 0; rank--) {
        if (head->ended[rank]) continue;
        first = rank;
        count++;
    }
    if (count == 0) return;
    output_say(&head->output,
               "killing %d rank%s that did not leave within %g s of the job exit "
               "(WEFT_EXIT_TIMEOUT), first rank %d on %s",
               count, count > 1 ? "s" : "", (double)weft_settings.exit_timeout * 1e-9, first,
               head_culprit(head, first).host);
}

static void stop_ranks(struct head *head, int signal) {
    for (int i = 0; i < head->link_count; i++)
        if (head->links[i].state == LINK_AWAITS_GREETING) link_abandon(&head->links[i]);
    tell_agents(head, MESSAGE_STOP, signal);
}

static void advance_ending(struct head *head) {
    uint64_t now = head->events.now;
    uint64_t exit_grace = (uint64_t)milliseconds(weft_settings.exit_timeout);
    if (head->verdict.ending == ENDING_BY_FORCE && head->phase < HEAD_STOPPING) {
        stop_ranks(head, head->interrupt ? head->interrupt : SIGTERM);
        head->phase = HEAD_STOPPING;
        /* A batch system's SIGTERM is the programs' chance to save their state. */
        head->phase_deadline = now + (head->interrupt == SIGTERM ? exit_grace : STOP_GRACE);
    } else if (head->verdict.ending == ENDING_IN_ORDER && head->phase == HEAD_RUNNING) {
        head->phase = HEAD_AWAITS_EXIT;
        head->phase_deadline = now + exit_grace;
    } else if (now >= head->phase_deadline) {
        if (head->phase == HEAD_AWAITS_EXIT) name_stragglers(head);
        stop_ranks(head, SIGKILL);
        head->phase = HEAD_KILLING;
        head->phase_deadline = NO_DEADLINE;
    }
}

static void wait_for_events(struct head *head, uint64_t deadline) {
    events_watch(&head->events, head->output.wake_fd, POLLIN, output_on_wake, &head->output);
    events_watch(&head->events, head->signal_fd, POLLIN, on_signal, head);
    events_wait(&head->events, deadline);
}

/* Waits for the reader as long as it takes, unless the user wants out. */
static bool finish_output(struct head *head) {
    uint64_t deadline = NO_DEADLINE;
    while (output_unwritten(&head->output) > 0) {
        if (head->interrupt) deadline = weft_min(deadline, head->events.now + STOP_GRACE);
        if (head->events.now >= deadline) return false;
        wait_for_events(head, deadline);
    }
    return true;
}

static int conclude(struct head *head) {
    bool written = finish_output(head);
    check_output(head);
    if (head->verdict.cause) output_say(&head->output, "%s", head->verdict.cause);
    if (!written || !finish_output(head)) _exit(head->verdict.status); /* its thread is stuck */
    output_close(&head->output);
    pmi_server_close(&head->pmi);
    events_free(&head->events);
    free(head->verdict.cause);
    free(head->links);
    free(head->ended);
    return head->verdict.status;
}

int head_run(const struct job *job) {
    struct head head = {.job = job,
                        .signal_fd = open_signals(),
                        .ended = allocate((size_t)job->options.size, sizeof(bool)),
                        .first_ended = -1,
                        .input_credit = INPUT_WINDOW,
                        .phase_deadline = NO_DEADLINE};
    output_open(&head.output, job->options.tag_output);
    pmi_server_open(&head.pmi, job->options.size);
    head.pmi.reply = reply_to_ranks;
    head.pmi.context = &head;
    head_open_links(&head);

    for (advance_ending(&head); head_has_links(&head); advance_ending(&head)) {
        watch_input(&head);
        wait_for_events(&head, weft_min(head_watch_links(&head), head.phase_deadline));
        head_hear_links(&head);
        check_start_up(&head);
        check_output(&head);
    }
    links_dispose(head.links, head.link_count);
    int status = conclude(&head);
    if (head.interrupt == SIGINT && status == 128 + SIGINT) {
        /* A shell leaves a loop on Ctrl-C only if the command died of it. */
        signals_release();
        raise(SIGINT);
    }
    return status;
}
