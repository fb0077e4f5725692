#include "spmd/exit_protocol.h"

#include <string.h>

static bool is_decider(const struct weft_exit_protocol *protocol) {
    return protocol->decided && protocol->decider == protocol->rank;
}

static void tell(const struct weft_exit_protocol *protocol, int peer, enum weft_exit_step step) {
    protocol->send(peer, (struct weft_exit_message){step, protocol->status, protocol->origin});
}

static void tell_others(const struct weft_exit_protocol *protocol, enum weft_exit_step step) {
    for (int rank = 0; rank < protocol->size; rank++)
        if (rank != protocol->rank) tell(protocol, rank, step);
}

static void accept_decision(struct weft_exit_protocol *protocol, int decider, int status,
                            int origin) {
    if (protocol->decided) return;
    protocol->decided = true;
    protocol->decider = decider;
    protocol->status = status;
    protocol->origin = origin;
    if (is_decider(protocol)) tell_others(protocol, WEFT_EXIT_DECIDED);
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
        protocol->send(0, (struct weft_exit_message){WEFT_EXIT_ASK, status, protocol->rank});
    }
}

void weft_exit_decide(struct weft_exit_protocol *protocol, int status) {
    accept_decision(protocol, protocol->rank, status, protocol->rank);
}

void weft_exit_ready(struct weft_exit_protocol *protocol) {
    if (protocol->ready || !protocol->decided) return;
    protocol->ready = true;
    if (is_decider(protocol)) {
        note_ready(protocol, protocol->rank);
    } else {
        tell(protocol, protocol->decider, WEFT_EXIT_READY);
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
    if (message.origin < 0 || message.origin >= protocol->size) return false;
    switch (message.step) {
    case WEFT_EXIT_ASK:
        if (protocol->rank != 0) return false;
        accept_decision(protocol, protocol->rank, message.status, source);
        return true;
    case WEFT_EXIT_DECIDED:
        accept_decision(protocol, source, message.status, message.origin);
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
