#include "head.h"

#include "base/bytes.h"
#include "base/settings.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    INPUT_PIECE = 64 << 10,
    SIGNAL_ECHO = 250 /* milliseconds; timeout(1) and others send one signal twice */
};

static void tell_agents(struct head *head, enum message_type type, int value) {
    for (struct run *run = head->runs; run; run = run->next) run_broadcast(run, type, value);
}

/* The cause is told once, as that of the user's job. */
static void fail_all(struct head *head, int status, char *cause) {
    for (struct run *run = head->runs; run; run = run->next)
        verdict_fail(&run->verdict, status, run == head->runs ? cause : NULL);
}

static void on_input(void *context) {
    struct head *head = context;
    char bytes[INPUT_PIECE];
    ssize_t size = read(STDIN_FILENO, bytes, weft_min(sizeof bytes, (size_t)head->input_credit));
    if (size < 0 && (errno == EAGAIN || errno == EINTR)) return;
    head->input_ended = size <= 0;
    if (size < 0) size = 0;
    head->input_credit -= (int)size;
    run_send_to_rank(head->runs,
                     (struct message){.type = MESSAGE_INPUT, .bytes = bytes, .size = (size_t)size});
}

static void watch_input(struct head *head) {
    const struct run *run = head->runs;
    if (head->input_ended || head->input_credit <= 0 || run->ended[0]) return;
    if (!run->links.routes[run->host_of_rank[0]]) return;
    /* Reading the terminal from the background would stop the job. */
    pid_t foreground = tcgetpgrp(STDIN_FILENO);
    if (foreground > 0 && foreground != getpgrp()) return;
    events_watch(&head->events, STDIN_FILENO, POLLIN, on_input, head);
}

/* Ctrl-Z. The agents must hear of it first, or they would take the silence for a death. */
static void suspend(struct head *head) {
    tell_agents(head, MESSAGE_SUSPEND, 0);
    for (struct run *run = head->runs; run; run = run->next) links_flush(&run->links, STOP_GRACE);
    raise(SIGSTOP);
    tell_agents(head, MESSAGE_RESUME, 0);
}

static void interrupt(struct head *head, int signal) {
    if (!head->interrupt) {
        head->interrupt = signal;
        head->interrupted_at = head->events.now;
        fail_all(head, 128 + signal, text_format("ended the job on SIG%s", sigabbrev_np(signal)));
    } else if (head->events.now > head->interrupted_at + SIGNAL_ECHO) {
        for (struct run *run = head->runs; run; run = run->next) links_abandon(&run->links);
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

static void check_output(struct head *head) {
    int error = output_error(&head->output);
    if (error == EPIPE)
        fail_all(head, 128 + SIGPIPE, NULL); /* quietly, as any command in a pipe */
    else if (error)
        fail_all(head, STATUS_FAILED,
                 text_format("cannot write the job's output: %s", strerror(error)));
}

/* A job that never started is its parent's error to handle, and no failure of weftrun's. */
static void judge_spawned(struct head *head, const struct run *run) {
    const char *program = run->job->options.programs.items[0].command.items[0];
    const char *cause = run->verdict.cause;
    if (run->parent) {
        char *text = text_format("cannot spawn %.128s: %s", program,
                                 cause ? cause : "it ended without starting Weft");
        run_answer(run->parent, run->parent_rank, false, text);
        free(text);
        return;
    }
    if (cause) output_say(&head->output, "in spawned job %d (%s), %s", run->number, program, cause);
    if (!head->spawned_status && !head->runs->verdict.status)
        head->spawned_status = run->verdict.status;
}

static void retire_spawned(struct head *head, struct run **place) {
    struct run *run = *place;
    *place = run->next;
    links_close(&run->links);
    judge_spawned(head, run);
    names_forget_job(&head->names, run->number);
    for (struct run *other = head->runs; other; other = other->next)
        if (other->parent == run) other->parent = NULL;
    run_free(run);
}

/* Returns whether any job is left. Spawned jobs may outlive the user's, unless that has failed. */
static bool advance_runs(struct head *head) {
    struct run *first = head->runs;
    run_advance(first);
    bool is_over = !links_are_open(&first->links);
    if (is_over) names_forget_job(&head->names, first->number);
    for (struct run **place = &first->next; *place;) {
        struct run *run = *place;
        if (is_over && first->verdict.ending && first->verdict.status && !run->verdict.ending)
            verdict_fail(&run->verdict, first->verdict.status, NULL);
        run_advance(run);
        if (links_are_open(&run->links))
            place = &run->next;
        else
            retire_spawned(head, place);
    }
    return !is_over || first->next;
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
    const struct verdict *verdict = &head->runs->verdict;
    links_close(&head->runs->links);
    bool written = finish_output(head);
    check_output(head);
    if (verdict->cause) output_say(&head->output, "%s", verdict->cause);
    written = written && finish_output(head);
    int status = head->spawned_status ? head->spawned_status : verdict->status;
    if (!written) _exit(status); /* its thread is stuck */
    output_close(&head->output);
    events_free(&head->events);
    run_free(head->runs);
    return status;
}

int head_run(struct job *job) {
    struct head head = {.signal_fd = open_signals()};
    output_open(&head.output, job->options.tag_output);
    run_open(&head, job, "");
    while (advance_runs(&head)) {
        watch_input(&head);
        uint64_t deadline = NO_DEADLINE;
        for (struct run *run = head.runs; run; run = run->next) {
            run_grant_credit(run);
            deadline = weft_min(deadline, weft_min(links_watch(&run->links), run->phase_deadline));
        }
        wait_for_events(&head, deadline);
        for (struct run *run = head.runs; run; run = run->next) links_hear(&run->links);
        check_output(&head);
    }
    int status = conclude(&head);
    if (head.interrupt == SIGINT && status == 128 + SIGINT) {
        /* A shell leaves a loop on Ctrl-C only if the command died of it. */
        signals_release();
        raise(SIGINT);
    }
    return status;
}
