/* Waiting for requests and testing them. */
#include "request/request.h"

#include <stdlib.h>

__attribute__((cold)) static int raise_null(const char *function, const char *argument) {
    return weft_mpi_raise(NULL, function, weft_mpi_null_argument(argument));
}

/* The first failure among the requests of a call. */
struct failure {
    int code;
    const void *owner;
};

static inline void end(struct weft_mpi_request *request, MPI_Request *handle) {
    request->inner = NULL;
    request->is_active = false;
    if (request->is_persistent) return;
    weft_mpi_request_recycle(request);
    *handle = MPI_REQUEST_NULL;
}

/* Reports a finished request and ends it. Returns its code. */
static inline int retire(struct weft_mpi_request *request, MPI_Request *handle,
                         const weft_request_info *info, MPI_Status *status,
                         struct failure *failure) {
    int code = info ? weft_mpi_outcome(info) : MPI_SUCCESS;
    if (code && !failure->code) *failure = (struct failure){code, weft_mpi_request_owner(request)};
    weft_mpi_request_report(request, info, status);
    end(request, handle);
    return code;
}

/* Leaves `request` null for the null handle and for an inactive request. */
static inline int find_active(MPI_Request handle, struct weft_mpi_request **request) {
    struct weft_mpi_request *found = weft_mpi_request_of(handle);
    *request = found && found->is_active ? found : NULL;
    if (found || handle == MPI_REQUEST_NULL) return MPI_SUCCESS;
    return weft_mpi_bad_handle(WEFT_MPI_REQUEST, WEFT_MPI_NUMBER(handle));
}

/* Waits if `flag` is null. */
static inline int complete_one(const char *function, MPI_Request *handle, int *flag,
                               MPI_Status *status) {
    if (!handle || weft_mpi_status_is_missing(status))
        return raise_null(function, handle ? "status" : "request");
    struct weft_mpi_request *request;
    int code = find_active(*handle, &request);
    if (code) return weft_mpi_raise(NULL, function, code);
    if (flag) *flag = true;
    if (!request) {
        weft_mpi_status_fill_empty(status);
        return MPI_SUCCESS;
    }
    weft_request *inner = request->inner;
    weft_request_info info;
    if (inner) {
        bool done;
        weft_status outcome = flag ? weft_test(&inner, &done, &info) : weft_wait(&inner, &info);
        if (flag) *flag = !inner;
        if (inner) return weft_mpi_raise(NULL, function, weft_mpi_code(outcome));
    }
    struct failure failure = {0};
    retire(request, handle, request->inner ? &info : NULL, status, &failure);
    return failure.code ? weft_mpi_raise(failure.owner, function, failure.code) : MPI_SUCCESS;
}

int weft_mpi_request_wait(struct weft_mpi_request *request, MPI_Status *status) {
    weft_request *inner = request->inner;
    weft_request_info info;
    weft_status outcome = inner ? weft_wait(&inner, &info) : WEFT_OK;
    if (inner) return weft_mpi_code(outcome);
    MPI_Request handle;
    return retire(request, &handle, request->inner ? &info : NULL, status, &(struct failure){0});
}

int weft_mpi_wait(MPI_Request *request, MPI_Status *status) {
    return complete_one("MPI_Wait", request, NULL, status);
}

int weft_mpi_test(MPI_Request *request, int *flag, MPI_Status *status) {
    if (!flag) return raise_null("MPI_Test", "flag");
    return complete_one("MPI_Test", request, flag, status);
}

enum { FEW = 64, LIKELY = 16 };

/* The requests of a call on several, as Weft takes them. */
struct batch {
    const char *function;
    size_t count;
    MPI_Request *handles;
    size_t active;
    size_t first_ready; /* of those that were complete from the start, or WEFT_NO_INDEX */
    struct failure failure;
    weft_request **inners;
    weft_request_info *infos;
    size_t *indices;
    weft_request *few_inners[FEW];
    weft_request_info few_infos[FEW];
    size_t few_indices[FEW];
};

static int make_room(struct batch *batch) {
    if (batch->count <= FEW) return MPI_SUCCESS;
    size_t each = sizeof *batch->inners + sizeof *batch->infos + sizeof *batch->indices;
    weft_request **block = malloc(batch->count * each);
    if (!block) return weft_mpi_no_memory();
    batch->inners = block;
    batch->infos = (weft_request_info *)(block + batch->count);
    batch->indices = (size_t *)(batch->infos + batch->count);
    return MPI_SUCCESS;
}

