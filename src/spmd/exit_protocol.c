#include "spmd/exit_protocol.h"

#include <string.h>

static bool is_decider(const struct weft_exit_protocol *protocol) {
    return protocol->decided && protocol->decider == protocol->rank;
}

static void tell_others(const struct weft_exit_protocol *protocol, enum weft_exit_step step) {
    /* Rank 0 comes last: if another decides, it is stuck, and a send to it may be too. */
    for (int rank = protocol->size - 1; rank >= 0; rank--)
        if (rank != protocol->rank)
            protocol->send(rank, (struct weft_exit_message){step, protocol->status});
}

static bool accept_decision(struct weft_exit_protocol *protocol, int decider, int status) {
    if (protocol->decided) return false;
    protocol->decided = true;
    protocol->decider = decider;
    protocol->status = status;
    return true;
}

static void note_ready(struct weft_exit_protocol *protocol, int rank) {
    if (protocol->is_ready[rank]) return;
    protocol->is_ready[rank] = true;
    if (++protocol->ready_count == protocol->size) weft_exit_release(protocol);
}

void weft_exit_ask(struct weft_exit_protocol *protocol, int status) {
    if (protocol->asked || protocol->decided) return;
    protocol->asked = true;
    if (protocol->rank == 0) {
        weft_exit_decide(protocol, status);
    } else {
        protocol->send(0, (struct weft_exit_message){WEFT_EXIT_ASK, status});
    }
}

void weft_exit_decide(struct weft_exit_protocol *protocol, int status) {
    if (accept_decision(protocol, protocol->rank, status)) tell_others(protocol, WEFT_EXIT_DECIDED);
}

void weft_exit_ready(struct weft_exit_protocol *protocol) {
    if (protocol->ready || !protocol->decided) return;
    protocol->ready = true;
    if (is_decider(protocol)) {
        note_ready(protocol, protocol->rank);
    } else {
        protocol->send(protocol->decider,
                       (struct weft_exit_message){WEFT_EXIT_READY, protocol->status});
    }
}

void weft_exit_release(struct weft_exit_protocol *protocol) {
    if (protocol->released || !protocol->decided) return;
    protocol->released = true;
    if (is_decider(protocol)) tell_others(protocol, WEFT_EXIT_RELEASE);
}

bool weft_exit_receive(struct weft_exit_protocol *protocol, int source, const void *data,
                       size_t size) {
    struct weft_exit_message message;
    if (size != sizeof message || source < 0 || source >= protocol->size) return false;
    memcpy(&message, data, sizeof message);
    switch (message.step) {
    case WEFT_EXIT_ASK:
        if (protocol->rank != 0) return false;
        weft_exit_decide(protocol, message.status);
        return true;
    case WEFT_EXIT_DECIDED:
        accept_decision(protocol, source, message.status);
        return true;
    case WEFT_EXIT_READY:
        if (!is_decider(protocol)) return false;
        note_ready(protocol, source);
        return true;
    case WEFT_EXIT_RELEASE:
        if (!protocol->decided) return false;
        if (source == protocol->decider) protocol->released = true;
        return true;
    default:
        return false;
    }
}

int weft_exit_straggler(const struct weft_exit_protocol *protocol) {
    for (int rank = 0; is_decider(protocol) && rank < protocol->size; rank++)
        if (!protocol->is_ready[rank]) return rank;
    return -1;
}
