/* How the ranks agree on a job's status and on when to leave.
 *
 * A rank that wants to end the job asks rank 0, which decides for the first status that it hears;
 * if rank 0 stays silent the asker decides. The decider tells all ranks, each reports when it has
 * run its callback and flushed, and the decider then releases them. So nobody vanishes while
 * another still works, and no launcher kills a rank early because another has left.
 *
 * A state machine with no I/O and no clock, called with the worker's lock held. */
#ifndef WEFT_SPMD_EXIT_PROTOCOL_H
#define WEFT_SPMD_EXIT_PROTOCOL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum weft_exit_step { WEFT_EXIT_ASK, WEFT_EXIT_DECIDED, WEFT_EXIT_READY, WEFT_EXIT_RELEASE };

struct weft_exit_message {
    uint32_t step;
    int32_t status;
    int32_t origin; /* the rank that asked for that status */
};

/* All zero but for the first four fields at the start. */
struct weft_exit_protocol {
    int rank;
    int size;
    void (*send)(int peer, struct weft_exit_message message);
    bool *is_ready; /* one for each rank; used by a decider */

    bool asked;
    bool decided;
    bool ready;
    bool released;
    int status;
    int origin;
    int decider;
    int ready_count;
};

/* Each does nothing if it has been done already, or is not yet due. */
void weft_exit_ask(struct weft_exit_protocol *protocol, int status);
void weft_exit_decide(struct weft_exit_protocol *protocol, int status);
void weft_exit_ready(struct weft_exit_protocol *protocol);
void weft_exit_release(struct weft_exit_protocol *protocol);

/* False, with nothing changed, for a message that makes no sense. */
bool weft_exit_receive(struct weft_exit_protocol *protocol, int source, const void *data,
                       size_t size);

/* The lowest rank that this decider still waits for, or -1. */
int weft_exit_straggler(const struct weft_exit_protocol *protocol);

#endif
