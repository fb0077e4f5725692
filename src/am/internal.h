/* What the sending and the receiving of active messages share. */
#ifndef WEFT_AM_INTERNAL_H
#define WEFT_AM_INTERNAL_H

#include "dispatch/frame.h"
#include "weft/active.h"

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

extern struct weft_am_entry weft_am_entries[WEFT_AM_HANDLERS] __attribute__((visibility("hidden")));

/* Fails unless `request` is what the running handler was given, and is still unanswered. */
weft_status weft_am_check_unanswered(const weft_am *request);
void weft_am_mark_answered(void);

#endif
