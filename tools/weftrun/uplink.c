#include "uplink.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

void uplink_send(struct uplink *uplink, struct message message) {
    channel_send(&uplink->channel, message);
}

void uplink_send_text(struct uplink *uplink, struct message message, const char *text) {
    message.bytes = text;
    message.size = strlen(text);
    uplink_send(uplink, message);
}

void uplink_give_up(struct uplink *uplink, int status, char *allocated_reason) {
    uplink_send_text(uplink, (struct message){.type = MESSAGE_FAILURE, .value = status},
                     allocated_reason);
    free(allocated_reason);
    uplink->leaving = true;
}

static void give_up_on_damage(struct uplink *uplink) {
    uplink_give_up(uplink, STATUS_FAILED, text_format("the agent got a damaged message"));
}

void uplink_listen(struct uplink *uplink, message_handler *obey, void *context) {
    struct channel *channel = &uplink->channel;
    struct message message;
    enum decoding result;
    while ((result = channel_take(channel, &message)) == DECODED) {
        if (message.type == MESSAGE_SUSPEND) uplink->suspended = true;
        if (message.type == MESSAGE_RESUME) uplink->suspended = false;
        if (message.type != MESSAGE_HEARTBEAT && !obey(context, &message)) break;
    }
    if (result != DECODE_NEEDS_MORE) give_up_on_damage(uplink);
    if (channel->read_fd < 0) uplink->leaving = true;
    const struct plan *plan = &uplink->plan;
    if (!uplink->suspended && channel_is_silent(channel, (uint64_t)plan->host_timeout))
        uplink_give_up(uplink, STATUS_FAILED,
                       text_format("the agent heard nothing from %s for %g s (WEFT_HOST_TIMEOUT)",
                                   plan->parent,
                                   (double)plan->host_timeout / MILLISECONDS_PER_SECOND));
}

static void on_signal(void *context) {
    struct uplink *uplink = context;
    for (int signal; (signal = signals_next(uplink->signal_fd));) {
        if (signal == SIGCHLD)
            uplink->child_changed = true;
        else if (signal != SIGUSR1 && signal != SIGUSR2) /* the head forwards those */
            uplink_give_up(uplink, 128 + signal,
                           text_format("the agent got SIG%s", sigabbrev_np(signal)));
    }
}

uint64_t uplink_beat(struct uplink *uplink) {
    return channel_beat(&uplink->channel, (uint64_t)uplink->plan.host_timeout);
}

void uplink_wait(struct uplink *uplink, uint64_t deadline) {
    events_watch(&uplink->events, uplink->signal_fd, POLLIN, on_signal, uplink);
    channel_watch(&uplink->channel, &uplink->events);
    events_wait(&uplink->events, deadline);
}

/* Moves the channel off the standard streams, which children inherit. */
static void open_channel(struct uplink *uplink) {
    int in = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3);
    int out = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (in < 0 || out < 0 || null < 0)
        die(STATUS_FAILED, "cannot start an agent: %s", describe_errno(errno));
    dup2(null, STDIN_FILENO);
    dup2(null, STDOUT_FILENO);
    close(null);
    channel_open(&uplink->channel, in, out, &uplink->events);
}

static bool await_plan(struct uplink *uplink) {
    struct message message;
    enum decoding result;
    while ((result = channel_take(&uplink->channel, &message)) == DECODE_NEEDS_MORE) {
        if (uplink->leaving || uplink->channel.read_fd < 0) return false;
        uplink_wait(uplink, NO_DEADLINE);
    }
    if (result != DECODED || message.type != MESSAGE_PLAN ||
        !plan_decode(message.bytes, message.size, &uplink->plan))
        give_up_on_damage(uplink);
    return !uplink->leaving;
}

bool uplink_open(struct uplink *uplink, int task) {
    /* Under its own name it outlives `killall -9 weftrun`, and cleans up. */
    prctl(PR_SET_NAME, "weft-agent");
    *uplink = (struct uplink){.output_credit = OUTPUT_WINDOW};
    uplink->signal_fd =
        signals_open((int[]){SIGCHLD, SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, 0});
    open_channel(uplink);
    uplink->channel.task = task;
    channel_send_bytes(&uplink->channel, AGENT_GREETING, strlen(AGENT_GREETING));
    return await_plan(uplink);
}

void uplink_close(struct uplink *uplink) {
    channel_flush(&uplink->channel, 0);
    channel_close(&uplink->channel);
    events_free(&uplink->events);
    clearenv(); /* it points into the plan */
    plan_free(&uplink->plan);
}
