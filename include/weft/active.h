/* Active messages: a request runs a handler on its target, which may send one reply and
 * forward further requests. */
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
 * may make only weft_am_reply, weft_am_forward and weft_request_complete. */
typedef void (*weft_am_handler)(const weft_am *message, void *context);

/* Also run the handler on the library's progress thread, while the program computes. */
enum { WEFT_AM_ANY_THREAD = 1 };

/* Gives a handler its number, below WEFT_AM_HANDLERS. A sender must have registered the number
 * too; messages that reach a rank before it has done so wait for it. */
WEFT_API weft_status weft_am_register(unsigned id, weft_am_handler handler, void *context,
                                      unsigned flags);

/* Returns once the arguments and payload may be reused; waits while the target has no credit to
 * give, and with WEFT_HELPER=no until the network has taken the request. Requests to one target run
 * in the order sent, and so do replies. It also waits while a rank has a backlog of forwarded
 * requests that this rank's earlier ones have caused. */
WEFT_API weft_status weft_am_send(int target, unsigned id, const uint64_t *arguments,
                                  size_t argument_count, const void *payload, size_t payload_size);

/* Answers the request that the calling handler was given, at most once. Never waits. */
WEFT_API weft_status weft_am_reply(const weft_am *request, unsigned id, const uint64_t *arguments,
                                   size_t argument_count, const void *payload, size_t payload_size);

/* Sends a request to any rank from the handler that was given `cause`, a request or a reply, as
 * often as that handler likes. The request takes its place in the order of this rank's other
 * requests to `target`, names this rank as its source, and may be answered and forwarded in turn.
 *
 * Never waits: what finds no room is copied, and leaves later. While such copies take over 8 MiB,
 * the ranks that started their chains of messages wait in weft_am_send. If handlers still take the
 * copies past 256 MiB, the call sends nothing and fails with WEFT_ERR_LIMIT. A single request may
 * be larger. */
WEFT_API weft_status weft_am_forward(const weft_am *cause, int target, unsigned id,
                                     const uint64_t *arguments, size_t argument_count,
                                     const void *payload, size_t payload_size);

/* A collective call on weft_world(). Returns once every request that any rank sent before its own
 * call has run, with all replies and forwarded requests that those caused, to any depth. A barrier
 * does not wait for any of them.
 *
 * What a rank sends after its return runs nowhere before the target's own call is over, so a
 * program can work in phases. What other threads and request callbacks send during the call is
 * left to the next call.
 *
 * If a message waits for a handler that its target has not registered, all ranks fail with
 * WEFT_ERR_HANDLER, and may call again once it has. At WEFT_THREAD_MULTIPLE they wait instead for
 * another thread to register it. */
WEFT_API weft_status weft_am_quiesce(void);

#ifdef __cplusplus
}
#endif

#endif
