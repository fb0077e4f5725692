/* The general path of an operation, and the calls that take shapes. */
#include "rma/access/operation.h"

#include "dispatch/dispatch.h"
#include "request/request.h"
#include "rma/access/access.h"
#include "rma/epoch/epoch.h"

static weft_status issue(const struct weft_method *method, const struct weft_operation *operation) {
    weft_status status = weft_epoch_touch(operation->window, operation->rank);
    if (status != WEFT_OK) return status;
    if (operation->code == WEFT_CODE_PUT) return method->put(operation);
    if (operation->code == WEFT_CODE_GET) return method->get(operation);
    return method->accumulate(operation);
}

weft_status weft_operate(struct weft_operation *operation, weft_request **request) {
    weft_window *window = operation->window;
    if (request) *request = NULL;
    weft_status status = weft_window_begin_on(operation->call, window, operation->rank);
    if (status != WEFT_OK) return status;
    status = weft_operation_check(operation);
    if (status == WEFT_OK && request)
        status = weft_request_new(window->worker, NULL, NULL, &operation->request);
    if (status != WEFT_OK) return weft_call_end(status);
    const struct weft_method *method = weft_method_of(&window->targets[operation->rank]);
    if (operation->bytes > 0) status = issue(method, operation);
    if (!request) return weft_call_end(status);
    if (operation->bytes == 0 || status != WEFT_OK)
        weft_finish_operation(operation->request, status);
    *request = operation->request;
    weft_worker_leave(window->worker);
    /* The wait for a finished request makes no progress, and a program may poll with these. */
    if (!method->packs_small_operations || operation->bytes == 0) weft_poll_now_and_then();
    return WEFT_OK;
}

weft_status weft_put_shaped(weft_window *window, int target, uint64_t displacement,
                            weft_shape target_shape, const void *source, weft_shape source_shape,
                            weft_request **request) {
    struct weft_operation put = {"weft_put_shaped",
                                 window,
                                 target,
                                 WEFT_CODE_PUT,
                                 .displacement = displacement,
                                 .source = source,
                                 .at_target.shape = target_shape,
                                 .at_source.shape = source_shape};
    return weft_operate(&put, request);
}

weft_status weft_get_shaped(weft_window *window, int target, uint64_t displacement,
                            weft_shape target_shape, void *result, weft_shape result_shape,
                            weft_request **request) {
    struct weft_operation get = {"weft_get_shaped",
                                 window,
                                 target,
                                 WEFT_CODE_GET,
                                 .displacement = displacement,
                                 .result = result,
                                 .at_target.shape = target_shape,
                                 .at_result.shape = result_shape};
    return weft_operate(&get, request);
}

weft_status weft_accumulate_shaped(weft_window *window, int target, uint64_t displacement,
                                   weft_shape target_shape, const void *source,
                                   weft_shape source_shape, weft_op op, weft_request **request) {
    struct weft_operation accumulate = {"weft_accumulate_shaped",
                                        window,
                                        target,
                                        WEFT_CODE_ACCUMULATE,
                                        op,
                                        .displacement = displacement,
                                        .source = source,
                                        .at_target.shape = target_shape,
                                        .at_source.shape = source_shape};
    return weft_operate(&accumulate, request);
}

weft_status weft_get_accumulate_shaped(weft_window *window, int target, uint64_t displacement,
                                       weft_shape target_shape, const void *source,
                                       weft_shape source_shape, void *result,
                                       weft_shape result_shape, weft_op op,
                                       weft_request **request) {
    struct weft_operation fetch = {"weft_get_accumulate_shaped",
                                   window,
                                   target,
                                   WEFT_CODE_FETCH,
                                   op,
                                   .displacement = displacement,
                                   .source = source,
                                   .result = result,
                                   .at_target.shape = target_shape,
                                   .at_source.shape = source_shape,
                                   .at_result.shape = result_shape};
    return weft_operate(&fetch, request);
}