static int find_inners(struct batch *batch) {
    const MPI_Request *handles = batch->handles;
    weft_request **inners = batch->inners;
    size_t count = batch->count, inactive = 0;
    for (size_t i = 0; i < count; i++) {
        struct weft_mpi_request *request = weft_mpi_request_of(handles[i]);
        inners[i] = request ? request->inner : NULL;
        if (request && request->inner) continue;
        if (!request && handles[i] != MPI_REQUEST_NULL)
            return weft_mpi_bad_handle(WEFT_MPI_REQUEST, WEFT_MPI_NUMBER(handles[i]));
        if (!request || !request->is_active) {
            inactive++;
        } else if (batch->first_ready == WEFT_NO_INDEX) {
            batch->first_ready = i;
        }
    }
    batch->active = count - inactive;
    return MPI_SUCCESS;
}

/* Must be followed by close_batch, even if it fails. */
static int open_batch(struct batch *batch, const char *function, int count, MPI_Request *handles,
                      const MPI_Status *statuses) {
    batch->function = function;
    batch->count = (size_t)count;
    batch->handles = handles;
    batch->active = 0;
    batch->first_ready = WEFT_NO_INDEX;
    batch->failure = (struct failure){0};
    batch->inners = batch->few_inners;
    batch->infos = batch->few_infos;
    batch->indices = batch->few_indices;
    if (count < 0) return weft_mpi_negative(MPI_ERR_COUNT, "count", count);
    if (count > 0 && (!handles || weft_mpi_status_is_missing(statuses)))
        return weft_mpi_null_argument(handles ? "status" : "requests");
    int code = make_room(batch);
    return code ? code : find_inners(batch);
}

/* With several statuses, the handler gets the first request's own code, as the standard asks. */
static int close_batch(struct batch *batch, int code, bool has_many_statuses) {
    if (batch->inners != batch->few_inners) free(batch->inners);
    if (!batch->failure.code) return weft_mpi_raise(NULL, batch->function, code);
    code = weft_mpi_raise(batch->failure.owner, batch->function, batch->failure.code);
    return has_many_statuses ? MPI_ERR_IN_STATUS : code;
}

/* Retires a request into statuses[place]. Error fields are written only once any has failed. */
static inline void retire_into(struct batch *batch, size_t index, const weft_request_info *info,
                               MPI_Status *statuses, size_t place) {
    struct weft_mpi_request *request = weft_mpi_request_of(batch->handles[index]);
    bool had_failed = batch->failure.code;
    int code = MPI_SUCCESS;
    if (request && request->is_active) {
        code = retire(request, &batch->handles[index], request->inner ? info : NULL,
                      weft_mpi_status_at(statuses, place), &batch->failure);
    } else {
        weft_mpi_status_fill_empty(weft_mpi_status_at(statuses, place));
    }
    if (!batch->failure.code || statuses == MPI_STATUSES_IGNORE) return;
    for (size_t i = 0; i < place && !had_failed; i++) statuses[i].MPI_ERROR = MPI_SUCCESS;
    statuses[place].MPI_ERROR = code;
}

/* Ends requests that have all succeeded, and whose statuses nobody wants. */
static void retire_unread(MPI_Request *handles, size_t count) {
    for (size_t i = 0; i < count; i++) {
        struct weft_mpi_request *request = weft_mpi_request_of(handles[i]);
        if (request) end(request, &handles[i]);
    }
}

static int complete_all(const char *function, int count, MPI_Request *handles, int *flag,
                        MPI_Status *statuses) {
    struct batch batch;
    int code = open_batch(&batch, function, count, handles, statuses);
    if (code) return close_batch(&batch, code, true);
    bool done = true;
    weft_status outcome = flag ? weft_test_all(batch.count, batch.inners, &done, batch.infos)
                               : weft_wait_all(batch.count, batch.inners, batch.infos);
    for (size_t i = 0; i < batch.count && outcome != WEFT_OK; i++) done &= !batch.inners[i];
    if (flag) *flag = done;
    if (!done) return close_batch(&batch, weft_mpi_code(outcome), true);
    if (outcome == WEFT_OK && statuses == MPI_STATUSES_IGNORE) {
        retire_unread(handles, batch.count);
    } else {
        for (size_t i = 0; i < batch.count; i++)
            retire_into(&batch, i, &batch.infos[i], statuses, i);
    }
    return close_batch(&batch, MPI_SUCCESS, true);
}

int weft_mpi_waitall(int count, MPI_Request requests[], MPI_Status statuses[]) {
    return complete_all("MPI_Waitall", count, requests, NULL, statuses);
}

int weft_mpi_testall(int count, MPI_Request requests[], int *flag, MPI_Status statuses[]) {
    if (!flag) return raise_null("MPI_Testall", "flag");
    return complete_all("MPI_Testall", count, requests, flag, statuses);
}

