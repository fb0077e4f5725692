#include "agent.h"

#include "base/bytes.h"
#include "relay.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Milliseconds that the ranks' children get to finish their output after the last rank. */
enum { LINGER = 1000 };

struct agent {
    struct events events;
    struct uplink uplink;
    int signal_fd;
    struct plan plan;
    struct relay *relays; /* null until the plan has come */
    int relay_count;
    int running;
    uint64_t linger_until;
    bool stopping;
    bool suspended;
    bool done;
    bool leaving;
};

static void send_text(struct agent *agent, enum message_type type, int value, const char *text) {
    channel_send(&agent->uplink.channel, (struct message){type, 0, value, text, strlen(text)});
}

static void give_up(struct agent *agent, int status, char *allocated_reason) {
    send_text(agent, MESSAGE_FAILURE, status, allocated_reason);
    free(allocated_reason);
    agent->leaving = true;
}

static void signal_groups(const struct agent *agent, int signal) {
    for (int i = 0; i < agent->relay_count; i++) {
        pid_t pid = agent->relays[i].pid;
        /* A rank may have left its group, or not made it yet. */
        if (pid > 0) kill(getpgid(pid) == pid ? -pid : pid, signal);
    }
}

static void forward_signal(const struct agent *agent, int signal) {
    for (int i = 0; i < agent->relay_count; i++)
        if (agent->relays[i].pid > 0) kill(agent->relays[i].pid, signal);
}

static void report_end(struct agent *agent, struct relay *relay, int status) {
    relay->pid = 0;
    relay_drain(relay);
    if (agent->stopping) status |= ENDED_AFTER_STOP;
    channel_send(&agent->uplink.channel,
                 (struct message){.type = MESSAGE_ENDED, .rank = relay->rank, .value = status});
    if (--agent->running == 0) agent->linger_until = agent->events.now + LINGER;
}

static void reap(struct agent *agent) {
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;)
        for (int i = 0; i < agent->relay_count; i++)
            if (agent->relays[i].pid == pid) report_end(agent, &agent->relays[i], status);
}

static void stop_ranks(struct agent *agent, int signal) {
    reap(agent); /* so that those which are already dead count as causes */
    agent->stopping = true;
    signal_groups(agent, signal);
    signal_groups(agent, SIGCONT);
}

static bool start(struct agent *agent, const struct message *message) {
    const struct plan *plan = &agent->plan;
    if (agent->relays || !plan_decode(message->bytes, message->size, &agent->plan)) return false;
    struct launch launch;
    launch_ranks(plan, &launch);
    for (size_t i = 0; i < launch.notes.count; i++)
        send_text(agent, MESSAGE_NOTE, 0, launch.notes.items[i]);
    if (launch.status != 0) send_text(agent, MESSAGE_FAILURE, launch.status, launch.problem.text);

    agent->relays = allocate((size_t)launch.started, sizeof *agent->relays);
    agent->relay_count = agent->running = launch.started;
    for (int i = 0; i < launch.started; i++)
        relay_open(&agent->relays[i], &agent->uplink, plan->ranks[i], &launch.processes[i],
                   plan->ranks[i] == 0 && plan->interactive);
    launch_free(&launch);
    return true;
}

static void pass_to_ranks(struct agent *agent, const struct message *message) {
    for (int i = 0; i < agent->relay_count; i++) {
        struct relay *relay = &agent->relays[i];
        if (message->rank != relay->rank && message->rank != EVERY_RANK) continue;
        if (message->type == MESSAGE_PMI) relay_reply(relay, message->bytes, message->size);
        if (message->type == MESSAGE_INPUT) relay_input(relay, message->bytes, message->size);
    }
}

static bool obey(struct agent *agent, const struct message *message) {
    switch (message->type) {
    case MESSAGE_PLAN:
        return start(agent, message);
    case MESSAGE_PMI:
    case MESSAGE_INPUT:
        if (!agent->done) pass_to_ranks(agent, message);
        return true;
    case MESSAGE_CREDIT:
        agent->uplink.output_credit += message->value;
        return true;
    case MESSAGE_SIGNAL:
        forward_signal(agent, message->value);
        return true;
    case MESSAGE_STOP:
        stop_ranks(agent, message->value);
        return true;
    case MESSAGE_SUSPEND:
    case MESSAGE_RESUME:
        agent->suspended = message->type == MESSAGE_SUSPEND;
        signal_groups(agent, agent->suspended ? SIGSTOP : SIGCONT);
        return true;
    default:
        return message->type == MESSAGE_HEARTBEAT;
    }
}

