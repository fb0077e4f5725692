/* The lock protocol between an origin and a target, as decisions without I/O.
 *
 * The request rides on the epoch's first fragment, of which the origin keeps a copy. The target
 * grants it, or queues it with or without the fragment's data, or drops it if the queue is full. */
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
    WEFT_LOCK_REQUEST_DROPPED,  /* the origin will ask again */
    WEFT_LOCK_REQUEST_HELD
};

struct weft_lock_request {
    enum weft_lock_request_state state;
    uint32_t flags; /* that ask for it */
    uint32_t turn;  /* what the last drop said, to be repeated in the next request */
    unsigned drops;
};

/* What to do with the copy of the fragment that asked. */
enum weft_lock_request_step {
    WEFT_LOCK_STEP_INVALID, /* the answer does not fit the state */
    WEFT_LOCK_STEP_KEEP,
    WEFT_LOCK_STEP_RETIRE,
    WEFT_LOCK_STEP_RESEND, /* first thing, and now */
    WEFT_LOCK_STEP_RETRY   /* first thing, after weft_lock_request_retry */
};

/* A lock-all's first touch waits long for a writer only where the gate is open or off. It cannot
 * queue, since two lock-alls behind two writers could deadlock. So it tries again after growing
 * pauses, which lets a queued writer in, and after this many, about 2 ms in all, it passes the
 * queue. */
enum { WEFT_FIRST_TOUCH_PAUSES = 7 };

static inline uint64_t weft_first_touch_pause_ns(unsigned earlier_pauses) {
    return UINT64_C(16000) << earlier_pauses;
}

/* The turn of a dropped first touch that has passed the queue, and waits for the writer. */
enum { WEFT_SHARE_RESERVED = 1 };

static inline struct weft_lock_request weft_lock_request_begin(bool exclusive, bool may_queue) {
    uint32_t flags = WEFT_FLAG_LOCK;
    if (exclusive) flags |= WEFT_FLAG_EXCLUSIVE;
    if (!may_queue) flags |= WEFT_FLAG_NO_QUEUE;
    return (struct weft_lock_request){.state = WEFT_LOCK_REQUEST_UNASKED, .flags = flags};
}

enum weft_lock_request_step weft_lock_request_answered(struct weft_lock_request *request,
                                                       enum weft_answer answer, uint32_t turn);

/* How long a dropped request waits before it is sent again; 0 if until the target calls back. */
uint64_t weft_lock_request_pause_ns(const struct weft_lock_request *request);
void weft_lock_request_retry(struct weft_lock_request *request);

static inline bool weft_lock_request_is_open(const struct weft_lock_request *request) {
    return request->state == WEFT_LOCK_REQUEST_NONE || request->state == WEFT_LOCK_REQUEST_HELD;
}

/* The target's side */

/* Who gets into the lock's queue. Every request gets a number, its turn, and requests are let in
 * in that order. So an origin that was dropped comes ahead of newcomers, and does not starve. */
struct weft_admission {
    uint64_t entries;         /* requests in the queue */
    uint64_t bytes;           /* of their data */
    uint64_t reserved_shares; /* of lock-alls that have passed the queue and will ask again */
    uint32_t turn;            /* the next to be let in */
    uint32_t next_turn;       /* the next to be given out */
};

struct weft_decision {
    enum weft_answer answer; /* DONE if the lock has been taken for the origin */
    uint32_t number;         /* the ticket if queued, the turn if dropped */
};

struct weft_decision weft_admit(struct weft_admission *admission, weft_lock_word *lock,
                                const struct weft_fragment_header *request, size_t bytes,
                                uint64_t most_entries, uint64_t most_bytes);

#endif
