/* An agent's side of its link: the way to the head, the plan that came along it, and the signs that
 * the agent must leave. */
#ifndef WEFTRUN_UPLINK_H
#define WEFTRUN_UPLINK_H

#include "channel.h"
#include "plan.h"

struct uplink {
    struct events events;
    struct channel channel;
    int signal_fd;
    struct plan plan;
    int64_t output_credit; /* ranks' output is not read while there is none */
    int last_writer;       /* the index of the rank that used it last */
    bool child_changed;
    bool suspended;
    bool leaving;
};

/* Greets on standard output, and waits for the plan. False if none came. `task` is the agent's
 * number in a Slurm step, or NO_TASK. Call uplink_close either way. */
bool uplink_open(struct uplink *uplink, int task);
void uplink_close(struct uplink *uplink);

void uplink_send(struct uplink *uplink, struct message message);
void uplink_send_text(struct uplink *uplink, struct message message, const char *text);
void uplink_give_up(struct uplink *uplink, int status, char *allocated_reason);

/* Hands over what has come, and notices a link that is closed or silent. */
void uplink_listen(struct uplink *uplink, message_handler *obey, void *context);

/* Sends a heartbeat if one is due, and returns when to call again. */
uint64_t uplink_beat(struct uplink *uplink);

/* Waits for the link, a signal, the deadline, or whatever else is being watched. */
void uplink_wait(struct uplink *uplink, uint64_t deadline);

#endif
