/* Bringing a window's gate into use, once, at its first lock-all. Until then exclusive locks bypass
 * the gate, and a rank only counts its own in shared memory. tests/spin/gate_switch.pml is a model.
 *
 * The news goes down a tree of the nodes' first ranks. Each sets its neighbours' flags, and then
 * reads their counts. A locker changes its count, and then reads its flag. With a fence between the
 * two steps on both sides, either the locker sees the flag and goes to the gate, or its lock is
 * seen. In that case the switch waits until the locker has been counted in at the gate, or has
 * unlocked. Neighbours without locks need not act at all. */
#include "base/allocate.h"
#include "base/settings.h"
#include "rma/lock/gate_io.h"

#include <stdlib.h>

enum { FAN_OUT = 4 };

static void finish_one(weft_window *window) {
    struct weft_window_gate *state = &window->locks.gate;
    assert(state->unswitched > 0);
    if (--state->unswitched > 0) return;
    if (state->parent < 0) {
        weft_gate_request(window, WEFT_GATE_END_SWITCH);
    } else {
        weft_gate_notify(window, state->parent, WEFT_GATE_SWITCHED);
    }
}

void weft_gate_note_switched(weft_window *window, int rank) {
    if (window->locks.gate.unswitched == 0) return;
    struct weft_guard *guard = window->targets[rank].guard;
    /* A neighbour cannot know whether its lock was seen, so it may confirm without need. */
    if (guard && !guard->gate_flags.is_awaited) return;
    if (guard) guard->gate_flags.is_awaited = false;
    finish_one(window);
}

/* Nodes are numbered in the order of their first ranks, and node n is above the FAN_OUT nodes from
 * n * FAN_OUT + 1. If ranks share no memory, each counts as a node. */
static void switch_nodes_below(weft_window *window) {
    const struct weft_job *job = &window->worker->job;
    bool *is_seen = weft_allocate_or_die((size_t)window->worker->peer_count, "a lock-all");
    int64_t number = 0, own_number = -1;
    for (int rank = 0; rank < window->size; rank++) {
        int peer = weft_window_peer(window, rank);
        int node = weft_settings.shm_direct ? weft_node_number(job, peer) : peer;
        if (is_seen[node]) continue;
        is_seen[node] = true;
        if (rank == window->neighbours[0]) {
            own_number = number;
        } else if (own_number >= 0 && (number - 1) / FAN_OUT == own_number) {
            window->locks.gate.unswitched++;
            weft_gate_notify(window, rank, WEFT_GATE_SWITCH_NODE);
        }
        number++;
    }
    free(is_seen);
}

static void switch_neighbour(weft_window *window, int rank) {
    struct weft_gate_flags *flags = &window->targets[rank].guard->gate_flags;
    /* Both sequentially consistent, against weft_count_exclusive_locks and weft_is_gated. */
    atomic_store(&flags->switched_by, (uint32_t)window->rank + 1);
    if (atomic_load(&flags->exclusive_locks) == 0) return;
    flags->is_awaited = true;
    window->locks.gate.unswitched++;
    weft_gate_notify(window, rank, WEFT_GATE_SWITCH_RANK);
}

void weft_gate_switch_node(weft_window *window, int parent) {
    window->locks.gate.parent = parent;
    window->locks.gate.unswitched = 1; /* keeps an early confirmation from ending the switch */
    if (window->neighbour_count < window->size) switch_nodes_below(window);
    for (int slot = 0; slot < window->neighbour_count; slot++)
        switch_neighbour(window, window->neighbours[slot]);
    finish_one(window);
}

void weft_gate_confirm_switch(weft_window *window) {
    if (!window->locks.gate.owes_confirmation) return;
    window->locks.gate.owes_confirmation = false;
    /* Relaxed: this rank has read the same value before. */
    uint32_t by = atomic_load_explicit(&window->locks.flags->switched_by, memory_order_relaxed);
    weft_gate_notify(window, (int)by - 1, WEFT_GATE_SWITCHED);
}

void weft_gate_switch_rank(weft_window *window, bool has_locks) {
    struct weft_window_gate *state = &window->locks.gate;
    if (state->is_switched) return;
    state->is_switched = state->owes_confirmation = true;
    if (!has_locks || state->is_open) {
        weft_gate_confirm_switch(window);
        return;
    }
    /* No lock-all gets in before this rank confirms, so it need not wait for the answer. */
    state->place = WEFT_GATE_INSIDE;
    weft_gate_request(window, WEFT_GATE_COUNT_IN);
}
