/* Telling a slow peer from a loss, for operations that finish in order: frames, which finish when
 * they are acknowledged, and pieces of direct transfers. No I/O.
 *
 * A peer answers an ACK request only after all that was posted before it. So if answers keep coming
 * while the oldest operation stays unfinished, that operation is lost. Silence proves nothing. */
#ifndef WEFT_FABRIC_BACKLOG_H
#define WEFT_FABRIC_BACKLOG_H

#include "weft/common.h"

struct weft_backlog {
    uint32_t posted; /* these counts wrap around */
    uint32_t finished;
    uint32_t finished_at_tick;
    unsigned ticks;  /* that have found the same operation to be the oldest */
    unsigned misses; /* answers that should have come after that operation had finished */
    bool requested;  /* the latest ACK request was posted after it */
};

static inline uint32_t weft_backlog_size(const struct weft_backlog *backlog) {
    return backlog->posted - backlog->finished;
}

/* Ignores an acknowledgement that is out of date, or is for something never posted. */
static inline void weft_backlog_acknowledge(struct weft_backlog *backlog, uint16_t ack) {
    uint16_t newly = (uint16_t)(ack - (uint16_t)backlog->finished);
    if (newly <= weft_backlog_size(backlog)) backlog->finished += newly;
}

/* Returns for how many whole ticks the oldest operation has been waiting. */
unsigned weft_backlog_tick(struct weft_backlog *backlog);

/* An ACK request has been posted, and the answer to the latest one has come. */
void weft_backlog_note_request(struct weft_backlog *backlog);
void weft_backlog_note_answer(struct weft_backlog *backlog);

#endif
