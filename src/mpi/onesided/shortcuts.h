/* An operation with one basic type and count on all sides goes straight to Weft's short form. A
 * shortcut that returns false has done nothing, and the call takes the long way, which names any
 * mistake. */
#ifndef WEFT_MPI_ONESIDED_SHORTCUTS_H
#define WEFT_MPI_ONESIDED_SHORTCUTS_H

#include "collective/op.h"
#include "onesided/window.h"
#include "request/request.h"

struct weft_mpi_plain {
    const struct weft_mpi_window *window;
    const struct weft_mpi_type *type;
    weft_op op;
};

WEFT_MPI_SHORTCUT weft_mpi_is_plain(struct weft_mpi_plain *plain, const void *buffer,
                                    MPI_Count count, MPI_Datatype datatype, int rank,
                                    MPI_Aint place, MPI_Count target_count,
                                    MPI_Datatype target_datatype, MPI_Win win) {
    plain->window = weft_mpi_window_of(win);
    plain->type = weft_mpi_basic_type_of(datatype);
    return __builtin_expect(plain->window && plain->type && buffer && datatype == target_datatype &&
                                count == target_count && count <= INT_MAX &&
                                (count | rank | place) >= 0,
                            1);
}

WEFT_MPI_SHORTCUT weft_mpi_is_plain_op(struct weft_mpi_plain *plain, MPI_Op handle) {
    unsigned slot = weft_mpi_op_slot(handle);
    if (slot >= WEFT_MPI_OP_SLOTS) return false;
    plain->op = (weft_op)weft_mpi_op_slots[slot];
    return plain->type->operations >> plain->op & 1;
}

/* A request for a shortcut, under the program's handle; or null. */
static inline struct weft_mpi_request *weft_mpi_window_request(const struct weft_mpi_window *window,
                                                               MPI_Request *handle) {
    struct weft_mpi_request *request =
        handle ? weft_mpi_request_reuse(WEFT_MPI_WINDOW_REQUEST, window) : NULL;
    if (request) *handle = (MPI_Request)weft_mpi_handle_of(request);
    return request;
}

WEFT_MPI_SHORTCUT weft_mpi_put_shortcut(const char *function, int *code, const void *buffer,
                                        MPI_Count count, MPI_Datatype datatype, int rank,
                                        MPI_Aint place, MPI_Count target_count,
                                        MPI_Datatype target_datatype, MPI_Win win) {
    struct weft_mpi_plain put;
    if (!weft_mpi_is_plain(&put, buffer, count, datatype, rank, place, target_count,
                           target_datatype, win))
        return false;
    weft_status status =
        weft_put(put.window->window, rank, (uint64_t)place, buffer, (size_t)count * put.type->size);
    *code = weft_mpi_raise_status(put.window, function, status);
    return true;
}

WEFT_MPI_SHORTCUT weft_mpi_get_shortcut(const char *function, int *code, void *buffer,
                                        MPI_Count count, MPI_Datatype datatype, int rank,
                                        MPI_Aint place, MPI_Count target_count,
                                        MPI_Datatype target_datatype, MPI_Win win) {
    struct weft_mpi_plain get;
    if (!weft_mpi_is_plain(&get, buffer, count, datatype, rank, place, target_count,
                           target_datatype, win))
        return false;
    weft_status status =
        weft_get(get.window->window, rank, (uint64_t)place, buffer, (size_t)count * get.type->size);
    *code = weft_mpi_raise_status(get.window, function, status);
    return true;
}

WEFT_MPI_SHORTCUT weft_mpi_accumulate_shortcut(const char *function, int *code, const void *buffer,
                                               MPI_Count count, MPI_Datatype datatype, int rank,
                                               MPI_Aint place, MPI_Count target_count,
                                               MPI_Datatype target_datatype, MPI_Op op,
                                               MPI_Win win) {
    struct weft_mpi_plain plain;
    if (!weft_mpi_is_plain(&plain, buffer, count, datatype, rank, place, target_count,
                           target_datatype, win) ||
        op == MPI_NO_OP || !weft_mpi_is_plain_op(&plain, op))
        return false;
    weft_status status = weft_accumulate(plain.window->window, rank, (uint64_t)place, buffer,
                                         (size_t)count, plain.type->element, plain.op);
    *code = weft_mpi_raise_status(plain.window, function, status);
    return true;
}

WEFT_MPI_SHORTCUT weft_mpi_get_accumulate_shortcut(
    const char *function, int *code, const void *source, MPI_Count source_count,
    MPI_Datatype source_datatype, void *result, MPI_Count count, MPI_Datatype datatype, int rank,
    MPI_Aint place, MPI_Count target_count, MPI_Datatype target_datatype, MPI_Op op, MPI_Win win) {
    struct weft_mpi_plain plain;
    if (!weft_mpi_is_plain(&plain, result, count, datatype, rank, place, target_count,
                           target_datatype, win) ||
        (op != MPI_NO_OP && (!source || source_count != count || source_datatype != datatype)) ||
        !weft_mpi_is_plain_op(&plain, op))
        return false;
    weft_status status = weft_get_accumulate(plain.window->window, rank, (uint64_t)place, source,
                                             result, (size_t)count, plain.type->element, plain.op);
    *code = weft_mpi_raise_status(plain.window, function, status);
    return true;
}

