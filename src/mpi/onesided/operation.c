/* One-sided operations in their general form. */
#include "collective/op.h"
#include "onesided/window.h"
#include "request/request.h"

static weft_shape shape_of(const struct weft_mpi_data *data) {
    return (weft_shape){(size_t)data->count, data->type->layout};
}

static int check_displacement(int rank, MPI_Aint displacement) {
    if (displacement >= 0 || rank == MPI_PROC_NULL) return MPI_SUCCESS;
    return weft_mpi_negative(MPI_ERR_DISP, "displacement", displacement);
}

/* The sides that the operation does not have are null, as is `op` for a put or a get. */
static inline weft_status issue(const struct weft_mpi_data *source,
                                const struct weft_mpi_data *result,
                                const struct weft_mpi_target *target, const struct weft_mpi_op *op,
                                weft_request **request) {
    weft_window *window = target->window->window;
    int rank = target->rank;
    uint64_t place = (uint64_t)target->displacement;
    weft_shape shape = {(size_t)target->count, target->type->layout};
    if (rank == MPI_PROC_NULL) return WEFT_OK;
    if (!op && source)
        return weft_put_shaped(window, rank, place, shape, source->buffer, shape_of(source),
                               request);
    if (!op)
        return weft_get_shaped(window, rank, place, shape, result->buffer, shape_of(result),
                               request);
    if (!result)
        return weft_accumulate_shaped(window, rank, place, shape, source->buffer, shape_of(source),
                                      op->op, request);
    return weft_get_accumulate_shaped(window, rank, place, shape, source->buffer, shape_of(source),
                                      result->buffer, shape_of(result), op->op, request);
}

__attribute__((always_inline)) static inline int operate(const struct weft_mpi_data *source,
                                                         const struct weft_mpi_data *result,
                                                         const struct weft_mpi_target *target,
                                                         const struct weft_mpi_op *op,
                                                         struct weft_mpi_request **request) {
    int code = weft_mpi_check_items(target->count, target->type);
    if (!code && op) code = weft_mpi_check_accumulation(op, target->type);
    if (!code) code = check_displacement(target->rank, target->displacement);
    if (!code && request)
        code = weft_mpi_request_new(WEFT_MPI_WINDOW_REQUEST, target->window, request);
    if (code) return code;
    code = weft_mpi_code(issue(source, result, target, op, request ? &(*request)->inner : NULL));
    return request ? weft_mpi_request_keep_if(code, request) : code;
}

int weft_mpi_put(const struct weft_mpi_data *source, struct weft_mpi_target target,
                 struct weft_mpi_request **request) {
    return operate(source, NULL, &target, NULL, request);
}

int weft_mpi_get(const struct weft_mpi_data *result, struct weft_mpi_target target,
                 struct weft_mpi_request **request) {
    return operate(NULL, result, &target, NULL, request);
}

static bool only_fetches(const struct weft_mpi_op *op) {
    return op->is_predefined && op->op == WEFT_NO_OP;
}

int weft_mpi_accumulate(const struct weft_mpi_data *source, struct weft_mpi_target target,
                        const struct weft_mpi_op *op, struct weft_mpi_request **request) {
    if (only_fetches(op))
        return weft_mpi_error(MPI_ERR_OP, "MPI_NO_OP is only for calls that fetch");
    return operate(source, NULL, &target, op, request);
}

int weft_mpi_get_accumulate(const void *buffer, MPI_Count count, struct weft_mpi_type *type,
                            const struct weft_mpi_data *result, struct weft_mpi_target target,
                            const struct weft_mpi_op *op, struct weft_mpi_request **request) {
    struct weft_mpi_data source = {.type = target.type};
    int code = only_fetches(op) ? MPI_SUCCESS : weft_mpi_data_from(&source, buffer, count, type);
    return code ? code : operate(&source, result, &target, op, request);
}

int weft_mpi_fetch_and_op(const void *source, void *buffer, struct weft_mpi_type *type, int rank,
                          MPI_Aint displacement, struct weft_mpi_op *op,
                          struct weft_mpi_window *window) {
    struct weft_mpi_data result;
    int code = weft_mpi_data_from(&result, buffer, 1, type);
    if (code) return code;
    return weft_mpi_get_accumulate(source, 1, type, &result,
                                   weft_mpi_target(window, rank, displacement, 1, type), op, NULL);
}

int weft_mpi_compare_and_swap(const void *desired, const void *expected, void *result,
                              struct weft_mpi_type *type, int rank, MPI_Aint displacement,
                              struct weft_mpi_window *window) {
    if (!weft_mpi_is_comparable(type))
        return weft_mpi_error(MPI_ERR_TYPE, "only a predefined integer, logical or byte compares");
    if (rank == MPI_PROC_NULL) return MPI_SUCCESS;
    if (!desired || !expected || !result)
        return weft_mpi_error(MPI_ERR_BUFFER, "one of the three buffers is a null pointer");
    int code = check_displacement(rank, displacement);
    if (code) return code;
    return weft_mpi_code(weft_compare_and_swap(window->window, rank, (uint64_t)displacement,
                                               expected, desired, result, type->element));
}
