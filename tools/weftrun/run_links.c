#include "head.h"

#include "base/bytes.h"
#include "base/settings.h"
#include "process.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>

enum {
    MOST_UNWRITTEN = 1 << 20, /* output past which the agents get no credit */
    MOST_LOGIN_NOISE = 1 << 20
};

struct culprit run_culprit(const struct run *run, int rank) {
    return (struct culprit){rank, run->links[run->job->host_of_rank[rank]].host};
}

void run_send(struct run *run, struct message message) {
    bool to_all = message.rank == EVERY_RANK;
    int first = to_all ? 0 : run->job->host_of_rank[message.rank];
    int end = to_all ? run->link_count : first + 1;
    for (struct link *link = run->links + first; link < run->links + end; link++)
        if (link->state == LINK_OPEN) channel_send(&link->channel, message);
}

bool run_has_links(const struct run *run) {
    for (int i = 0; i < run->link_count; i++)
        if (run->links[i].state != LINK_CLOSED) return true;
    return false;
}

/* A link takes two descriptors. The limit is raised only if need be, since ranks inherit it. */
static void make_room_for_links(const struct head *head) {
    int count = 0;
    for (const struct run *run = head->runs; run; run = run->next) count += run->link_count;
    struct rlimit files;
    rlim_t needed = 2 * (rlim_t)count + 64;
    if (count == 1 || getrlimit(RLIMIT_NOFILE, &files) != 0 || files.rlim_cur >= needed) return;
    files.rlim_cur = weft_min(needed, files.rlim_max);
    setrlimit(RLIMIT_NOFILE, &files);
}

void run_open_links(struct run *run) {
    const struct job *job = run->job;
    run->link_count = job->options.hosts.count;
    run->links = allocate((size_t)run->link_count, sizeof *run->links);
    make_room_for_links(run->head);
    for (int rank = 0; rank < job->options.size; rank++) {
        int host = job->host_of_rank[rank];
        struct link *link = &run->links[host];
        if (link->host || link_open(link, job, host, &run->head->events)) continue;
        verdict_fail(&run->verdict, STATUS_FAILED,
                     text_format("cannot start on %s: %s", link->host, describe_errno(errno)));
        return;
    }
}

static void drop(struct run *run, struct link *link, char *cause) {
    verdict_fail(&run->verdict, STATUS_FAILED, cause);
    link_abandon(link);
}

static void hear_greeting(struct run *run, struct link *link) {
    struct buffer *received = &link->channel.received;
    size_t end;
    enum decoding result = greeting_decode(buffer_front(received), received->size, &end);
    if (result == DECODE_MALFORMED) {
        drop(run, link, text_format("%s has another version of weftrun", link->host));
    } else if (result == DECODED) {
        buffer_drop(received, end);
        link->state = LINK_OPEN;
        run->greeted_at = run->head->events.now;
        struct buffer plan = {0};
        job_encode_plan(run->job, (int)(link - run->links), link->is_local, &plan);
        channel_send(&link->channel,
                     (struct message){MESSAGE_PLAN, 0, 0, buffer_front(&plan), plan.size});
        buffer_free(&plan);
        /* The user's input is not for a spawned job. */
        if (run->job->is_spawned && link == &run->links[run->job->host_of_rank[0]])
            run_send(run, (struct message){.type = MESSAGE_INPUT});
    } else if (received->size > MOST_LOGIN_NOISE) {
        drop(run, link, text_format("logging in to %s prints without end", link->host));
    }
}

static void serve_pmi(struct run *run, const struct message *message) {
    struct culprit who = run_culprit(run, message->rank);
    struct pmi_outcome outcome;
    pmi_serve(&run->pmi, who.rank, message->bytes, message->size, &outcome);
    if (outcome.kind == PMI_EXIT)
        verdict_job_exit(&run->verdict, run_culprit(run, outcome.origin), outcome.status);
    if (outcome.kind == PMI_ABORT) verdict_abort(&run->verdict, who, outcome.status);
    if (outcome.kind == PMI_REQUEST) run_serve_request(run, who.rank);
    if (outcome.kind == PMI_REFUSED)
        verdict_fail(&run->verdict, STATUS_FAILED,
                     text_format("rank %d on %s sent a bad PMI request: %s", who.rank, who.host,
                                 outcome.problem.text));
}

static void note_end(struct run *run, int rank, int status) {
    run->ended[rank] = true;
    if (run->first_ended < 0) run->first_ended = rank;
    /* What the head itself kills explains nothing. */
    if (run->phase == RUN_KILLING) return;
    verdict_rank_ended(&run->verdict, run_culprit(run, rank), status,
                       run->pmi.clients[rank].progress);
}

