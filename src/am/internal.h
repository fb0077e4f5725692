/* What the sending and the receiving of active messages share. */
#ifndef WEFT_AM_INTERNAL_H
#define WEFT_AM_INTERNAL_H

#include "am/am.h"
#include "dispatch/dispatch.h"
#include "weft/active.h"

#include <setjmp.h>

/* Each kind is followed by its urgent form, for handlers that may run on a progress thread. */
enum {
    WEFT_KIND_REQUEST = WEFT_KINDS_AM,
    WEFT_KIND_URGENT_REQUEST,
    WEFT_KIND_REPLY,
    WEFT_KIND_URGENT_REPLY
};

/* The four above fill the layer's own range, so this takes the last of all. */
enum { WEFT_KIND_AM_THROTTLE = WEFT_KINDS - 1 };

/* Starts every record. The first of a message goes on with the origin, if it has one, and the
 * arguments; then comes payload. */
struct weft_am_header {
    uint64_t handler : 8;
    uint64_t argument_count : 5;
    uint64_t continues : 1;  /* this record is not the message's first */
    uint64_t has_origin : 1; /* without it, that is a request's source or a reply's target */
    uint64_t stage : 3;      /* see stage.c */
    uint64_t payload_size : 46;
};

#define WEFT_AM_LARGEST_PAYLOAD ((UINT64_C(1) << 46) - 1)

enum { WEFT_AM_STAGES = 8 };

/* The weft_am_send that a message stems from. Replies and forwarded requests inherit it. */
struct weft_am_root {
    int origin;
    unsigned stage;
};

struct weft_am_entry {
    weft_am_handler handler;
    void *context;
    bool any_thread;
};

/* See backlog.c. */
struct weft_am_backlog {
    size_t bytes;
    bool *is_throttled; /* by rank; null unless this rank throttles any */
    size_t throttlers;  /* ranks that throttle this one */
};

struct weft_am_state {
    bool has_handlers;
    struct weft_am_entry entries[WEFT_AM_HANDLERS];
    bool closed;
    struct weft_am_backlog backlog;

    /* See stage.c. */
    unsigned stage;
    uint64_t sent[WEFT_AM_STAGES];
    uint64_t run[WEFT_AM_STAGES];
    uint64_t run_in_job[2]; /* as the latest sum had it, for even and for odd calls */
    int blocked_source;
    unsigned blocked_handler;

    /* The message whose handler is running, or null. */
    const weft_am *running;
    struct weft_am_root running_root;
    bool running_is_answered;
    sigjmp_buf after_handler;
};

/* stage.c */

static inline bool weft_am_is_quiescing(const struct weft_am_state *am) { return am->stage % 2; }

/* Whether the message's origin had left the call that this rank is still in. */
static inline bool weft_am_is_early(const struct weft_am_state *am, unsigned stage) {
    return weft_am_is_quiescing(am) && (stage - am->stage - 1) % WEFT_AM_STAGES < 2;
}

/* For a message whose handler is not registered. */
void weft_am_note_blocked(struct weft_am_state *am, int source, struct weft_am_header header);

/* backlog.c */

void weft_am_backlog_start(struct weft_worker *worker);

/* Fails, in the name of `call`, unless a copy of this size for that target is within the limit. */
weft_status weft_am_backlog_check(const char *call, const struct weft_endpoint *target,
                                  size_t bytes);
void weft_am_backlog_add(struct weft_worker *worker, size_t bytes, int origin);
void weft_am_backlog_remove(struct weft_worker *worker, size_t bytes);

/* Waits until no rank throttles this one. */
weft_status weft_am_await_unthrottled(struct weft_worker *worker);

#endif
