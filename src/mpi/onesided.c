/* One-sided operations. A call with one predefined type and count on all sides goes straight to
 * Weft's short form. Everything else, and every call with a bad argument, takes the general way. */
#include "op.h"
#include "request.h"
#include "window.h"

enum action { PUT, GET, ACCUMULATE, GET_ACCUMULATE };

struct data {
    const void *buffer;
    int count;
    MPI_Datatype type;
};

struct target {
    int rank;
    MPI_Aint displacement;
    int count;
    MPI_Datatype type;
};

/* A call as the program made it. */
struct call {
    enum action action;
    struct data source;
    struct data result;
    struct target target;
    MPI_Op op;
    bool wants_request;
    MPI_Request *request;
};

/* The same in Weft's terms. */
struct shapes {
    weft_shape source;
    weft_shape result;
    weft_shape target;
    weft_op op;
};

static int check_side(struct data data, weft_shape *shape) {
    struct weft_mpi_type *type = NULL;
    int code = weft_mpi_check_data(data.buffer, data.count, data.type, &type);
    if (!code) *shape = (weft_shape){(size_t)data.count, type->layout};
    return code;
}

static int check_displacement(int rank, MPI_Aint displacement) {
    if (displacement >= 0 || rank == MPI_PROC_NULL) return MPI_SUCCESS;
    return weft_mpi_error(MPI_ERR_DISP, "the displacement %ld is negative", displacement);
}

static int check_call(const struct call *call, struct shapes *shapes) {
    if (call->wants_request && !call->request) return weft_mpi_null_argument("request");
    struct weft_mpi_type *type = NULL;
    int code = weft_mpi_check_items(call->target.count, call->target.type, &type);
    if (code) return code;
    shapes->target = (weft_shape){(size_t)call->target.count, type->layout};
    bool has_op = call->action == ACCUMULATE || call->action == GET_ACCUMULATE;
    bool has_result = call->action == GET || call->action == GET_ACCUMULATE;
    bool has_source = call->action != GET && call->op != MPI_NO_OP;
    if (has_op) code = weft_mpi_check_accumulation(call->op, type, &shapes->op);
    if (!code && !has_source && !has_result)
        code = weft_mpi_error(MPI_ERR_OP, "MPI_NO_OP is only for calls that fetch");
    if (!code && has_source) code = check_side(call->source, &shapes->source);
    if (!code && has_result) code = check_side(call->result, &shapes->result);
    return code ? code : check_displacement(call->target.rank, call->target.displacement);
}

static weft_status issue(weft_window *window, const struct call *call, const struct shapes *shapes,
                         weft_request **request) {
    int rank = call->target.rank;
    uint64_t place = (uint64_t)call->target.displacement;
    const void *source = call->source.buffer;
    void *result = (void *)call->result.buffer;
    if (rank == MPI_PROC_NULL) return WEFT_OK;
    if (call->action == PUT)
        return weft_put_shaped(window, rank, place, shapes->target, source, shapes->source,
                               request);
    if (call->action == GET)
        return weft_get_shaped(window, rank, place, shapes->target, result, shapes->result,
                               request);
    if (call->action == ACCUMULATE)
        return weft_accumulate_shaped(window, rank, place, shapes->target, source, shapes->source,
                                      shapes->op, request);
    return weft_get_accumulate_shaped(window, rank, place, shapes->target, source, shapes->source,
                                      result, shapes->result, shapes->op, request);
}

__attribute__((noinline)) static int general(const char *function, MPI_Win handle,
                                             const struct call *call) {
    const struct weft_mpi_window *window = weft_mpi_window_of(handle);
    if (!window) return weft_mpi_raise_bad_window(function, handle);
    struct shapes shapes = {0};
    weft_request *request = NULL;
    if (call->request) *call->request = MPI_REQUEST_NULL;
    int code = check_call(call, &shapes);
    if (!code)
        code = weft_mpi_code(issue(window->window, call, &shapes, call->request ? &request : NULL));
    if (!code && call->request) code = weft_mpi_request_wrap(request, handle, call->request);
    return weft_mpi_raise_on(&window->object, function, code);
}

/* The type of a side that the short forms can take, or null. */
static inline const struct weft_mpi_type *plain_type(struct data data, struct target target) {
    /* As two comparisons, compilers merge these into one wide load that stalls on its stores. */
    int difference = (data.type ^ target.type) | (data.count ^ target.count);
    bool is_plain =
        data.buffer && difference == 0 && (target.count | target.rank | target.displacement) >= 0;
    return is_plain ? weft_mpi_basic_type_of(data.type) : NULL;
}

static inline bool is_plain_op(MPI_Op handle, const struct weft_mpi_type *type, weft_op *op) {
    unsigned slot = weft_mpi_op_slot(handle);
    if (slot >= WEFT_MPI_OP_COUNT) return false;
    *op = weft_mpi_op_in_slot(slot);
    return type->operations >> *op & 1;
}

