/* Tells a language binding when a request starts, completes and is done with, whichever language
 * waits for it. A generalized request of Weft stands in front of the operation's own, whose one
 * completion callback may be taken. So no other request pays for this. */
#include <stdlib.h>

#include "request/request.h"

struct watch {
    MPII_Request_hook *on_start;
    MPII_Request_hook *on_completion;
    MPII_Request_hook *on_free;
    void *state;
    struct weft_mpi_operation operation; /* of a persistent request */
    atomic_int references;               /* that request's, and one for each run */
};

/* From a start to its completion. */
struct run {
    struct watch *watch;
    weft_request *inner;
    weft_request_info info;
    int code;
};

static void release(struct watch *watch) {
    if (--watch->references > 0) return;
    watch->on_free(watch->state);
    free(watch);
}

static int poll_run(void *context, weft_request *outer) {
    struct run *run = context;
    bool done = false;
    weft_status status = weft_request_peek(run->inner, &done, &run->info);
    if (!done) return weft_mpi_code(status);
    run->code = weft_mpi_outcome(&run->info);
    run->watch->on_completion(run->watch->state);
    return weft_mpi_code(weft_request_complete(outer));
}

static int query_run(void *context, weft_request_info *info) {
    const struct run *run = context;
    *info = run->info;
    return run->code;
}

static int cancel_run(void *context, bool completed) {
    const struct run *run = context;
    return completed ? MPI_SUCCESS : weft_mpi_callback_code(weft_request_cancel(run->inner));
}

static int free_run(void *context) {
    struct run *run = context;
    weft_request_free(&run->inner);
    release(run->watch);
    free(run);
    return MPI_SUCCESS;
}

/* If this fails, the operation goes on unwatched, and keeps its reference for ever. */
static int follow(struct watch *watch, struct weft_mpi_request *request) {
    static const weft_request_callbacks callbacks = {sizeof callbacks, query_run, free_run,
                                                     cancel_run, poll_run};
    if (!request->inner) {
        watch->on_completion(watch->state);
        return MPI_SUCCESS;
    }
    watch->references++;
    struct run *run = malloc(sizeof *run);
    if (!run) return weft_mpi_no_memory();
    *run = (struct run){.watch = watch, .inner = request->inner};
    weft_request *outer;
    int code = weft_mpi_code(weft_request_start(&callbacks, run, &outer));
    if (code)
        free(run);
    else
        request->inner = outer;
    return code;
}

static int start_watched(struct weft_mpi_request *request) {
    struct weft_mpi_operation own = request->operation;
    struct watch *watch = own.state;
    watch->on_start(watch->state);
    request->operation = watch->operation;
    int code = request->operation.start(request);
    request->operation = own;
    return code ? code : follow(watch, request);
}

static void free_watched(struct weft_mpi_request *request) {
    struct watch *watch = request->operation.state;
    request->operation = watch->operation;
    request->operation.free(request);
    release(watch);
}

int weft_mpi_request_watch(struct weft_mpi_request *request, MPII_Request_hook *on_start,
                           MPII_Request_hook *on_completion, MPII_Request_hook *on_free,
                           void *state) {
    if (!on_start || !on_completion || !on_free) return weft_mpi_null_argument("a hook");
    if (request->is_persistent &&
        (request->is_active || request->kind != WEFT_MPI_COLLECTIVE_REQUEST))
        return weft_mpi_error(MPI_ERR_REQUEST,
                              "a persistent request must be an inactive collective");
    struct watch *watch = malloc(sizeof *watch);
    if (!watch) return weft_mpi_no_memory();
    *watch = (struct watch){on_start, on_completion, on_free, state, .references = 1};
    if (request->is_persistent) {
        watch->operation = request->operation;
        request->operation = (struct weft_mpi_operation){start_watched, free_watched, watch, NULL};
        return MPI_SUCCESS;
    }
    int code = follow(watch, request);
    release(watch);
    return code;
}
