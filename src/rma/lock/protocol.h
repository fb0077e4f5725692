/* The lock protocol between an origin and a target, as decisions without I/O. */
#ifndef WEFT_RMA_LOCK_PROTOCOL_H
#define WEFT_RMA_LOCK_PROTOCOL_H

#include "rma/access/wire.h"
#include "rma/lock/word.h"

/* The origin's side */

enum weft_lock_request_state {
    WEFT_LOCK_REQUEST_NONE,     /* no lock is needed from the target */
    WEFT_LOCK_REQUEST_UNASKED,  /* the next fragment will ask for it */
    WEFT_LOCK_REQUEST_ASKED,    /* that fragment has left, and the origin keeps a copy */
    WEFT_LOCK_REQUEST_QUEUED,   /* the target has the fragment */
    WEFT_LOCK_REQUEST_STRIPPED, /* the target has only the request */
    WEFT_LOCK_REQUEST_DROPPED,  /* the origin will ask again after a pause */
    WEFT_LOCK_REQUEST_HELD
};

struct weft_lock_request {
    enum weft_lock_request_state state;
    uint32_t marks; /* that ask for it */
    uint32_t turn;
    unsigned drops;
};

/* What to do with the copy of the fragment that asked. */
enum weft_lock_request_step {
    WEFT_STEP_INVALID, /* the answer does not fit the state */
    WEFT_STEP_KEEP,
    WEFT_STEP_RETIRE,
    WEFT_STEP_RESEND, /* first thing, and now */
    WEFT_STEP_RETRY /* first thing, after weft_lock_request_pause_ns and weft_lock_request_retry */
};

/* A lock-all that holds other locks cannot queue: behind a writer it could deadlock. It asks
 * again until the queue is empty, and passes the queue once its patience has run out. */
enum { WEFT_LOCK_ALL_PATIENCE_NS = 2000000 };

struct weft_lock_request weft_lock_request_begin(bool exclusive, bool may_queue);
enum weft_lock_request_step weft_lock_request_answered(struct weft_lock_request *request,
                                                       enum weft_answer answer, uint32_t turn);
uint64_t weft_lock_request_pause_ns(const struct weft_lock_request *request);
void weft_lock_request_retry(struct weft_lock_request *request);

static inline bool weft_lock_request_is_open(const struct weft_lock_request *request) {
    return request->state == WEFT_LOCK_REQUEST_NONE || request->state == WEFT_LOCK_REQUEST_HELD;
}

/* The target's side */

/* Dropped origins get numbered turns and are admitted in that order, ahead of newcomers. So none
 * starves, although the target remembers nothing about them. */
struct weft_admission {
    uint64_t entries;
    uint64_t bytes;
    uint64_t reserved_shares; /* of lock-alls that have passed the queue and will ask again */
    uint32_t turn;
    uint32_t next_turn;
};

struct weft_decision {
    enum weft_answer answer; /* DONE if the lock has been taken for the origin */
    uint32_t number;         /* the ticket if queued, the turn if dropped */
};

struct weft_decision weft_admit(struct weft_admission *admission, weft_lock_word *lock,
                                const struct weft_fragment_header *request, size_t bytes,
                                uint64_t most_entries, uint64_t most_bytes);

#endif