int MPI_Put(const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
            int target_rank, MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype,
            MPI_Win win) {
    struct data source = {origin_addr, origin_count, origin_datatype};
    struct target target = {target_rank, target_disp, target_count, target_datatype};
    const struct weft_mpi_window *window = weft_mpi_window_of(win);
    const struct weft_mpi_type *type = plain_type(source, target);
    if (__builtin_expect(!window || !type, 0))
        return general(__func__, win, &(struct call){PUT, .source = source, .target = target});
    weft_status status = weft_put(window->window, target_rank, (uint64_t)target_disp, origin_addr,
                                  (size_t)origin_count * type->size);
    return weft_mpi_window_result(window, __func__, status);
}

int MPI_Get(void *origin_addr, int origin_count, MPI_Datatype origin_datatype, int target_rank,
            MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype, MPI_Win win) {
    struct data result = {origin_addr, origin_count, origin_datatype};
    struct target target = {target_rank, target_disp, target_count, target_datatype};
    const struct weft_mpi_window *window = weft_mpi_window_of(win);
    const struct weft_mpi_type *type = plain_type(result, target);
    if (__builtin_expect(!window || !type, 0))
        return general(__func__, win, &(struct call){GET, .result = result, .target = target});
    weft_status status = weft_get(window->window, target_rank, (uint64_t)target_disp, origin_addr,
                                  (size_t)origin_count * type->size);
    return weft_mpi_window_result(window, __func__, status);
}

int MPI_Accumulate(const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
                   int target_rank, MPI_Aint target_disp, int target_count,
                   MPI_Datatype target_datatype, MPI_Op op, MPI_Win win) {
    struct data source = {origin_addr, origin_count, origin_datatype};
    struct target target = {target_rank, target_disp, target_count, target_datatype};
    const struct weft_mpi_window *window = weft_mpi_window_of(win);
    const struct weft_mpi_type *type = plain_type(source, target);
    weft_op plain;
    if (__builtin_expect(!window || !type || op == MPI_NO_OP || !is_plain_op(op, type, &plain), 0))
        return general(__func__, win,
                       &(struct call){ACCUMULATE, .source = source, .target = target, .op = op});
    weft_status status = weft_accumulate(window->window, target_rank, (uint64_t)target_disp,
                                         origin_addr, (size_t)origin_count, type->element, plain);
    return weft_mpi_window_result(window, __func__, status);
}

int MPI_Get_accumulate(const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
                       void *result_addr, int result_count, MPI_Datatype result_datatype,
                       int target_rank, MPI_Aint target_disp, int target_count,
                       MPI_Datatype target_datatype, MPI_Op op, MPI_Win win) {
    struct data source = {origin_addr, origin_count, origin_datatype};
    struct data result = {result_addr, result_count, result_datatype};
    struct target target = {target_rank, target_disp, target_count, target_datatype};
    const struct weft_mpi_window *window = weft_mpi_window_of(win);
    const struct weft_mpi_type *type = plain_type(result, target);
    weft_op plain;
    if (!window || !type || (op != MPI_NO_OP && !plain_type(source, target)) ||
        !is_plain_op(op, type, &plain))
        return general(__func__, win,
                       &(struct call){GET_ACCUMULATE, source, result, target, .op = op});
    weft_status status =
        weft_get_accumulate(window->window, target_rank, (uint64_t)target_disp, origin_addr,
                            result_addr, (size_t)result_count, type->element, plain);
    return weft_mpi_window_result(window, __func__, status);
}

int MPI_Fetch_and_op(const void *origin_addr, void *result_addr, MPI_Datatype datatype,
                     int target_rank, MPI_Aint target_disp, MPI_Op op, MPI_Win win) {
    struct data source = {origin_addr, 1, datatype};
    struct data result = {result_addr, 1, datatype};
    struct target target = {target_rank, target_disp, 1, datatype};
    const struct weft_mpi_window *window = weft_mpi_window_of(win);
    const struct weft_mpi_type *type = plain_type(result, target);
    weft_op plain;
    if (__builtin_expect(!window || !type || (!origin_addr && op != MPI_NO_OP) ||
                             !is_plain_op(op, type, &plain),
                         0))
        return general(__func__, win,
                       &(struct call){GET_ACCUMULATE, source, result, target, .op = op});
    weft_status status = weft_fetch_and_op(window->window, target_rank, (uint64_t)target_disp,
                                           origin_addr, result_addr, type->element, plain);
    return weft_mpi_window_result(window, __func__, status);
}

/* Integers, logicals and bytes. */
static inline bool is_comparable(const struct weft_mpi_type *type) {
    return type->is_predefined && type->operations & (1 << WEFT_BIT_AND | 1 << WEFT_LOGICAL_AND);
}

