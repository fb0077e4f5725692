/* Requests: handles on operations that finish later. */
#ifndef WEFT_REQUEST_H
#define WEFT_REQUEST_H

#include "common.h"

#ifdef __cplusplus
extern "C" {
#endif

/* What a finished request reports. */
typedef struct weft_request_info {
    int source;
    int tag;
    size_t bytes;
    bool cancelled;
    weft_status status;
    int callback_error; /* with WEFT_ERR_CALLBACK, what the callback returned */
    uint32_t reserved[3];
} weft_request_info;

/* The index reported when no request was ready, or all were null. */
#define WEFT_NO_INDEX SIZE_MAX

/* A request that is reported finished is freed and its handle set to null. Null requests count
 * as finished and are skipped by the any and some forms. Every `info` may be null. A call on
 * several requests returns the first failure among them. */
WEFT_API weft_status weft_wait(weft_request **request, weft_request_info *info);
WEFT_API weft_status weft_test(weft_request **request, bool *done, weft_request_info *info);
WEFT_API weft_status weft_wait_all(size_t count, weft_request **requests, weft_request_info *infos);
WEFT_API weft_status weft_test_all(size_t count, weft_request **requests, bool *done,
                                   weft_request_info *infos);
WEFT_API weft_status weft_wait_any(size_t count, weft_request **requests, size_t *index,
                                   weft_request_info *info);
WEFT_API weft_status weft_test_any(size_t count, weft_request **requests, size_t *index,
                                   weft_request_info *info);
WEFT_API weft_status weft_wait_some(size_t count, weft_request **requests, size_t *done_count,
                                    size_t *indices, weft_request_info *infos);
WEFT_API weft_status weft_test_some(size_t count, weft_request **requests, size_t *done_count,
                                    size_t *indices, weft_request_info *infos);

/* Like weft_test, but keeps the request. */
WEFT_API weft_status weft_request_peek(weft_request *request, bool *done, weft_request_info *info);

/* Gives up the handle. The operation still finishes. If it is one that a dynamic window has already
 * refused, and nothing has reported that, this returns the error; the handle is given up anyway. */
WEFT_API weft_status weft_request_free(weft_request **request);

/* Asks for cancellation. The request must still be waited for or freed. */
WEFT_API weft_status weft_request_cancel(weft_request *request);

/* The callback runs once after the request finishes, inside a Weft call of the program, and before
 * a wait or test reports the request. Like those below, it may call Weft. */
WEFT_API weft_status weft_request_on_completion(weft_request *request,
                                                void (*callback)(const weft_request_info *info,
                                                                 void *context),
                                                void *context);

/* A generalized request is an operation of the program's own. Each callback is optional and
 * returns 0, or an error that comes back as WEFT_ERR_CALLBACK. A poll that fails completes the
 * request. */
typedef struct weft_request_callbacks {
    size_t struct_size;
    int (*query)(void *context, weft_request_info *info);
    int (*free)(void *context);
    int (*cancel)(void *context, bool completed);
    int (*poll)(void *context, weft_request *request); /* called from progress until complete */
} weft_request_callbacks;

WEFT_API weft_status weft_request_start(const weft_request_callbacks *callbacks, void *context,
                                        weft_request **request);

/* Completes a generalized request. Any thread may call it, at every thread level. */
WEFT_API weft_status weft_request_complete(weft_request *request);

#ifdef __cplusplus
}
#endif

#endif