WEFT_MPI_SHORTCUT weft_mpi_fetch_and_op_shortcut(const char *function, int *code,
                                                 const void *source, void *result,
                                                 MPI_Datatype datatype, int rank, MPI_Aint place,
                                                 MPI_Op op, MPI_Win win) {
    struct weft_mpi_plain plain;
    if (!weft_mpi_is_plain(&plain, result, 1, datatype, rank, place, 1, datatype, win) ||
        (!source && op != MPI_NO_OP) || !weft_mpi_is_plain_op(&plain, op))
        return false;
    weft_status status = weft_fetch_and_op(plain.window->window, rank, (uint64_t)place, source,
                                           result, plain.type->element, plain.op);
    *code = weft_mpi_raise_status(plain.window, function, status);
    return true;
}

WEFT_MPI_SHORTCUT weft_mpi_compare_and_swap_shortcut(const char *function, int *code,
                                                     const void *desired, const void *expected,
                                                     void *result, MPI_Datatype datatype, int rank,
                                                     MPI_Aint place, MPI_Win win) {
    struct weft_mpi_plain plain;
    if (!weft_mpi_is_plain(&plain, result, 1, datatype, rank, place, 1, datatype, win) ||
        !desired || !expected || !weft_mpi_is_comparable(plain.type))
        return false;
    weft_status status = weft_compare_and_swap(plain.window->window, rank, (uint64_t)place,
                                               expected, desired, result, plain.type->element);
    *code = weft_mpi_raise_status(plain.window, function, status);
    return true;
}

WEFT_MPI_SHORTCUT weft_mpi_rput_shortcut(const char *function, int *code, const void *buffer,
                                         MPI_Count count, MPI_Datatype datatype, int rank,
                                         MPI_Aint place, MPI_Count target_count,
                                         MPI_Datatype target_datatype, MPI_Win win,
                                         MPI_Request *handle) {
    struct weft_mpi_plain put;
    if (!weft_mpi_is_plain(&put, buffer, count, datatype, rank, place, target_count,
                           target_datatype, win))
        return false;
    struct weft_mpi_request *request = weft_mpi_window_request(put.window, handle);
    if (!request) return false;
    weft_shape shape = {(size_t)count * put.type->size, NULL};
    weft_status status = weft_put_shaped(put.window->window, rank, (uint64_t)place, shape, buffer,
                                         shape, &request->inner);
    *code = status ? weft_mpi_request_fail(function, request, status, handle) : MPI_SUCCESS;
    return true;
}

WEFT_MPI_SHORTCUT weft_mpi_rget_shortcut(const char *function, int *code, void *buffer,
                                         MPI_Count count, MPI_Datatype datatype, int rank,
                                         MPI_Aint place, MPI_Count target_count,
                                         MPI_Datatype target_datatype, MPI_Win win,
                                         MPI_Request *handle) {
    struct weft_mpi_plain get;
    if (!weft_mpi_is_plain(&get, buffer, count, datatype, rank, place, target_count,
                           target_datatype, win))
        return false;
    struct weft_mpi_request *request = weft_mpi_window_request(get.window, handle);
    if (!request) return false;
    weft_shape shape = {(size_t)count * get.type->size, NULL};
    weft_status status = weft_get_shaped(get.window->window, rank, (uint64_t)place, shape, buffer,
                                         shape, &request->inner);
    *code = status ? weft_mpi_request_fail(function, request, status, handle) : MPI_SUCCESS;
    return true;
}

WEFT_MPI_SHORTCUT weft_mpi_raccumulate_shortcut(const char *function, int *code, const void *buffer,
                                                MPI_Count count, MPI_Datatype datatype, int rank,
                                                MPI_Aint place, MPI_Count target_count,
                                                MPI_Datatype target_datatype, MPI_Op op,
                                                MPI_Win win, MPI_Request *handle) {
    struct weft_mpi_plain plain;
    if (!weft_mpi_is_plain(&plain, buffer, count, datatype, rank, place, target_count,
                           target_datatype, win) ||
        op == MPI_NO_OP || !weft_mpi_is_plain_op(&plain, op))
        return false;
    struct weft_mpi_request *request = weft_mpi_window_request(plain.window, handle);
    if (!request) return false;
    weft_shape shape = {(size_t)count, plain.type->layout};
    weft_status status = weft_accumulate_shaped(plain.window->window, rank, (uint64_t)place, shape,
                                                buffer, shape, plain.op, &request->inner);
    *code = status ? weft_mpi_request_fail(function, request, status, handle) : MPI_SUCCESS;
    return true;
}

#endif
