/* Active messages: a request runs a handler on its target, which may send one reply. */
#ifndef WEFT_ACTIVE_H
#define WEFT_ACTIVE_H

#include "common.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { WEFT_AM_HANDLERS = 256, WEFT_AM_MAX_ARGUMENTS = 16 };

/* What a handler is given. It and all that it points to last until the handler returns. */
typedef struct weft_am {
    int source; /* rank in the job */
    bool is_reply;
    size_t argument_count;
    const uint64_t *arguments;
    size_t payload_size;
    const void *payload; /* aligned to 8 bytes */
} weft_am;

/* A rank's handlers run one at a time. They must not block: of Weft's communication calls they
 * may make only weft_am_reply and weft_request_complete. */
typedef void (*weft_am_handler)(const weft_am *message, void *context);

/* Also run the handler on the library's progress thread, while the program computes. */
enum { WEFT_AM_ANY_THREAD = 1 };

/* Gives a handler its number, below WEFT_AM_HANDLERS. A sender must have registered the number
 * too; messages that reach a rank before it has done so wait for it. */
WEFT_API weft_status weft_am_register(unsigned id, weft_am_handler handler, void *context,
                                      unsigned flags);

/* Returns once the arguments and payload may be reused; waits while the target has no credit to
 * give, and with WEFT_HELPER=no until the network has taken the request. Requests to one target run
 * in the order sent, and so do replies. */
WEFT_API weft_status weft_am_send(int target, unsigned id, const uint64_t *arguments,
                                  size_t argument_count, const void *payload, size_t payload_size);

/* Answers the request that the calling handler was given, at most once. Never waits. */
WEFT_API weft_status weft_am_reply(const weft_am *request, unsigned id, const uint64_t *arguments,
                                   size_t argument_count, const void *payload, size_t payload_size);

#ifdef __cplusplus
}
#endif

#endif
