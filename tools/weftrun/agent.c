#include "agent.h"

#include "base/bytes.h"
#include "branch.h"
#include "relay.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    LINGER = 1000,     /* milliseconds for the ranks' children to finish their output */
    FINISH_DELAY = 50, /* milliseconds for which ranks that end well are collected */
    INPUT_WINDOW = 64 << 10
};

struct agent {
    struct uplink *uplink;
    struct pmi_server pmi;
    struct relay *relays;
    int relay_count;
    int running;
    struct buffer finished; /* ranks that the head has not been told of */
    uint64_t finished_due;
    uint64_t linger_until;
    bool stopping;
    bool done;
};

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

static void report_finished(struct agent *agent) {
    if (agent->finished.size > 0)
        uplink_send(agent->uplink, message_of(MESSAGE_FINISHED, &agent->finished));
    buffer_free(&agent->finished);
    agent->finished_due = NO_DEADLINE;
}

static void report_end(struct agent *agent, struct relay *relay, int status) {
    uint64_t now = agent->uplink->events.now;
    relay->pid = 0;
    relay_drain(relay);
    enum progress progress = agent->pmi.clients[relay->index].progress;
    if (verdict_ignores(status, progress)) {
        number_encode(&agent->finished, (uint32_t)relay->rank);
        agent->finished_due = weft_min(agent->finished_due, now + FINISH_DELAY);
    } else {
        struct buffer bytes = {0};
        number_encode(&bytes, progress);
        struct message message = message_of(MESSAGE_ENDED, &bytes);
        message.rank = relay->rank;
        message.value = agent->stopping ? status | ENDED_AFTER_STOP : status;
        uplink_send(agent->uplink, message);
        buffer_free(&bytes);
    }
    if (--agent->running > 0) return;
    report_finished(agent);
    agent->linger_until = now + LINGER;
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

static void reply(void *context, int client, const char *bytes, size_t size) {
    struct agent *agent = context;
    int first = client == EVERY_RANK ? 0 : client;
    int end = client == EVERY_RANK ? agent->relay_count : client + 1;
    for (int i = first; i < end; i++) relay_reply(&agent->relays[i], bytes, size);
}

static struct relay *find_relay(const struct agent *agent, int rank) {
    for (int i = 0; i < agent->relay_count; i++)
        if (agent->relays[i].rank == rank) return &agent->relays[i];
    return NULL;
}

static void start(struct agent *agent) {
    struct uplink *uplink = agent->uplink;
    struct launch launch;
    launch_ranks(&uplink->plan, &launch);
    for (size_t i = 0; i < launch.notes.count; i++)
        uplink_send_text(uplink, (struct message){.type = MESSAGE_NOTE}, launch.notes.items[i]);
    if (launch.status != 0)
        uplink_send_text(uplink, (struct message){.type = MESSAGE_FAILURE, .value = launch.status},
                         launch.problem.text);

    pmi_agent_open(&agent->pmi, &uplink->plan);
    agent->pmi.reply = reply;
    agent->pmi.context = agent;
    agent->relays = allocate((size_t)launch.started, sizeof *agent->relays);
    agent->relay_count = agent->running = launch.started;
    for (int i = 0; i < launch.started; i++)
        relay_open(&agent->relays[i], uplink, &agent->pmi, i, &launch.processes[i]);
    launch_free(&launch);

    struct relay *reader = find_relay(agent, 0);
    if (reader && uplink->plan.takes_input)
        uplink_send(uplink, (struct message){.type = MESSAGE_CREDIT, .value = INPUT_WINDOW});
    else if (reader)
        relay_input(reader, NULL, 0);
}

static void pass_to_rank(struct agent *agent, const struct message *message) {
    struct relay *relay = find_relay(agent, message->rank);
    if (!relay) return;
    if (message->type == MESSAGE_INPUT)
        relay_input(relay, message->bytes, message->size);
    else
        pmi_answer_request(&agent->pmi, relay->index, message->value, message->bytes,
                           message->size);
}

static bool obey(void *context, const struct message *message) {
    struct agent *agent = context;
    switch (message->type) {
    case MESSAGE_PAIRS:
        return pmi_server_store_all(&agent->pmi, message->bytes, message->size);
    case MESSAGE_RELEASE:
        pmi_release(&agent->pmi, message->bytes, message->size);
        return true;
    case MESSAGE_ANSWER:
    case MESSAGE_INPUT:
        pass_to_rank(agent, message);
        return true;
    case MESSAGE_CREDIT:
        agent->uplink->output_credit += message->value;
        return true;
    case MESSAGE_SIGNAL:
        forward_signal(agent, message->value);
        return true;
    case MESSAGE_STOP:
        stop_ranks(agent, message->value);
        return true;
    case MESSAGE_SUSPEND:
    case MESSAGE_RESUME:
        signal_groups(agent, message->type == MESSAGE_SUSPEND ? SIGSTOP : SIGCONT);
        return true;
    default:
        return false;
    }
}

static bool ranks_are_over(const struct agent *agent) {
    const struct uplink *uplink = agent->uplink;
    if (agent->running > 0) return false;
    if (agent->stopping) return true;
    if (uplink->events.now >= agent->linger_until && uplink->output_credit > 0) return true;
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

static void act(struct agent *agent) {
    struct uplink *uplink = agent->uplink;
    if (uplink->child_changed) reap(agent);
    uplink->child_changed = false;
    uplink_listen(uplink, obey, agent);
    if (uplink->events.now >= agent->finished_due) report_finished(agent);
    if (!agent->done && ranks_are_over(agent)) {
        clean_up(agent);
        uplink_send(uplink, (struct message){.type = MESSAGE_DONE});
    }
}

static void wait_for_events(struct agent *agent) {
    struct events *events = &agent->uplink->events;
    uint64_t deadline = weft_min(uplink_beat(agent->uplink), agent->finished_due);
    if (agent->linger_until > events->now) deadline = weft_min(deadline, agent->linger_until);
    /* The ranks take turns at scarce credit. */
    for (int i = 1; i <= agent->relay_count; i++) {
        int index = (agent->uplink->last_writer + i) % agent->relay_count;
        deadline = weft_min(deadline, relay_watch(&agent->relays[index], events));
    }
    uplink_wait(agent->uplink, deadline);
}

/* Returns whether the ranks came to their end. */
static bool serve_ranks(struct uplink *uplink) {
    struct agent agent = {.uplink = uplink, .finished_due = NO_DEADLINE};
    start(&agent);
    /* It stays until it is hung up on, so that ssh cannot drop its last words. */
    for (act(&agent); !uplink->leaving; act(&agent)) wait_for_events(&agent);

    bool finished = agent.done;
    clean_up(&agent);
    pmi_server_close(&agent.pmi);
    buffer_free(&agent.finished);
    free(agent.relays);
    return finished;
}

int agent_main(void) {
    struct uplink uplink;
    bool finished = uplink_open(&uplink, NO_TASK);
    int hosts = uplink.plan.host_count;
    if (finished) finished = hosts > 1 ? branch_serve(&uplink, 0, hosts) : serve_ranks(&uplink);
    uplink_close(&uplink);
    return finished ? 0 : STATUS_FAILED;
}
