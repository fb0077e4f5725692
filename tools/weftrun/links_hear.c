/* What comes up the links: greetings, messages, hang-ups and silence. */
#include "links.h"

#include "process.h"
#include "verdict.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_LOGIN_NOISE = 1 << 20, LONGEST_QUOTE = 300 };

static const char *host_of(const struct links *links, const struct link *link) {
    return links->plan->hosts[link->first].name;
}

static void deliver_text(struct links *links, enum message_type type, const char *text,
                         size_t size) {
    links->deliver(links->context, &(struct message){.type = type, .bytes = text, .size = size});
}

static void send_plan(const struct links *links, struct link *link, int end) {
    struct plan plan = plan_slice(links->plan, link->first, end);
    plan.host_timeout = (int)links_timeout(links, link);
    if (!links->is_head) plan.parent = links->plan->hosts[0].name;
    if (links->is_head && (link->kind == LINK_FORKED || link->kind == LINK_LOCAL))
        plan.directory = "";
    struct buffer bytes = {0};
    plan_encode(&bytes, &plan);
    channel_send(&link->channel, message_of(MESSAGE_PLAN, &bytes));
    buffer_free(&bytes);
    if (links->suspended)
        channel_send(&link->channel, (struct message){.type = MESSAGE_SUSPEND, .host = EVERY_HOST});
}

static void tell_of_detour(struct links *links, const struct link *link) {
    char *note = text_format("%s; weftrun reaches such hosts itself, and at once with "
                             "--fan-out all",
                             link->detour);
    deliver_text(links, MESSAGE_NOTE, note, strlen(note));
    free(note);
    links->told_of_detour = true;
}

static void welcome(struct links *links, struct link *link) {
    struct step *step = &links->step;
    link->state = LINK_OPEN;
    links->greeted_at = links->events->now;
    if (link->detour && !links->told_of_detour) tell_of_detour(links, link);
    if (link->kind != LINK_IN_STEP) {
        send_plan(links, link, link->end);
    } else if (++step->greeted == step->count) {
        /* srun passes on no input until all its tasks run. */
        step->link->state = LINK_OPEN;
        send_plan(links, step->link, links->plan->host_count);
        for (int task = 0; task < step->count; task++)
            step->members[task]->channel.heard_at = links->events->now;
    }
}

static void hear_greeting(struct links *links, struct link *link) {
    struct buffer *received = &link->channel.received;
    size_t end;
    enum decoding result = greeting_decode(buffer_front(received), received->size, &end);
    if (result == DECODE_MALFORMED) {
        links_drop(links, link, MESSAGE_LOST,
                   text_format("%s has another version of weftrun", host_of(links, link)));
    } else if (result == DECODED) {
        buffer_drop(received, end);
        welcome(links, link);
    } else if (received->size > MOST_LOGIN_NOISE) {
        links_drop(links, link, MESSAGE_LOST,
                   text_format("logging in to %s prints without end", host_of(links, link)));
    }
}

/* The hosts that the message is the last word about. */
static int count_leaving(const struct message *message) {
    if (message->type == MESSAGE_LOST || message->type == MESSAGE_UNREACHED) return message->value;
    return message->type == MESSAGE_DONE;
}

/* Many clusters let only the login node log in to the others. */
static void take_detour(struct links *links, const struct message *message) {
    if (links->stopping) return;
    struct link *link = links_add(links, LINK_SSH, message->host, message->host + message->value);
    link->detour = text_copy(message->bytes, message->size);
}

static bool hear_message(struct links *links, struct link *link, struct message message) {
    if (message.type == MESSAGE_HEARTBEAT) return true;
    int leaving = count_leaving(&message);
    int span = link->end - link->first;
    if (message.host < 0 || message.host >= span || leaving > span - message.host) return false;
    message.host += link->first;
    for (int host = message.host; host < message.host + leaving; host++) {
        if (links->routes[host] != link) continue;
        links->routes[host] = NULL;
        link->pending--;
    }
    if (message.type != MESSAGE_UNREACHED || !links->is_head)
        return links->deliver(links->context, &message);
    if (leaving > 0) take_detour(links, &message);
    return leaving > 0;
}

static void hear_messages(struct links *links, struct link *link) {
    struct message message;
    while (link->state == LINK_OPEN) {
        enum decoding result = channel_take(&link->channel, &message);
        if (result == DECODE_NEEDS_MORE) return;
        if (result == DECODE_MALFORMED || !hear_message(links, link, message))
            links_drop(links, link, MESSAGE_LOST,
                       text_format("the connection to %s garbled a message", host_of(links, link)));
        else if (link->pending == 0)
            link_close(link);
    }
}

static void pass_on_errors(struct links *links, struct link *link) {
    const char *front = buffer_front(&link->errors);
    const char *newline = memrchr(front, '\n', link->errors.size);
    if (!newline) return;
    deliver_text(links, MESSAGE_COMPLAINT, front, (size_t)(newline + 1 - front));
    buffer_drop(&link->errors, (size_t)(newline + 1 - front));
}

