/* Tagged messages. Between two ranks of a team they match receives in the order sent. */
#ifndef WEFT_MESSAGE_H
#define WEFT_MESSAGE_H

#include "common.h"
#include "request.h"

#ifdef __cplusplus
extern "C" {
#endif

/* WEFT_ANY_TAG matches tags from 0 up. Tags below it match only by name, for libraries. */
enum { WEFT_ANY_SOURCE = -1, WEFT_ANY_TAG = -1 };

/* The send completes only once a receive has matched it. */
enum { WEFT_SEND_SYNCHRONOUS = 1 };

/* A message that a probe has taken out of matching. */
typedef struct weft_message weft_message;

/* A send may wait for its receive: always past WEFT_EAGER_THRESHOLD, and at any size once the
 * target holds WEFT_UNMATCHED_MEMORY of messages. Only such a send, or a synchronous one, can be
 * cancelled. A message longer than its buffer fills it, and the receive fails with
 * WEFT_ERR_TRUNCATED. Every `info` may be null. */
WEFT_API weft_status weft_send(weft_team *team, int target, int tag, const void *data,
                               size_t bytes);
WEFT_API weft_status weft_receive(weft_team *team, int source, int tag, void *data, size_t bytes,
                                  weft_request_info *info);

/* `count` items of `layout`, or bytes if that is null. */
WEFT_API weft_status weft_send_start(weft_team *team, int target, int tag, const void *data,
                                     size_t count, const weft_layout *layout, unsigned flags,
                                     weft_request **request);
WEFT_API weft_status weft_receive_start(weft_team *team, int source, int tag, void *data,
                                        size_t count, const weft_layout *layout,
                                        weft_request **request);

/* Looks for a message, and waits for one if `found` is null. If `message` is not null, the
 * message is taken and must be passed to weft_message_receive_start. */
WEFT_API weft_status weft_probe(weft_team *team, int source, int tag, bool *found,
                                weft_message **message, weft_request_info *info);
WEFT_API weft_status weft_message_receive_start(weft_message **message, void *data, size_t count,
                                                const weft_layout *layout, weft_request **request);

#ifdef __cplusplus
}
#endif

#endif
