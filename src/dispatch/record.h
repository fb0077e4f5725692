/* Records: what the layers above dispatch send to each other. All with the engine held. */
#ifndef WEFT_DISPATCH_RECORD_H
#define WEFT_DISPATCH_RECORD_H

#include "base/list.h"
#include "weft/common.h"

/* Records of one lane reach a peer in order. Each lane has its own credits, so that none can hold
 * up another. */
enum weft_lane {
    WEFT_LANE_REQUEST,      /* the program's active messages */
    WEFT_LANE_REPLY,        /* their replies */
    WEFT_LANE_MESSAGE,      /* tagged messages and collectives */
    WEFT_LANE_WINDOW,       /* fragments of one-sided operations */
    WEFT_LANE_WINDOW_REPLY, /* their answers */
    WEFT_LANE_CONTROL,      /* needs no credit */
    WEFT_LANES
};

/* Each layer numbers its own kinds of record from its first. */
enum {
    WEFT_KINDS_DISPATCH = 0,
    WEFT_KINDS_RMA = 8,
    WEFT_KINDS_MESSAGE = 16,
    WEFT_KINDS_COLLECTIVE = 32,
    WEFT_KINDS_JOB = 40,
    WEFT_KINDS = 48
};

enum weft_verdict {
    WEFT_HANDLED,
    WEFT_MALFORMED, /* nothing was changed; the rest of the frame is dropped and counted */
    WEFT_NOT_NOW    /* keep it, its credit and the peer's later records of this lane, and retry */
};

struct weft_record_kind {
    enum weft_lane lane;
    bool urgent; /* worth waking the helper of a target that computes */
    /* Runs on whichever thread polls, and never blocks. `data` is aligned to 8 bytes, lasts until
     * the return, and is not to be trusted. */
    enum weft_verdict (*handle)(int source, const void *data, size_t size);
};

void weft_record_register(unsigned kind, const struct weft_record_kind *description);

/* The largest record that reaches a peer; a multiple of 8, and at least 8,000 bytes. */
size_t weft_record_limit(int peer);

/* Gives `size` bytes to fill and then commit, or null if there is no room now or senders are
 * queued in that lane. Between nodes, a record that closely follows another may wait for company
 * until the next progress call, or WEFT_HELPER_DELAY. */
void *weft_record_reserve(int peer, unsigned kind, size_t size);
void weft_record_commit(void);

/* Sends `head` and `body` as one record. If there is no room it keeps a copy, so it never waits;
 * the caller's protocol must bound how many there can be. */
void weft_record_send(int peer, unsigned kind, const void *head, size_t head_size, const void *body,
                      size_t body_size);

/* Something with records to send as room appears. */
struct weft_sender {
    struct weft_link link;
    /* Reserves and commits what it can. Returns true when it has finished, and is then not
     * touched again, so it may have freed itself. */
    bool (*resume)(struct weft_sender *sender);
};

/* Queues the sender behind the others in that lane, and resumes it at once if there are none. */
void weft_sender_start(int rank, enum weft_lane lane, struct weft_sender *sender);

/* Has records that were put off with WEFT_NOT_NOW tried again. */
void weft_records_retry(void);

#endif
