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

struct culprit head_culprit(const struct head *head, int rank) {
    return (struct culprit){rank, head->links[head->job->host_of_rank[rank]].host};
}

void head_send(struct head *head, struct message message) {
    bool to_all = message.rank == EVERY_RANK;
    int first = to_all ? 0 : head->job->host_of_rank[message.rank];
    int end = to_all ? head->link_count : first + 1;
    for (struct link *link = head->links + first; link < head->links + end; link++)
        if (link->state == LINK_OPEN) channel_send(&link->channel, message);
}

bool head_has_links(const struct head *head) {
    for (int i = 0; i < head->link_count; i++)
        if (head->links[i].state != LINK_CLOSED) return true;
    return false;
}

/* A link takes two descriptors. The limit is raised only if need be, since ranks inherit it. */
static void make_room_for_links(int count) {
    struct rlimit files;
    rlim_t needed = 2 * (rlim_t)count + 64;
    if (count == 1 || getrlimit(RLIMIT_NOFILE, &files) != 0 || files.rlim_cur >= needed) return;
    files.rlim_cur = weft_min(needed, files.rlim_max);
    setrlimit(RLIMIT_NOFILE, &files);
}

void head_open_links(struct head *head) {
    const struct job *job = head->job;
    head->link_count = job->options.hosts.count;
    head->links = allocate((size_t)head->link_count, sizeof *head->links);
    make_room_for_links(head->link_count);
    for (int rank = 0; rank < job->options.size; rank++) {
        int host = job->host_of_rank[rank];
        struct link *link = &head->links[host];
        if (link->host || link_open(link, job, host, &head->events)) continue;
        verdict_fail(&head->verdict, STATUS_FAILED,
                     text_format("cannot start on %s: %s", link->host, describe_errno(errno)));
        return;
    }
}

static void drop(struct head *head, struct link *link, char *cause) {
    verdict_fail(&head->verdict, STATUS_FAILED, cause);
    link_abandon(link);
}

static void hear_greeting(struct head *head, struct link *link) {
    struct buffer *received = &link->channel.received;
    size_t end;
    enum decoding result = greeting_decode(buffer_front(received), received->size, &end);
    if (result == DECODE_MALFORMED) {
        drop(head, link, text_format("%s has another version of weftrun", link->host));
    } else if (result == DECODED) {
        buffer_drop(received, end);
        link->state = LINK_OPEN;
        head->greeted_at = head->events.now;
        struct buffer plan = {0};
        job_encode_plan(head->job, (int)(link - head->links), link->is_local, &plan);
        channel_send(&link->channel,
                     (struct message){MESSAGE_PLAN, 0, 0, buffer_front(&plan), plan.size});
        buffer_free(&plan);
    } else if (received->size > MOST_LOGIN_NOISE) {
        drop(head, link, text_format("logging in to %s prints without end", link->host));
    }
}

static void serve_pmi(struct head *head, const struct message *message) {
    struct culprit who = head_culprit(head, message->rank);
    struct pmi_outcome outcome;
    pmi_serve(&head->pmi, who.rank, message->bytes, message->size, &outcome);
    if (outcome.kind == PMI_EXIT)
        verdict_job_exit(&head->verdict, head_culprit(head, outcome.origin), outcome.status);
    if (outcome.kind == PMI_ABORT) verdict_abort(&head->verdict, who, outcome.status);
    if (outcome.kind == PMI_REFUSED)
        verdict_fail(&head->verdict, STATUS_FAILED,
                     text_format("rank %d on %s sent a bad PMI request: %s", who.rank, who.host,
                                 outcome.problem.text));
}

static void note_end(struct head *head, int rank, int status) {
    head->ended[rank] = true;
    if (head->first_ended < 0) head->first_ended = rank;
    /* What the head itself kills explains nothing. */
    if (head->phase == HEAD_KILLING) return;
    verdict_rank_ended(&head->verdict, head_culprit(head, rank), status,
                       head->pmi.clients[rank].progress);
}

