/* How the files that work a window's gate call each other. gate.h says what it is for.
 *
 * The gate lies in the shared memory of the window's first rank, its home. The home's neighbours
 * work it themselves. Other ranks send their requests to the home, and hear only from the home. */
#ifndef WEFT_RMA_LOCK_GATE_IO_H
#define WEFT_RMA_LOCK_GATE_IO_H

#include "rma/lock/lock.h"

enum { WEFT_GATE_HOME = 0 };

struct weft_shared_gate {
    atomic_bool locked; /* a spin lock over the rest */
    bool home_is_told;  /* that there is news for remote ranks */
    alignas(8) unsigned char gate[];
};

/* To the gate. */
enum weft_gate_request {
    WEFT_GATE_ENTER_EXCLUSIVE,
    WEFT_GATE_ENTER_LOCK_ALL,
    WEFT_GATE_COUNT_IN,
    WEFT_GATE_LEAVE,
    WEFT_GATE_IDLE,
    WEFT_GATE_WATCH,
    WEFT_GATE_GIVE_UP,  /* the home has been silent for too long; open the gate */
    WEFT_GATE_PING,     /* any notice answers this */
    WEFT_GATE_DESCRIBE, /* for the report of a long wait */
    WEFT_GATE_FORWARD,  /* a neighbour has left news for remote ranks */
    /* These never travel. */
    WEFT_GATE_END_SWITCH,
    WEFT_GATE_TICK
};

/* To a rank: any of the gate's news, or one of these. */
enum { WEFT_GATE_SWITCH_NODE = 32, WEFT_GATE_SWITCH_RANK = 64, WEFT_GATE_SWITCHED = 128 };

/* Nobody waits for some of these records, so they can outlive their window, and arrive when its
 * number has gone to another. `home` and `serial` tell the two apart. */
struct weft_gate_record {
    uint64_t serial;
    uint32_t home;   /* its rank in its job, plus the low bits of that job's id */
    uint32_t window; /* the receiver's number for it */
    uint32_t sender; /* its rank in the window */
    uint32_t what;   /* a request or a notice */
};

/* gate_home.c: carrying requests to the gate, and its news to the ranks */

void weft_gate_request(weft_window *window, enum weft_gate_request request);
void weft_gate_notify(weft_window *window, int rank, unsigned notice);
enum weft_verdict weft_gate_request_received(struct weft_endpoint *source, const void *data,
                                             size_t size);
enum weft_verdict weft_gate_notice_received(struct weft_endpoint *source, const void *data,
                                            size_t size);

/* For a rank that maps the gate: says who is inside and who waits. */
void weft_gate_describe(const weft_window *window, char *text, size_t size);

/* gate_rank.c: a rank's way through the gate */

void weft_gate_follow_news(weft_window *window, unsigned news);

/* gate_threads.c: keeping a rank's threads from holding its turn for ever */

/* For each exclusive lock, if several threads may call. Returns whether this one must wait until
 * `releases` has grown. It is counted in `delayed` until then. */
bool weft_gate_delay_thread(weft_window *window, const struct weft_target *target);
void weft_gate_note_wanted(weft_window *window);
void weft_gate_end_threads_turn(weft_window *window);

/* gate_switch.c: bringing the gate into use */

/* Switches this node and those below it, and then tells `parent`, or the gate if that is -1. */
void weft_gate_switch_node(weft_window *window, int parent);
void weft_gate_note_switched(weft_window *window, int rank);

/* For a rank whose flag has been set, and that has or has not locks from before then. Only the
 * first call does anything. */
void weft_gate_switch_rank(weft_window *window, bool has_locks);

/* Tells the neighbour that set the flag that it need not wait for this rank, unless it knows. */
void weft_gate_confirm_switch(weft_window *window);

#endif
