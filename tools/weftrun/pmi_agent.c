#include "pmi_agent.h"

void pmi_agent_open(struct pmi_server *server, const struct plan *plan) {
    pmi_server_open(server, plan->rank_count);
    server->ranks = plan->ranks;
    server->job_size = plan->job_size;
    server->programs = &plan->programs;
    server->universe_size = plan->universe_size;
    server->has_several_hosts = plan->has_several_hosts;
    server->space = plan->space;
    server->parent_port = plan->parent_port;
    if (*plan->mapping) pmi_server_store(server, "PMI_process_mapping", plan->mapping);
}

/* Frees the bytes. */
static void send_buffer(struct uplink *uplink, struct message message, struct buffer *bytes) {
    message.bytes = buffer_front(bytes);
    message.size = bytes->size;
    uplink_send(uplink, message);
    buffer_free(bytes);
}

static void report(struct pmi_server *server, struct uplink *uplink, int index,
                   const struct pmi_outcome *outcome) {
    int rank = server->ranks[index];
    struct message message = {.rank = rank, .value = server->gathering};
    struct buffer bytes = {0};
    switch (outcome->kind) {
    case PMI_SERVED:
        return;
    case PMI_FIRST_WAITS:
        message.type = MESSAGE_WAITING;
        break;
    case PMI_ALL_WAIT:
        message.type = MESSAGE_ARRIVED;
        pmi_take_shares(server, &bytes);
        break;
    case PMI_EXIT:
        message = (struct message){
            .type = MESSAGE_EXIT, .rank = outcome->origin, .value = outcome->status};
        break;
    case PMI_ABORT:
        message = (struct message){.type = MESSAGE_ABORT, .rank = rank, .value = outcome->status};
        break;
    case PMI_REQUEST:
        send_buffer(uplink, (struct message){.type = MESSAGE_REQUEST, .rank = rank},
                    &server->clients[index].request);
        return;
    case PMI_REFUSED:
        uplink_send_text(uplink, (struct message){.type = MESSAGE_REFUSED, .rank = rank},
                         outcome->problem.text);
        return;
    }
    send_buffer(uplink, message, &bytes);
}

void pmi_agent_serve(struct pmi_server *server, struct uplink *uplink, int index, const char *line,
                     size_t size) {
    struct pmi_outcome outcome;
    pmi_serve(server, index, line, size, &outcome);
    size_t news = server->new_pairs.size;
    if (news >= PAIRS_PER_MESSAGE || (news > 0 && outcome.kind == PMI_ALL_WAIT))
        send_buffer(uplink, (struct message){.type = MESSAGE_PAIRS}, &server->new_pairs);
    report(server, uplink, index, &outcome);
}