int MPI_Compare_and_swap(const void *origin_addr, const void *compare_addr, void *result_addr,
                         MPI_Datatype datatype, int target_rank, MPI_Aint target_disp,
                         MPI_Win win) {
    const struct weft_mpi_window *window = weft_mpi_window_of(win);
    if (!window) return weft_mpi_raise_bad_window(__func__, win);
    const struct weft_mpi_type *type = weft_mpi_type_of(datatype);
    int code = MPI_SUCCESS;
    if (!type || !is_comparable(type))
        code = weft_mpi_error(MPI_ERR_TYPE, "only a predefined integer, logical or byte compares");
    else if (target_rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    else if (!origin_addr || !compare_addr || !result_addr)
        code = weft_mpi_error(MPI_ERR_BUFFER, "one of the three buffers is a null pointer");
    else
        code = check_displacement(target_rank, target_disp);
    if (code) return weft_mpi_raise_on(&window->object, __func__, code);
    weft_status status =
        weft_compare_and_swap(window->window, target_rank, (uint64_t)target_disp, compare_addr,
                              origin_addr, result_addr, type->element);
    return weft_mpi_window_result(window, __func__, status);
}

/* What a request-based call returns after its call of Weft. */
static inline int wrap(const struct weft_mpi_window *window, const char *function,
                       weft_status status, weft_request *request, MPI_Request *handle) {
    *handle = MPI_REQUEST_NULL;
    int code = status == WEFT_OK ? weft_mpi_request_wrap(request, window->object.handle, handle)
                                 : weft_mpi_code(status);
    return code ? weft_mpi_raise_on(&window->object, function, code) : MPI_SUCCESS;
}

int MPI_Rput(const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
             int target_rank, MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype,
             MPI_Win win, MPI_Request *request) {
    struct data source = {origin_addr, origin_count, origin_datatype};
    struct target target = {target_rank, target_disp, target_count, target_datatype};
    const struct weft_mpi_window *window = weft_mpi_window_of(win);
    const struct weft_mpi_type *type = plain_type(source, target);
    if (!window || !type || !request)
        return general(__func__, win,
                       &(struct call){PUT, .source = source, .target = target,
                                      .wants_request = true, .request = request});
    weft_shape shape = {(size_t)origin_count * type->size, NULL};
    weft_request *started = NULL;
    weft_status status = weft_put_shaped(window->window, target_rank, (uint64_t)target_disp, shape,
                                         origin_addr, shape, &started);
    return wrap(window, __func__, status, started, request);
}

int MPI_Rget(void *origin_addr, int origin_count, MPI_Datatype origin_datatype, int target_rank,
             MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype, MPI_Win win,
             MPI_Request *request) {
    struct data result = {origin_addr, origin_count, origin_datatype};
    struct target target = {target_rank, target_disp, target_count, target_datatype};
    const struct weft_mpi_window *window = weft_mpi_window_of(win);
    const struct weft_mpi_type *type = plain_type(result, target);
    if (!window || !type || !request)
        return general(__func__, win,
                       &(struct call){GET, .result = result, .target = target,
                                      .wants_request = true, .request = request});
    weft_shape shape = {(size_t)origin_count * type->size, NULL};
    weft_request *started = NULL;
    weft_status status = weft_get_shaped(window->window, target_rank, (uint64_t)target_disp, shape,
                                         origin_addr, shape, &started);
    return wrap(window, __func__, status, started, request);
}

int MPI_Raccumulate(const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
                    int target_rank, MPI_Aint target_disp, int target_count,
                    MPI_Datatype target_datatype, MPI_Op op, MPI_Win win, MPI_Request *request) {
    struct data source = {origin_addr, origin_count, origin_datatype};
    struct target target = {target_rank, target_disp, target_count, target_datatype};
    const struct weft_mpi_window *window = weft_mpi_window_of(win);
    const struct weft_mpi_type *type = plain_type(source, target);
    weft_op plain;
    if (!window || !type || !request || op == MPI_NO_OP || !is_plain_op(op, type, &plain))
        return general(__func__, win,
                       &(struct call){ACCUMULATE, .source = source, .target = target, .op = op,
                                      .wants_request = true, .request = request});
    weft_shape shape = {(size_t)origin_count, type->layout};
    weft_request *started = NULL;
    weft_status status = weft_accumulate_shaped(window->window, target_rank, (uint64_t)target_disp,
                                                shape, origin_addr, shape, plain, &started);
    return wrap(window, __func__, status, started, request);
}

int MPI_Rget_accumulate(const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
                        void *result_addr, int result_count, MPI_Datatype result_datatype,
                        int target_rank, MPI_Aint target_disp, int target_count,
                        MPI_Datatype target_datatype, MPI_Op op, MPI_Win win,
                        MPI_Request *request) {
    struct call call = {.action = GET_ACCUMULATE,
                        .source = {origin_addr, origin_count, origin_datatype},
                        .result = {result_addr, result_count, result_datatype},
                        .target = {target_rank, target_disp, target_count, target_datatype},
                        .op = op,
                        .wants_request = true,
                        .request = request};
    return general(__func__, win, &call);
}
