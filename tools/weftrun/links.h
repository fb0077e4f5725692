/* All the links that lead down from the head, for one job, or from an agent. They route messages,
 * exchange heartbeats, and report each host that is lost. Hosts are numbered as in the plan. */
#ifndef WEFTRUN_LINKS_H
#define WEFTRUN_LINKS_H

#include "link.h"
#include "plan.h"
#include "step.h"

struct links {
    /* Filled in by the owner */
    const struct plan *plan;
    struct events *events;
    bool is_head;
    message_handler *deliver; /* takes what comes up */
    void *context;

    struct link *first;
    struct link **last;
    struct link **routes; /* by host; null once it is done or lost */
    struct step step;
    uint64_t greeted_at; /* when the last agent answered */
    bool suspended;
    bool stopping;
    bool told_of_detour;
};

/* Starts an agent for each of the plan's hosts, or for the first of each branch. */
void links_open(struct links *links, enum link_kind local, enum link_kind remote);

/* Hangs up on all, and waits briefly for their processes. */
void links_close(struct links *links);

/* To the message's host, or to EVERY_HOST. */
void links_send(struct links *links, struct message message);

/* Handles what the agents have said, and notices those that have gone or are silent. */
void links_hear(struct links *links);

/* Returns when to be called again. */
uint64_t links_watch(struct links *links);
void links_flush(struct links *links, int patience);
void links_abandon(struct links *links);
bool links_are_open(const struct links *links);

/* Starts a link to the hosts from `first` up to `end`. If that fails, they are reported lost. */
struct link *links_add(struct links *links, enum link_kind kind, int first, int end);

/* Gives up the link and the hosts that it leads to. It takes over `cause`, which may be null. */
void links_drop(struct links *links, struct link *link, enum message_type how, char *cause);

/* Milliseconds for which the link may be silent, or 0. */
uint64_t links_timeout(const struct links *links, const struct link *link);

#endif
