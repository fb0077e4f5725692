/* Asking whether requests have finished, without ending them. */
#include "request/request.h"

/* What a call learns about one request. */
struct look {
    bool is_active;
    bool is_done; /* true of an inactive one too */
    int code;
    const void *owner;
};

static struct look look_at(MPI_Request handle, MPI_Status *status) {
    const struct weft_mpi_request *request = weft_mpi_request_of(handle);
    if (!request || !request->is_active) return (struct look){.is_done = true};
    struct look look = {.is_active = true, .owner = weft_mpi_request_owner(request)};
    weft_request_info info;
    weft_status outcome = weft_request_peek(request->inner, &look.is_done, &info);
    if (look.is_done) weft_mpi_request_report(request, request->inner ? &info : NULL, status);
    look.code = look.is_done ? weft_mpi_outcome(&info) : weft_mpi_code(outcome);
    return look;
}

/* `results` says whether the call's other outputs are there. */
static int check(int count, const MPI_Request *handles, const MPI_Status *statuses, bool results) {
    if (count < 0) return weft_mpi_negative(MPI_ERR_COUNT, "count", count);
    if (!results) return weft_mpi_null_argument("for a result");
    if (count > 0 && (!handles || weft_mpi_status_is_missing(statuses)))
        return weft_mpi_null_argument(handles ? "status" : "requests");
    for (int i = 0; i < count; i++)
        if (handles[i] != MPI_REQUEST_NULL && !weft_mpi_request_of(handles[i]))
            return weft_mpi_bad_handle(WEFT_MPI_REQUEST, WEFT_MPI_NUMBER(handles[i]));
    return MPI_SUCCESS;
}

static int peek_any(const char *function, int count, const MPI_Request *handles, int *index,
                    int *flag, MPI_Status *status) {
    int code = check(count, handles, status, index && flag);
    if (code || !index || !flag) return weft_mpi_raise(NULL, function, code);
    *index = MPI_UNDEFINED;
    *flag = true;
    for (int i = 0; i < count; i++) {
        struct look look = look_at(handles[i], status);
        if (!look.is_active) continue;
        *flag = look.is_done;
        if (look.is_done) *index = i;
        if (look.is_done || look.code) return weft_mpi_raise(look.owner, function, look.code);
    }
    if (*flag && status) weft_mpi_status_fill_empty(status);
    return MPI_SUCCESS;
}

int weft_mpi_request_get_status(MPI_Request handle, int *flag, MPI_Status *status) {
    return peek_any("MPI_Request_get_status", 1, &handle, &(int){0}, flag, status);
}

int weft_mpi_request_get_status_any(int count, const MPI_Request *handles, int *index, int *flag,
                                    MPI_Status *status) {
    return peek_any("MPI_Request_get_status_any", count, handles, index, flag, status);
}

/* The statuses that a call has filled. Error fields are written only once any has failed. */
struct report {
    MPI_Status *statuses;
    int count;
    struct look first_failure;
};

static MPI_Status *next_status(const struct report *report) {
    return weft_mpi_status_at(report->statuses, (size_t)report->count);
}

static void add(struct report *report, struct look look) {
    bool has_statuses = report->statuses != MPI_STATUSES_IGNORE;
    if (look.code && !report->first_failure.code) {
        report->first_failure = look;
        for (int i = 0; has_statuses && i < report->count; i++)
            report->statuses[i].MPI_ERROR = MPI_SUCCESS;
    }
    if (report->first_failure.code && has_statuses) next_status(report)->MPI_ERROR = look.code;
    report->count++;
}

static int conclude(const struct report *report, const char *function) {
    const struct look *failure = &report->first_failure;
    return weft_mpi_raise(failure->owner, function, failure->code) ? MPI_ERR_IN_STATUS
                                                                   : MPI_SUCCESS;
}

int weft_mpi_request_get_status_all(int count, const MPI_Request *handles, int *flag,
                                    MPI_Status *statuses) {
    const char *function = "MPI_Request_get_status_all";
    int code = check(count, handles, statuses, flag);
    if (code || !flag) return weft_mpi_raise(NULL, function, code);
    struct report report = {.statuses = statuses};
    *flag = true;
    for (int i = 0; i < count; i++) {
        struct look look = look_at(handles[i], next_status(&report));
        *flag = look.is_done;
        if (!look.is_done) return weft_mpi_raise(look.owner, function, look.code);
        if (!look.is_active) weft_mpi_status_fill_empty(next_status(&report));
        add(&report, look);
    }
    return conclude(&report, function);
}

int weft_mpi_request_get_status_some(int count, const MPI_Request *handles, int *done_count,
                                     int *indices, MPI_Status *statuses) {
    const char *function = "MPI_Request_get_status_some";
    int code = check(count, handles, statuses, done_count && (indices || count == 0));
    if (code || !done_count) return weft_mpi_raise(NULL, function, code);
    struct report report = {.statuses = statuses};
    bool any_is_active = false;
    for (int i = 0; indices && i < count; i++) {
        struct look look = look_at(handles[i], next_status(&report));
        any_is_active |= look.is_active;
        if (!look.is_done && look.code) return weft_mpi_raise(look.owner, function, look.code);
        if (!look.is_active || !look.is_done) continue;
        indices[report.count] = i;
        add(&report, look);
    }
    *done_count = any_is_active ? report.count : MPI_UNDEFINED;
    return conclude(&report, function);
}
