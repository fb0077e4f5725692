#include "request/composite.h"

#include <stdlib.h>

static int on_query(void *context, weft_request_info *info) {
    const struct weft_mpi_composite *composite = context;
    info->source = composite->source;
    info->tag = composite->tag;
    info->bytes = composite->bytes;
    return composite->code;
}

static int on_free(void *context) {
    free(context);
    return MPI_SUCCESS;
}

/* MPI allows a cancellation to fail, and the operation then completes. */
static int on_cancel(void *context, bool completed) {
    (void)context, (void)completed;
    return MPI_SUCCESS;
}

int weft_mpi_composite_open(struct weft_mpi_request *request,
                            struct weft_mpi_composite **composite) {
    static const weft_request_callbacks callbacks = {sizeof callbacks, on_query, on_free, on_cancel,
                                                     NULL};
    struct weft_mpi_composite *made = malloc(sizeof *made);
    if (!made) return weft_mpi_no_memory();
    *made = (struct weft_mpi_composite){.pending = 1, .source = MPI_ANY_SOURCE, .tag = MPI_ANY_TAG};
    int code = weft_mpi_code(weft_request_start(&callbacks, made, &made->completion));
    if (code) {
        free(made);
        return code;
    }
    request->inner = made->completion;
    *composite = made;
    return MPI_SUCCESS;
}

int weft_mpi_composite_new(enum weft_mpi_request_kind kind, const void *owner,
                           struct weft_mpi_request **request,
                           struct weft_mpi_composite **composite) {
    int code = weft_mpi_request_new(kind, owner, request);
    if (code) return code;
    return weft_mpi_request_keep_if(weft_mpi_composite_open(*request, composite), request);
}

void weft_mpi_composite_done(struct weft_mpi_composite *composite, int code) {
    if (code) atomic_compare_exchange_strong(&composite->code, &(int){MPI_SUCCESS}, code);
    if (--composite->pending > 0) return;
    if (composite->finish) composite->finish(composite);
    weft_request_complete(composite->completion);
}

/* Neither call can fail for a request that nobody else has. */
void weft_mpi_when_done(weft_request *request,
                        void (*callback)(const weft_request_info *info, void *context),
                        void *context) {
    weft_request_on_completion(request, callback, context);
    weft_request_free(&request);
}

static void on_part(const weft_request_info *info, void *context) {
    weft_mpi_composite_done(context, weft_mpi_outcome(info));
}

void weft_mpi_composite_add(struct weft_mpi_composite *composite, weft_request *part) {
    if (!part) return;
    composite->pending++;
    weft_mpi_when_done(part, on_part, composite);
}

static void on_receive(const weft_request_info *info, void *context) {
    struct weft_mpi_composite *composite = context;
    composite->source = info->source - composite->peer_offset;
    composite->tag = info->tag;
    composite->bytes = info->bytes;
    on_part(info, composite);
}

void weft_mpi_composite_add_receive(struct weft_mpi_composite *composite, weft_request *part,
                                    const struct weft_mpi_comm *comm) {
    composite->source = MPI_PROC_NULL;
    if (!part) return;
    composite->peer_offset = comm->peer_offset;
    composite->pending++;
    weft_mpi_when_done(part, on_receive, composite);
}
