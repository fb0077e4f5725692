/* Making links, and sending down them. links_hear.c has the other direction. */
#include "links.h"

#include "base/bytes.h"
#include "job.h"
#include "tree.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool is_local(const struct link *link) {
    return link->kind == LINK_FORKED || link->kind == LINK_LOCAL;
}

uint64_t links_timeout(const struct links *links, const struct link *link) {
    return links->is_head && is_local(link) ? 0 : (uint64_t)links->plan->host_timeout;
}

void links_drop(struct links *links, struct link *link, enum message_type how, char *cause) {
    link_abandon(link);
    for (int host = link->first; host < link->end; host++)
        if (links->routes[host] == link) links->routes[host] = NULL;
    links->deliver(links->context, &(struct message){.type = how,
                                                     .host = link->first,
                                                     .value = link->end - link->first,
                                                     .bytes = cause,
                                                     .size = cause ? strlen(cause) : 0});
    free(cause);
}

static void start(struct links *links, struct link *link, struct words command) {
    /* An agent keeps ssh's complaints back, because the head may yet reach that host. */
    bool holds_errors = !links->is_head && link->kind == LINK_SSH;
    if (!link_start(link, &command, holds_errors, links->events))
        links_drop(links, link, MESSAGE_LOST,
                   text_format("cannot start on %s: %s", links->plan->hosts[link->first].name,
                               describe_errno(errno)));
    words_free(&command);
}

struct link *links_add(struct links *links, enum link_kind kind, int first, int end) {
    struct link *link = allocate(1, sizeof *link);
    *link = (struct link){.kind = kind,
                          .state = LINK_AWAITS_GREETING,
                          .first = first,
                          .end = end,
                          .pending = end - first,
                          .error_fd = -1};
    channel_open(&link->channel, -1, -1, links->events);
    *links->last = link;
    links->last = &link->next;
    for (int host = first; host < end; host++) links->routes[host] = link;
    links->greeted_at = links->events->now;
    const struct plan *plan = links->plan;
    if (kind == LINK_SSH) start(links, link, link_ssh_command(&plan->ssh, plan->hosts[first].name));
    if (is_local(link)) start(links, link, (struct words){0});
    return link;
}

static void start_step(struct links *links) {
    struct step *step = &links->step;
    struct words names = {0};
    for (int task = 0; task < step->count; task++)
        words_add(&names, links->plan->hosts[step->members[task]->first].name);
    step->link = links_add(links, LINK_SRUN, 0, 0);
    start(links, step->link, step_command(&names));
    words_free(&names);
}

void links_open(struct links *links, enum link_kind local, enum link_kind remote) {
    const struct plan *plan = links->plan;
    links->last = &links->first;
    links->routes = allocate((size_t)plan->host_count, sizeof(struct link *));
    links->step.members = allocate((size_t)plan->host_count, sizeof(struct link *));
    for (int host = 0, end, branches = 0; host < plan->host_count; host = end) {
        end = host + 1;
        if (links->is_head ? is_this_host(plan->hosts[host].name) : host == 0) {
            links_add(links, local, host, end);
        } else if (remote == LINK_SRUN) {
            links->step.members[links->step.count++] = links_add(links, LINK_IN_STEP, host, end);
        } else {
            end = tree_branch_end(plan, host, branches++);
            links_add(links, LINK_SSH, host, end);
        }
    }
    if (links->step.count > 0) start_step(links);
}

void links_close(struct links *links) {
    for (struct link *link = links->first; link; link = link->next)
        if (link->state == LINK_AWAITS_GREETING) link_abandon(link);
    link_dispose_all(links->first);
    free(links->routes);
    free(links->step.members);
    *links = (struct links){0};
}

/* A host that has not answered yet is given no chance to start. */
static void stop(struct links *links) {
    links->stopping = true;
    bool step_waits = links->step.link && links->step.link->state != LINK_OPEN;
    for (struct link *link = links->first; link; link = link->next)
        if (link->state == LINK_AWAITS_GREETING ||
            (link->state == LINK_OPEN && link->kind == LINK_IN_STEP && step_waits))
            links_drop(links, link, MESSAGE_LOST, NULL);
}

static void send_to_all(struct links *links, struct message message) {
    if (message.type == MESSAGE_STOP) stop(links);
    if (message.type == MESSAGE_SUSPEND) links->suspended = true;
    if (message.type == MESSAGE_RESUME) links->suspended = false;
    for (struct link *link = links->first; link; link = link->next)
        if (link->state == LINK_OPEN) channel_send(&link->channel, message);
}

void links_send(struct links *links, struct message message) {
    if (message.host == EVERY_HOST) {
        send_to_all(links, message);
        return;
    }
    struct link *link = links->routes[message.host];
    if (link && link->kind == LINK_IN_STEP) link = links->step.link;
    if (!link || link->state != LINK_OPEN) return;
    message.host -= link->first;
    channel_send(&link->channel, message);
}

uint64_t links_watch(struct links *links) {
    uint64_t deadline = NO_DEADLINE;
    for (struct link *link = links->first; link; link = link->next) {
        if (link->state == LINK_CLOSED || link->kind == LINK_IN_STEP) continue;
        if (link->state == LINK_OPEN)
            deadline = weft_min(deadline, channel_beat(&link->channel, links_timeout(links, link)));
        link_watch(link, links->events);
    }
    return deadline;
}

void links_flush(struct links *links, int patience) {
    for (struct link *link = links->first; link; link = link->next)
        if (link->state == LINK_OPEN) channel_flush(&link->channel, patience);
}

void links_abandon(struct links *links) {
    for (struct link *link = links->first; link; link = link->next) link_abandon(link);
}

bool links_are_open(const struct links *links) {
    for (const struct link *link = links->first; link; link = link->next)
        if (link->state != LINK_CLOSED) return true;
    return false;
}
