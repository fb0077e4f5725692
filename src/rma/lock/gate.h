/* A window's gate, as decisions without I/O. tests/spin/gate.pml is a model.
 *
 * A lock-all takes each target's lock when it first touches that target, so in any order. That
 * could deadlock against a rank that nests exclusive locks. The gate prevents it by admitting one
 * side at a time: either lock-all epochs, or ranks that hold or want exclusive locks. Mutual
 * exclusion does not rest on the gate, only on the targets' locks, so it is always safe to open it.
 *
 * Fairness. While the other side waits, newcomers of the admitted side are delayed, so that the
 * holders run out. But the holders may be waiting for those very newcomers, in a barrier say, so a
 * delay ends after a time, the patience. It doubles whenever all holders have been replaced while
 * the other side still waits, and so in the end outlasts the holders' stay.
 *
 * Stalls. A holder may also be waiting for a rank of the other side, whose locks it would never
 * have touched. So when no holder leaves for long, the gate asks them what they do. If all are
 * blocked in a wait, it opens for good. Those that may be at work get ten times as long. */
#ifndef WEFT_RMA_LOCK_GATE_H
#define WEFT_RMA_LOCK_GATE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    WEFT_GATE_FIRST_PATIENCE_NS = 2000000,
    WEFT_GATE_CHECKS_PER_TIMEOUT = 4,
    WEFT_GATE_TIMEOUTS_WHILE_COMPUTING = 10
};

enum weft_gate_side { WEFT_GATE_EXCLUSIVE, WEFT_GATE_LOCK_ALL, WEFT_GATE_SIDES };

enum weft_gate_mode {
    WEFT_GATE_UNUSED,    /* no lock-all has come yet, and exclusive locks bypass the gate */
    WEFT_GATE_SWITCHING, /* those that bypassed it are being counted in */
    WEFT_GATE_IN_USE,
    WEFT_GATE_OPEN /* for good */
};

enum weft_gate_place { WEFT_GATE_OUTSIDE, WEFT_GATE_WAITING, WEFT_GATE_INSIDE };

/* What the gate has to tell a rank; one bit each. */
enum {
    WEFT_GATE_ADMITTED = 1,
    WEFT_GATE_COUNTED = 2, /* the answer to weft_gate_count_in */
    WEFT_GATE_OPENED = 4,  /* go on, and never ask again */
    WEFT_GATE_PROBE = 8,   /* answer with weft_gate_note_idle if you are blocked */
    WEFT_GATE_WANTED = 16  /* the answer to weft_gate_watch: the other side waits */
};

/* The gate lies in shared memory, so its lists are linked by 1 + a rank, and end with 0. */
struct weft_gate_member {
    uint32_t next_waiting;
    uint32_t next_with_news;
    uint32_t next_watching;
    uint32_t generation; /* in which it was admitted */
    uint8_t place;       /* a weft_gate_place */
    uint8_t side;        /* a weft_gate_side */
    uint8_t news;
    bool is_remote; /* it cannot map the gate, so its news goes through the home rank */
    bool is_probed; /* and has not answered */
    bool is_watching;
};

/* All zero is a new gate. Times are in nanoseconds, on the clock of the gate's node. */
struct weft_gate {
    enum weft_gate_mode mode;
    enum weft_gate_side side; /* the one that is admitted */
    uint32_t holders;         /* the switch counts as one, on the exclusive side */
    uint32_t waiting[WEFT_GATE_SIDES];
    uint32_t with_news[2]; /* by is_remote */
    uint32_t watching;     /* some of them may have left since */

    /* While the other side waits */
    uint32_t generation;
    uint32_t old_holders; /* admitted before this generation began */
    uint64_t patience;
    uint64_t delayed_until; /* when the admitted side's own waiters pass */
    uint64_t last_check;    /* for a stall, or the last progress */
    uint32_t checks;        /* since the last progress */
    uint32_t idle_checks;   /* in a row, at which all holders had answered */
    uint32_t unanswered;    /* holders, of the last probe */

    struct weft_gate_member members[]; /* by rank */
};

static inline size_t weft_gate_size(size_t ranks) {
    return offsetof(struct weft_gate, members) + ranks * sizeof(struct weft_gate_member);
}

/* Whether anybody waits. If not, weft_gate_leave ignores `now`. */
static inline bool weft_gate_has_waiters(const struct weft_gate *gate) {
    return gate->waiting[WEFT_GATE_EXCLUSIVE] || gate->waiting[WEFT_GATE_LOCK_ALL];
}

/* Whether this side would be admitted at once. If so, weft_gate_enter ignores `now`. */
bool weft_gate_admits(const struct weft_gate *gate, enum weft_gate_side side);

/* For a rank that is outside. Returns true for the first lock-all, whose caller must then have all
 * holders of exclusive locks counted in, and call weft_gate_end_switch. */
bool weft_gate_enter(struct weft_gate *gate, uint32_t rank, bool is_remote,
                     enum weft_gate_side side, uint64_t now);
void weft_gate_count_in(struct weft_gate *gate, uint32_t rank, bool is_remote);
void weft_gate_end_switch(struct weft_gate *gate, uint64_t now);

/* These two do nothing for a rank that is not inside. */
void weft_gate_leave(struct weft_gate *gate, uint32_t rank, uint64_t now);
void weft_gate_note_idle(struct weft_gate *gate, uint32_t rank);

/* Has a holder told, once, as soon as anybody waits, or at once if the gate is open. */
void weft_gate_watch(struct weft_gate *gate, uint32_t rank);

/* Members keep their places, so that the warning can name them. */
void weft_gate_open(struct weft_gate *gate);

/* When weft_gate_tick has something to do, or UINT64_MAX. A `timeout` of 0 never opens the gate. */
uint64_t weft_gate_deadline(const struct weft_gate *gate, uint64_t timeout);

/* Returns whether this has opened the gate. */
bool weft_gate_tick(struct weft_gate *gate, uint32_t ranks, uint64_t timeout, uint64_t now);

/* Takes the news of one member that is remote, or that is not. Returns 0 if none has any. */
unsigned weft_gate_take_news(struct weft_gate *gate, bool is_remote, uint32_t *rank);

#endif