static bool hear_about_rank(struct head *head, struct link *link, const struct message *message) {
    int rank = message->rank;
    if (rank < 0 || rank >= head->pmi.size || &head->links[head->job->host_of_rank[rank]] != link)
        return false;
    if (message->type == MESSAGE_PMI) {
        serve_pmi(head, message);
    } else if (message->type == MESSAGE_ENDED) {
        note_end(head, rank, message->value);
    } else if (message->type == MESSAGE_OUTPUT && (message->value == 1 || message->value == 2)) {
        output_write(&head->output, rank, message->value, message->bytes, message->size);
        link->output_owed += message->size;
    } else {
        return false;
    }
    return true;
}

static bool hear(struct head *head, struct link *link, const struct message *message) {
    switch (message->type) {
    case MESSAGE_HEARTBEAT:
        return true;
    case MESSAGE_CREDIT:
        return !__builtin_add_overflow(head->input_credit, message->value, &head->input_credit);
    case MESSAGE_NOTE:
        output_say(&head->output, "%.*s", (int)message->size, message->bytes);
        return true;
    case MESSAGE_FAILURE:
        /* A status has eight bits, and a failure must not turn into success. */
        if (message->value < 1 || message->value > 255) return false;
        verdict_fail(&head->verdict, message->value,
                     text_format("on %s: %.*s", link->host, (int)message->size, message->bytes));
        return true;
    case MESSAGE_DONE:
        link_close(link);
        return true;
    default:
        return hear_about_rank(head, link, message);
    }
}

static void hear_messages(struct head *head, struct link *link) {
    struct message message;
    while (link->state == LINK_OPEN) {
        enum decoding result = channel_take(&link->channel, &message);
        if (result == DECODE_NEEDS_MORE) return;
        if (result == DECODE_MALFORMED || !hear(head, link, &message))
            drop(head, link, text_format("the connection to %s garbled a message", link->host));
    }
}

static char *explain_hang_up(const struct head *head, struct link *link) {
    const char *program = link->is_local ? "weftrun's agent" : link_program(head->job);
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

static void check_pulse(struct head *head, struct link *link) {
    uint64_t timeout = (uint64_t)milliseconds(weft_settings.host_timeout);
    /* Many logins at once are slow, so a host is late only when no other answers either. */
    if (link->state == LINK_AWAITS_GREETING) link->channel.heard_at = head->greeted_at;
    if (link->is_local || !channel_is_silent(&link->channel, timeout)) return;
    const char *what = link->state == LINK_OPEN ? "has been silent for" : "did not answer within";
    drop(head, link,
         text_format("host %s %s %g s (WEFT_HOST_TIMEOUT): it is frozen or cut off", link->host,
                     what, (double)timeout / MILLISECONDS_PER_SECOND));
}

void head_hear_links(struct head *head) {
    for (struct link *link = head->links; link < head->links + head->link_count; link++) {
        if (link->state == LINK_AWAITS_GREETING) hear_greeting(head, link);
        hear_messages(head, link);
        if (link->state == LINK_CLOSED) continue;
        if (link->channel.read_fd < 0)
            drop(head, link, explain_hang_up(head, link));
        else
            check_pulse(head, link);
    }
}

uint64_t head_watch_links(struct head *head) {
    uint64_t timeout = (uint64_t)milliseconds(weft_settings.host_timeout);
    bool has_room = output_unwritten(&head->output) < MOST_UNWRITTEN;
    uint64_t deadline = NO_DEADLINE;
    for (struct link *link = head->links; link < head->links + head->link_count; link++) {
        if (link->state == LINK_CLOSED) continue;
        if (has_room && link->output_owed >= OUTPUT_WINDOW / 4) {
            size_t credit = weft_min(link->output_owed, MESSAGE_MAX_SIZE);
            channel_send(&link->channel,
                         (struct message){.type = MESSAGE_CREDIT, .value = (int)credit});
            link->output_owed -= credit;
        }
        if (link->state == LINK_OPEN && !link->is_local)
            deadline = weft_min(deadline, channel_beat(&link->channel, timeout));
        channel_watch(&link->channel, &head->events);
    }
    return deadline;
}
