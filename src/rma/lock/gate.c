#include "rma/lock/gate.h"

#include <assert.h>

static enum weft_gate_side other_side(const struct weft_gate *gate) {
    return gate->side == WEFT_GATE_EXCLUSIVE ? WEFT_GATE_LOCK_ALL : WEFT_GATE_EXCLUSIVE;
}

static void check_invariants(const struct weft_gate *gate) {
    (void)gate;
    /* Nobody waits for nothing, and a side is delayed only for the sake of the other. */
    assert(!weft_gate_has_waiters(gate) || (gate->holders > 0 && gate->mode != WEFT_GATE_OPEN));
    assert(!gate->waiting[gate->side] || gate->waiting[other_side(gate)]);
    /* No lock-all is admitted before every exclusive lock is known. */
    assert(gate->mode != WEFT_GATE_SWITCHING || gate->side == WEFT_GATE_EXCLUSIVE);
    assert(!weft_gate_has_waiters(gate) ||
           (gate->old_holders > 0 && gate->old_holders <= gate->holders));
}

static void tell(struct weft_gate *gate, uint32_t rank, unsigned news) {
    struct weft_gate_member *member = &gate->members[rank];
    if (!member->news) {
        member->next_with_news = gate->with_news[member->is_remote];
        gate->with_news[member->is_remote] = rank + 1;
    }
    member->news |= (uint8_t)news;
}

unsigned weft_gate_take_news(struct weft_gate *gate, bool is_remote, uint32_t *rank) {
    if (!gate->with_news[is_remote]) return 0;
    *rank = gate->with_news[is_remote] - 1;
    struct weft_gate_member *member = &gate->members[*rank];
    gate->with_news[is_remote] = member->next_with_news;
    unsigned news = member->news;
    member->news = 0;
    return news;
}

static void admit(struct weft_gate *gate, uint32_t rank, unsigned news) {
    struct weft_gate_member *member = &gate->members[rank];
    assert(member->place != WEFT_GATE_INSIDE && member->side == gate->side);
    member->place = WEFT_GATE_INSIDE;
    member->generation = gate->generation;
    gate->holders++;
    tell(gate, rank, news);
}

static void admit_waiters(struct weft_gate *gate) {
    for (uint32_t at = gate->waiting[gate->side]; at; at = gate->members[at - 1].next_waiting)
        admit(gate, at - 1, WEFT_GATE_ADMITTED);
    gate->waiting[gate->side] = 0;
}

static void note_progress(struct weft_gate *gate, uint64_t now) {
    gate->last_check = now;
    gate->checks = gate->idle_checks = 0;
}

/* From now on, the present holders are the old ones. */
static void begin_generation(struct weft_gate *gate, uint64_t patience, uint64_t now) {
    gate->generation++;
    gate->old_holders = gate->holders;
    gate->patience = patience;
    note_progress(gate, now);
}

bool weft_gate_admits(const struct weft_gate *gate, enum weft_gate_side side) {
    if (gate->mode != WEFT_GATE_IN_USE) return gate->mode == WEFT_GATE_OPEN;
    return gate->holders == 0 || (side == gate->side && !weft_gate_has_waiters(gate));
}

void weft_gate_watch(struct weft_gate *gate, uint32_t rank) {
    struct weft_gate_member *member = &gate->members[rank];
    if (member->place != WEFT_GATE_INSIDE || member->is_watching) return;
    if (gate->mode == WEFT_GATE_OPEN || weft_gate_has_waiters(gate)) {
        tell(gate, rank, gate->mode == WEFT_GATE_OPEN ? WEFT_GATE_OPENED : WEFT_GATE_WANTED);
        return;
    }
    member->is_watching = true;
    member->next_watching = gate->watching;
    gate->watching = rank + 1;
}

static void tell_watchers(struct weft_gate *gate) {
    for (uint32_t at = gate->watching; at; at = gate->members[at - 1].next_watching) {
        gate->members[at - 1].is_watching = false;
        if (gate->members[at - 1].place == WEFT_GATE_INSIDE) tell(gate, at - 1, WEFT_GATE_WANTED);
    }
    gate->watching = 0;
}

static void add_waiter(struct weft_gate *gate, uint32_t rank, uint64_t now) {
    struct weft_gate_member *member = &gate->members[rank];
    if (!weft_gate_has_waiters(gate)) begin_generation(gate, WEFT_GATE_FIRST_PATIENCE_NS, now);
    tell_watchers(gate);
    /* One time for all who are delayed. With a time of their own each, they would still come in as
     * a steady stream, only later. */
    if (member->side == gate->side && !gate->waiting[gate->side])
        gate->delayed_until = now + gate->patience;
    member->place = WEFT_GATE_WAITING;
    member->next_waiting = gate->waiting[member->side];
    gate->waiting[member->side] = rank + 1;
}