static bool hear_about_rank(struct run *run, struct link *link, const struct message *message) {
    int rank = message->rank;
    if (rank < 0 || rank >= run->pmi.size || &run->links[run->job->host_of_rank[rank]] != link)
        return false;
    if (message->type == MESSAGE_PMI) {
        serve_pmi(run, message);
    } else if (message->type == MESSAGE_ENDED) {
        note_end(run, rank, message->value);
    } else if (message->type == MESSAGE_OUTPUT && (message->value == 1 || message->value == 2)) {
        output_write(&run->head->output, run->number, rank, message->value, message->bytes,
                     message->size);
        link->output_owed += message->size;
    } else {
        return false;
    }
    return true;
}

static bool hear(struct run *run, struct link *link, const struct message *message) {
    switch (message->type) {
    case MESSAGE_HEARTBEAT:
        return true;
    case MESSAGE_CREDIT:
        return !__builtin_add_overflow(run->head->input_credit, message->value,
                                       &run->head->input_credit);
    case MESSAGE_NOTE:
        output_say(&run->head->output, "%.*s", (int)message->size, message->bytes);
        return true;
    case MESSAGE_FAILURE:
        /* A status has eight bits, and a failure must not turn into success. */
        if (message->value < 1 || message->value > 255) return false;
        verdict_fail(&run->verdict, message->value,
                     text_format("on %s: %.*s", link->host, (int)message->size, message->bytes));
        return true;
    case MESSAGE_DONE:
        link_close(link);
        return true;
    default:
        return hear_about_rank(run, link, message);
    }
}

static void hear_messages(struct run *run, struct link *link) {
    struct message message;
    while (link->state == LINK_OPEN) {
        enum decoding result = channel_take(&link->channel, &message);
        if (result == DECODE_NEEDS_MORE) return;
        if (result == DECODE_MALFORMED || !hear(run, link, &message))
            drop(run, link, text_format("the connection to %s garbled a message", link->host));
    }
}

static char *explain_hang_up(const struct run *run, struct link *link) {
    const char *program = link->is_local ? "weftrun's agent" : link_program(run->job);
    char *how = link_reap(link, MILLISECONDS_PER_SECOND / 2)
                    ? describe_wait_status(link->wait_status)
                    : text_format("hung up");
    char *self = own_path();
    char *cause =
        link->state == LINK_OPEN || link->is_local
            ? text_format("lost host %s: %s %s", link->host, program, how)
            : text_format("cannot start on %s: %s %s; it must log in without a prompt and find %s "
                          "there",
                          link->host, program, how, self);
    free(self);
    free(how);
    return cause;
}

static void check_pulse(struct run *run, struct link *link) {
    uint64_t timeout = (uint64_t)milliseconds(weft_settings.host_timeout);
    /* Many logins at once are slow, so a host is late only when no other answers either. */
    if (link->state == LINK_AWAITS_GREETING) link->channel.heard_at = run->greeted_at;
    if (link->is_local || !channel_is_silent(&link->channel, timeout)) return;
    const char *what = link->state == LINK_OPEN ? "has been silent for" : "did not answer within";
    drop(run, link,
         text_format("host %s %s %g s (WEFT_HOST_TIMEOUT): it is frozen or cut off", link->host,
                     what, (double)timeout / MILLISECONDS_PER_SECOND));
}

void run_hear_links(struct run *run) {
    for (struct link *link = run->links; link < run->links + run->link_count; link++) {
        if (link->state == LINK_AWAITS_GREETING) hear_greeting(run, link);
        hear_messages(run, link);
        if (link->state == LINK_CLOSED) continue;
        if (link->channel.read_fd < 0)
            drop(run, link, explain_hang_up(run, link));
        else
            check_pulse(run, link);
    }
}

uint64_t run_watch_links(struct run *run) {
    uint64_t timeout = (uint64_t)milliseconds(weft_settings.host_timeout);
    bool has_room = output_unwritten(&run->head->output) < MOST_UNWRITTEN;
    uint64_t deadline = NO_DEADLINE;
    for (struct link *link = run->links; link < run->links + run->link_count; link++) {
        if (link->state == LINK_CLOSED) continue;
        if (has_room && link->output_owed >= OUTPUT_WINDOW / 4) {
            size_t credit = weft_min(link->output_owed, MESSAGE_MAX_SIZE);
            channel_send(&link->channel,
                         (struct message){.type = MESSAGE_CREDIT, .value = (int)credit});
            link->output_owed -= credit;
        }
        if (link->state == LINK_OPEN && !link->is_local)
            deadline = weft_min(deadline, channel_beat(&link->channel, timeout));
        channel_watch(&link->channel, &run->head->events);
    }
    return deadline;
}