/* "ssh exited with status 255", for the caller to free. */
static char *describe_hang_up(const struct links *links, struct link *link) {
    const struct words *ssh = &links->plan->ssh;
    const char *program = link->kind == LINK_SRUN  ? "srun"
                          : link->kind != LINK_SSH ? "weftrun's agent"
                          : ssh->count > 0         ? ssh->items[0]
                                                   : "ssh";
    if (!link_reap(link, MILLISECONDS_PER_SECOND / 2)) return text_format("%s hung up", program);
    char *how = describe_wait_status(link->wait_status);
    char *text = text_format("%s %s", program, how);
    free(how);
    return text;
}

static bool is_first_try(const struct links *links, const struct link *link) {
    return !links->is_head && link->kind == LINK_SSH && link->state == LINK_AWAITS_GREETING;
}

/* Leaves the hosts to the head, with ssh's last line or else `otherwise` as the reason. */
static void hand_back(struct links *links, struct link *link, const char *otherwise) {
    link_read_errors(link);
    const char *front = buffer_front(&link->errors);
    const char *end = front + link->errors.size;
    while (end > front && (end[-1] == '\n' || end[-1] == '\r')) end--;
    const char *start = end;
    while (start > front && start[-1] != '\n' && end - start < LONGEST_QUOTE) start--;
    links_drop(links, link, MESSAGE_UNREACHED,
               text_format("%s cannot log in to %s (%.*s%s)", links->plan->hosts[0].name,
                           host_of(links, link), (int)(end - start), start,
                           start < end ? "" : otherwise));
}

static char *explain_loss(const struct links *links, const struct link *link, const char *how) {
    const char *host = host_of(links, link);
    if (link->kind == LINK_SSH && !links->is_head)
        return text_format("lost host %s: on %s, %s", host, links->plan->hosts[0].name, how);
    if (link->kind != LINK_SSH || link->state == LINK_OPEN)
        return text_format("lost host %s: %s", host, how);
    char *self = own_path();
    char *cause =
        text_format("cannot start on %s: %s; it must log in without a prompt and find %s there",
                    host, how, self);
    free(self);
    return cause;
}

static void hear_hang_up(struct links *links, struct link *link) {
    char *how = describe_hang_up(links, link);
    if (is_first_try(links, link)) {
        hand_back(links, link, how);
    } else {
        link_read_errors(link);
        pass_on_errors(links, link);
        links_drop(links, link, MESSAGE_LOST, explain_loss(links, link, how));
    }
    free(how);
}

static void check_pulse(struct links *links, struct link *link) {
    uint64_t timeout = links_timeout(links, link);
    /* Many logins at once are slow, so a host is late only when no other answers either. */
    if (link->state == LINK_AWAITS_GREETING)
        link->channel.heard_at = links->greeted_at;
    else if (link->kind == LINK_IN_STEP && links->step.link->state != LINK_OPEN)
        return;
    if (!channel_is_silent(&link->channel, timeout)) return;
    if (is_first_try(links, link)) {
        hand_back(links, link, "no answer within WEFT_HOST_TIMEOUT");
        return;
    }
    const char *what = link->state == LINK_OPEN ? "has been silent for" : "did not answer within";
    links_drop(links, link, MESSAGE_LOST,
               text_format("host %s %s %g s (WEFT_HOST_TIMEOUT): it is frozen or cut off",
                           host_of(links, link), what, (double)timeout / MILLISECONDS_PER_SECOND));
}

/* srun's own message, which the user has seen by now, tells which host is to blame. */
static void lose_step(struct links *links, const struct link *member, int count) {
    struct step *step = &links->step;
    char *how = describe_hang_up(links, step->link);
    const char *what = step->link->state == LINK_OPEN ? "lost host" : "cannot start on";
    char *cause = count == 1 ? text_format("%s %s: %s", what, host_of(links, member), how)
                             : text_format("%s %s and %d more: %s", what, host_of(links, member),
                                           count - 1, how);
    free(how);
    for (int task = 0; task < step->count; task++) link_close(step->members[task]);
    links_drop(links, step->link, MESSAGE_LOST, cause);
}

/* Comes after the step's members have been heard. */
static void check_step(struct links *links) {
    struct step *step = &links->step;
    enum link_state state = step->link->state;
    const struct link *first = NULL;
    int count = 0;
    for (int task = 0; task < step->count; task++)
        if (step->members[task]->state == state && count++ == 0) first = step->members[task];
    if (count == 0 && state == LINK_OPEN) link_close(step->link);
    if (count > 0 && step->link->channel.read_fd < 0) lose_step(links, first, count);
}

void links_hear(struct links *links) {
    if (links->step.link) step_distribute(&links->step);
    for (struct link *link = links->first; link; link = link->next) {
        if (link->kind == LINK_SRUN) {
            if (link->state != LINK_CLOSED) check_step(links);
            continue;
        }
        if (link->state == LINK_AWAITS_GREETING) hear_greeting(links, link);
        if (link->state == LINK_OPEN) pass_on_errors(links, link);
        hear_messages(links, link);
        if (link->state == LINK_CLOSED) continue;
        if (link->kind != LINK_IN_STEP && link->channel.read_fd < 0)
            hear_hang_up(links, link);
        else
            check_pulse(links, link);
    }
}
