/* What a window keeps for locks, in the rank's private memory. */
#ifndef WEFT_RMA_LOCK_STATE_H
#define WEFT_RMA_LOCK_STATE_H

#include "base/list.h"
#include "dispatch/task.h"
#include "rma/lock/gate.h"
#include "rma/lock/protocol.h"

/* Who asked for the exclusive lock on a target, and when. Zero for one from before the switch. */
struct weft_lock_origin {
    const void *thread;
    uint32_t generation;
};

/* See gate_threads.c. */
struct weft_gate_threads {
    struct weft_lock_origin *origins; /* by target; made on first use */
    const void *last;                 /* the thread that last asked for an exclusive lock */
    bool is_watching;                 /* it has sent WEFT_GATE_WATCH during this turn */
    bool is_wanted;                   /* and the latest has been answered */
    uint32_t generation;
    uint32_t delayed;  /* exclusive locks that are counted, but do not keep the rank inside */
    uint64_t releases; /* how often those have been let go */
    uint64_t patience; /* 0 until the turn is wanted */
    struct weft_timer delay;
};

struct weft_window_gate {
    struct weft_shared_gate *shared; /* null unless this rank maps the gate */
    uint64_t serial;                 /* no other window of the same home has had this one */
    struct weft_timer tick;          /* see gate_home.c */

    /* This rank's way through it; see gate_rank.c */
    enum weft_gate_place place;
    bool locks_all;
    bool is_open;
    bool home_has_answered; /* since the last ping */
    struct weft_timer ping;
    struct weft_gate_threads threads;

    /* See gate_switch.c */
    bool is_switched;
    bool owes_confirmation;
    int parent;
    unsigned unswitched; /* neighbours and nodes that this rank waits to hear from */
};

struct weft_window_locks {
    struct weft_locker *locker;    /* the worker's */
    struct weft_gate_flags *flags; /* in this rank's own guard */
    int own_peer;                  /* this rank's number in the job */

    /* This rank's own lock, as it takes it for remote origins; see queue.c */
    struct weft_admission admission;
    struct weft_list queue;
    struct weft_list dropped;  /* origins that wait for room in the queue, by turn */
    struct weft_list reserved; /* origins that wait for the writer to leave */
    uint32_t callbacks;        /* in those two lists */
    bool has_called_back;      /* the dropped origin whose turn it is */
    uint64_t remote_readers;
    bool has_remote_writer;

    struct weft_window_gate gate;
};

#endif