static void listen_to_head(struct agent *agent) {
    struct channel *channel = &agent->uplink.channel;
    struct message message;
    enum decoding result;
    while ((result = channel_take(channel, &message)) == DECODED && obey(agent, &message)) continue;
    if (result != DECODE_NEEDS_MORE)
        give_up(agent, STATUS_FAILED, text_format("the agent got a damaged message"));
    if (channel->read_fd < 0) agent->leaving = true;
    if (!agent->suspended && channel_is_silent(channel, (uint64_t)agent->plan.host_timeout))
        give_up(agent, STATUS_FAILED,
                text_format("the agent heard nothing from weftrun for %g s (WEFT_HOST_TIMEOUT)",
                            (double)agent->plan.host_timeout / MILLISECONDS_PER_SECOND));
}

static void on_signal(void *context) {
    struct agent *agent = context;
    for (int signal; (signal = signals_next(agent->signal_fd));) {
        if (signal == SIGCHLD) {
            reap(agent);
        } else if (signal != SIGUSR1 && signal != SIGUSR2) { /* the head forwards those */
            give_up(agent, 128 + signal, text_format("the agent got SIG%s", sigabbrev_np(signal)));
        }
    }
}

static bool ranks_are_over(const struct agent *agent) {
    if (!agent->relays || agent->running > 0) return false;
    if (agent->stopping) return true;
    if (agent->events.now >= agent->linger_until && agent->uplink.output_credit > 0) return true;
    for (int i = 0; i < agent->relay_count; i++)
        if (relay_has_writers(&agent->relays[i])) return false;
    return true;
}

static void clean_up(struct agent *agent) {
    signal_groups(agent, SIGKILL);
    kill_descendants();
    for (int i = 0; i < agent->relay_count; i++) relay_close(&agent->relays[i]);
    agent->relay_count = 0;
    agent->done = true;
}

static void take_turn(struct agent *agent) {
    struct events *events = &agent->events;
    uint64_t deadline = channel_beat(&agent->uplink.channel, (uint64_t)agent->plan.host_timeout);
    if (agent->linger_until > events->now) deadline = weft_min(deadline, agent->linger_until);
    for (int i = 0; i < agent->relay_count; i++)
        deadline = weft_min(deadline, relay_watch(&agent->relays[i], events));
    events_watch(events, agent->signal_fd, POLLIN, on_signal, agent);
    channel_watch(&agent->uplink.channel, events);
    events_wait(events, deadline);

    listen_to_head(agent);
    if (!agent->done && ranks_are_over(agent)) {
        clean_up(agent);
        channel_send(&agent->uplink.channel, (struct message){.type = MESSAGE_DONE});
    }
}

/* Moves the channel off the standard streams, which the ranks inherit. */
static void open_uplink(struct agent *agent) {
    int in = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3);
    int out = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (in < 0 || out < 0 || null < 0)
        die(STATUS_FAILED, "cannot start an agent: %s", describe_errno(errno));
    dup2(null, STDIN_FILENO);
    dup2(null, STDOUT_FILENO);
    close(null);
    channel_open(&agent->uplink.channel, in, out, &agent->events);
    buffer_append(&agent->uplink.channel.unsent, AGENT_GREETING, strlen(AGENT_GREETING));
}

int agent_main(void) {
    /* Under its own name it outlives `killall -9 weftrun`, and cleans up. */
    prctl(PR_SET_NAME, "weft-agent");
    struct agent agent = {.uplink.output_credit = OUTPUT_WINDOW};
    agent.signal_fd =
        signals_open((int[]){SIGCHLD, SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, 0});
    open_uplink(&agent);
    /* It stays until the head hangs up, so that ssh cannot drop its last words. */
    while (!agent.leaving) take_turn(&agent);

    bool finished = agent.done;
    clean_up(&agent);
    channel_flush(&agent.uplink.channel, 0);
    channel_close(&agent.uplink.channel);
    events_free(&agent.events);
    free(agent.relays);
    clearenv(); /* it points into the plan */
    plan_free(&agent.plan);
    return finished ? 0 : STATUS_FAILED;
}