bool weft_gate_enter(struct weft_gate *gate, uint32_t rank, bool is_remote,
                     enum weft_gate_side side, uint64_t now) {
    struct weft_gate_member *member = &gate->members[rank];
    member->is_remote = is_remote;
    if (gate->mode == WEFT_GATE_OPEN) {
        tell(gate, rank, WEFT_GATE_OPENED);
        return false;
    }
    assert(member->place == WEFT_GATE_OUTSIDE);
    member->side = (uint8_t)side;
    bool is_first = gate->mode == WEFT_GATE_UNUSED;
    if (is_first) {
        assert(side == WEFT_GATE_LOCK_ALL);
        gate->mode = WEFT_GATE_SWITCHING;
        gate->holders = 1;
    }
    if (weft_gate_admits(gate, side)) {
        gate->side = side;
        admit(gate, rank, WEFT_GATE_ADMITTED);
    } else {
        add_waiter(gate, rank, now);
    }
    check_invariants(gate);
    return is_first;
}

void weft_gate_count_in(struct weft_gate *gate, uint32_t rank, bool is_remote) {
    struct weft_gate_member *member = &gate->members[rank];
    member->is_remote = is_remote;
    /* The switch does not wait for a rank that has unlocked since it sent this. */
    if (gate->mode != WEFT_GATE_SWITCHING) {
        tell(gate, rank, gate->mode == WEFT_GATE_OPEN ? WEFT_GATE_OPENED : WEFT_GATE_COUNTED);
        return;
    }
    member->side = WEFT_GATE_EXCLUSIVE;
    admit(gate, rank, WEFT_GATE_COUNTED);
    member->generation--; /* its locks are older than any waiter */
    gate->old_holders++;
    check_invariants(gate);
}

static void remove_holder(struct weft_gate *gate, bool is_old, uint64_t now) {
    assert(gate->holders > 0);
    gate->holders--;
    if (!weft_gate_has_waiters(gate)) return;
    if (gate->holders == 0) {
        gate->side = other_side(gate);
        admit_waiters(gate);
        begin_generation(gate, WEFT_GATE_FIRST_PATIENCE_NS, now);
    } else if (is_old && --gate->old_holders == 0) {
        begin_generation(gate, 2 * gate->patience, now);
    } else if (is_old) {
        note_progress(gate, now);
    }
    check_invariants(gate);
}

void weft_gate_end_switch(struct weft_gate *gate, uint64_t now) {
    if (gate->mode != WEFT_GATE_SWITCHING) return;
    gate->mode = WEFT_GATE_IN_USE;
    remove_holder(gate, true, now);
}

void weft_gate_note_idle(struct weft_gate *gate, uint32_t rank) {
    if (!gate->members[rank].is_probed) return;
    gate->members[rank].is_probed = false;
    assert(gate->unanswered > 0);
    gate->unanswered--;
}

void weft_gate_leave(struct weft_gate *gate, uint32_t rank, uint64_t now) {
    struct weft_gate_member *member = &gate->members[rank];
    if (gate->mode == WEFT_GATE_OPEN || member->place != WEFT_GATE_INSIDE) return;
    weft_gate_note_idle(gate, rank);
    member->place = WEFT_GATE_OUTSIDE;
    remove_holder(gate, member->generation != gate->generation, now);
}

void weft_gate_open(struct weft_gate *gate) {
    gate->mode = WEFT_GATE_OPEN;
    for (int side = 0; side < WEFT_GATE_SIDES; side++) {
        for (uint32_t at = gate->waiting[side]; at; at = gate->members[at - 1].next_waiting)
            tell(gate, at - 1, WEFT_GATE_OPENED);
        gate->waiting[side] = 0;
    }
}

static uint64_t next_check(const struct weft_gate *gate, uint64_t timeout) {
    if (timeout == 0 || !weft_gate_has_waiters(gate)) return UINT64_MAX;
    return gate->last_check + timeout / WEFT_GATE_CHECKS_PER_TIMEOUT;
}

uint64_t weft_gate_deadline(const struct weft_gate *gate, uint64_t timeout) {
    uint64_t check = next_check(gate, timeout);
    return gate->waiting[gate->side] && gate->delayed_until < check ? gate->delayed_until : check;
}

static void probe_holders(struct weft_gate *gate, uint32_t ranks) {
    gate->unanswered = gate->holders;
    for (uint32_t rank = 0; rank < ranks; rank++) {
        if (gate->members[rank].place != WEFT_GATE_INSIDE) continue;
        gate->members[rank].is_probed = true;
        tell(gate, rank, WEFT_GATE_PROBE);
    }
}

/* Counts checks and not time, so that a job which was suspended does not seem stalled. The first
 * check has no probe before it. */
static bool is_stalled(struct weft_gate *gate) {
    bool were_idle = gate->checks > 0 && gate->unanswered == 0;
    gate->idle_checks = were_idle ? gate->idle_checks + 1 : 0;
    gate->checks++;
    return gate->idle_checks == WEFT_GATE_CHECKS_PER_TIMEOUT - 1 ||
           gate->checks == WEFT_GATE_CHECKS_PER_TIMEOUT * WEFT_GATE_TIMEOUTS_WHILE_COMPUTING;
}

bool weft_gate_tick(struct weft_gate *gate, uint32_t ranks, uint64_t timeout, uint64_t now) {
    if (gate->waiting[gate->side] && now >= gate->delayed_until) admit_waiters(gate);
    check_invariants(gate);
    if (now < next_check(gate, timeout)) return false;
    gate->last_check = now;
    if (is_stalled(gate)) {
        weft_gate_open(gate);
        return true;
    }
    probe_holders(gate, ranks);
    return false;
}
