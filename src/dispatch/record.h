/* Records: what the layers above dispatch send to each other. With the worker's lock held. */
#ifndef WEFT_DISPATCH_RECORD_H
#define WEFT_DISPATCH_RECORD_H

#include "base/list.h"
#include "weft/common.h"

struct weft_endpoint;
struct weft_worker;

/* Records of one lane reach a peer in order. Each lane has its own credits, so that none can hold
 * up another. */
enum weft_lane {
    WEFT_LANE_REQUEST,      /* the program's active messages */
    WEFT_LANE_REPLY,        /* their replies */
    WEFT_LANE_MESSAGE,      /* tagged messages and collectives */
    WEFT_LANE_WINDOW,       /* fragments of one-sided operations */
    WEFT_LANE_WINDOW_REPLY, /* their answers */
    WEFT_LANE_CONTROL,      /* spends no credit */
    WEFT_LANES,
    WEFT_CREDITED_LANES = WEFT_LANE_CONTROL
};

/* Each layer numbers its own kinds of record from its first. */
enum {
    WEFT_KINDS_AM = 0,
    WEFT_KINDS_DISPATCH = 4,
    WEFT_KINDS_RMA = 8,
    WEFT_KINDS_MESSAGE = 14,
    WEFT_KINDS_LOCK = 24,
    WEFT_KINDS_DIRECTORY = 30,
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
    bool urgent; /* worth waking the progress thread of a target that computes */
    /* Runs on whichever thread polls, and never waits. `data` is aligned to 8 bytes, lasts until
     * the return, and is not to be trusted. */
    enum weft_verdict (*handle)(struct weft_endpoint *source, const void *data, size_t size);
};

void weft_record_register(struct weft_worker *worker, unsigned kind,
                          struct weft_record_kind description);

/* The largest record that the endpoint takes; a multiple of 8, and at least 8,000 bytes. */
size_t weft_record_limit(const struct weft_endpoint *endpoint);

/* Gives `size` bytes to fill and then commit, with no other record in between. Returns null if
 * there is no room now, if senders are queued in that lane, or if the peer is lost. A record that
 * closely follows another may be batched, and then leaves with the deferred tasks. */
void *weft_record_reserve(struct weft_endpoint *endpoint, unsigned kind, size_t size);
void weft_record_commit(struct weft_endpoint *endpoint);

/* The same, but not as urgent, whatever its kind. An urgent record must follow. */
void weft_record_commit_quietly(struct weft_endpoint *endpoint);

/* Sends a record that the caller has filled. If there is no room it keeps a copy, so it never
 * waits; the caller's protocol must bound how many there can be. */
void weft_record_send(struct weft_endpoint *endpoint, unsigned kind, const void *data, size_t size);

/* Something with records to send as room appears. */
struct weft_sender {
    struct weft_link link;
    /* Reserves and commits what it can. Returns true when it has finished, and is then not
     * touched again, so it may have freed itself. */
    bool (*resume)(struct weft_sender *sender);
    /* Called instead, once, if the peer is lost. It may free the sender too. */
    void (*fail)(struct weft_sender *sender);
};

/* Queues the sender behind the others in that lane, and resumes it at once if there are none. */
void weft_sender_start(struct weft_endpoint *endpoint, enum weft_lane lane,
                       struct weft_sender *sender);

/* Resumes the sender, once, when weft_endpoint_has_unsent no longer holds. It blocks no lane. */
void weft_sender_await_departure(struct weft_endpoint *endpoint, struct weft_sender *sender);

/* Has records that were put off with WEFT_NOT_NOW tried again. */
void weft_records_retry(struct weft_worker *worker);

/* Waits until every record sent so far, outside the control lane, has been handled by its peer. */
weft_status weft_records_drain(struct weft_worker *worker);

/* The same for a range of peers. */
weft_status weft_records_drain_to(struct weft_worker *worker, int first_peer, int count);

/* The same for one peer and one lane. */
weft_status weft_lane_drain(struct weft_worker *worker, int peer, enum weft_lane lane);

#endif