static int complete_any_of(const char *function, int count, MPI_Request *handles, int *index,
                           int *flag, MPI_Status *status) {
    struct batch batch;
    int code = open_batch(&batch, function, count, handles, status);
    if (code) return close_batch(&batch, code, false);
    size_t ready = batch.first_ready;
    weft_request_info info;
    weft_status outcome = WEFT_OK;
    if (ready == WEFT_NO_INDEX && batch.active > 0)
        outcome = (flag ? weft_test_any : weft_wait_any)(batch.count, batch.inners, &ready, &info);
    *index = ready == WEFT_NO_INDEX ? MPI_UNDEFINED : (int)ready;
    if (flag) *flag = ready != WEFT_NO_INDEX || batch.active == 0;
    if (batch.active == 0) weft_mpi_status_fill_empty(status);
    if (ready == WEFT_NO_INDEX) return close_batch(&batch, weft_mpi_code(outcome), false);
    struct weft_mpi_request *request = weft_mpi_request_of(handles[ready]);
    retire(request, &handles[ready], request->inner ? &info : NULL, status, &batch.failure);
    return close_batch(&batch, MPI_SUCCESS, false);
}

/* Requests tend to finish in order. So among many, those after the last one reported are tested
 * first, and a loop over them takes linear time rather than quadratic. */
static int complete_any(const char *function, int count, MPI_Request *handles, int *index,
                        int *flag, MPI_Status *status) {
    static atomic_int after_last; /* relaxed: any value will do */
    if (!index || weft_mpi_status_is_missing(status))
        return raise_null(function, index ? "status" : "index");
    if (count <= FEW || !handles)
        return complete_any_of(function, count, handles, index, flag, status);
    /* The window only moves forward, so that no request that is always ready starves others. */
    int first = atomic_load_explicit(&after_last, memory_order_relaxed) % count, found;
    int likely = count - first < LIKELY ? count - first : LIKELY;
    *index = MPI_UNDEFINED;
    int code = complete_any_of(function, likely, handles + first, index, &found, status);
    if (*index != MPI_UNDEFINED) {
        *index += first;
        if (flag) *flag = true;
    } else if (!code) {
        code = complete_any_of(function, count, handles, index, flag, status);
    }
    if (*index != MPI_UNDEFINED)
        atomic_store_explicit(&after_last, *index + 1, memory_order_relaxed);
    return code;
}

int weft_mpi_waitany(int count, MPI_Request requests[], int *index, MPI_Status *status) {
    return complete_any("MPI_Waitany", count, requests, index, NULL, status);
}

int weft_mpi_testany(int count, MPI_Request requests[], int *index, int *flag, MPI_Status *status) {
    if (!flag) return raise_null("MPI_Testany", "flag");
    return complete_any("MPI_Testany", count, requests, index, flag, status);
}

static int complete_some(const char *function, bool waits, int count, MPI_Request *handles,
                         int *outcount, int *indices, MPI_Status *statuses) {
    if (!outcount || (count > 0 && !indices))
        return raise_null(function, outcount ? "indices" : "outcount");
    struct batch batch;
    int code = open_batch(&batch, function, count, handles, statuses);
    if (code) return close_batch(&batch, code, true);
    size_t finished = 0;
    weft_status outcome =
        (waits && batch.first_ready == WEFT_NO_INDEX ? weft_wait_some : weft_test_some)(
            batch.count, batch.inners, &finished, batch.indices, batch.infos);
    if (finished == 0) code = weft_mpi_code(outcome);
    for (size_t i = batch.first_ready; i < batch.count && !code; i++) {
        const struct weft_mpi_request *request = weft_mpi_request_of(handles[i]);
        if (request && request->is_active && !request->inner) batch.indices[finished++] = i;
    }
    for (size_t i = 0; i < finished; i++) {
        indices[i] = (int)batch.indices[i];
        retire_into(&batch, batch.indices[i], &batch.infos[i], statuses, i);
    }
    *outcount = batch.active == 0 ? MPI_UNDEFINED : (int)finished;
    return close_batch(&batch, code, true);
}

int weft_mpi_waitsome(int incount, MPI_Request requests[], int *outcount, int indices[],
                      MPI_Status statuses[]) {
    return complete_some("MPI_Waitsome", true, incount, requests, outcount, indices, statuses);
}

int weft_mpi_testsome(int incount, MPI_Request requests[], int *outcount, int indices[],
                      MPI_Status statuses[]) {
    return complete_some("MPI_Testsome", false, incount, requests, outcount, indices, statuses);
}
