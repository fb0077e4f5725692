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

/* Starts every record. The first of a message goes on with the arguments; then comes payload. */
struct weft_am_header {
    uint64_t handler : 8;
    uint64_t argument_count : 5;
    uint64_t continues : 1; /* this record is not the message's first */
    uint64_t payload_size : 50;
};

#define WEFT_AM_LARGEST_PAYLOAD ((UINT64_C(1) << 50) - 1)

struct weft_am_entry {
    weft_am_handler handler;
    void *context;
    bool any_thread;
};

struct weft_am_state {
    struct weft_am_entry entries[WEFT_AM_HANDLERS];
    uint64_t sent;
    bool closed;

    /* The message whose handler is running, or null. */
    const weft_am *running;
    bool running_is_answered;
    sigjmp_buf after_handler;
};

#endif
