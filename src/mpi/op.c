#include "op.h"

#include <stdlib.h>

static int find(MPI_Op handle, struct weft_mpi_op *op) {
    unsigned slot = weft_mpi_op_slot(handle);
    if (slot < WEFT_MPI_OP_COUNT) {
        weft_op predefined = weft_mpi_op_in_slot(slot);
        bool is_reduction = predefined != WEFT_REPLACE && predefined != WEFT_NO_OP;
        *op = (struct weft_mpi_op){.op = predefined, .is_commutative = is_reduction};
        return MPI_SUCCESS;
    }
    const struct weft_mpi_op *created = weft_mpi_handle_object(WEFT_MPI_OP, handle);
    if (!created) return weft_mpi_bad_handle(WEFT_MPI_OP, handle);
    *op = *created;
    return MPI_SUCCESS;
}

static int check_defined(weft_op op, const struct weft_mpi_type *type) {
    if (type->operations >> op & 1) return MPI_SUCCESS;
    return weft_mpi_error(MPI_ERR_OP, "the operation is not defined on %s",
                          type->object.name[0] ? type->object.name : "the datatype's elements");
}

int weft_mpi_check_reduction(MPI_Op handle, const struct weft_mpi_type *type,
                             struct weft_mpi_op *op) {
    int code = find(handle, op);
    if (code || op->function) return code;
    if (op->op == WEFT_REPLACE || op->op == WEFT_NO_OP)
        return weft_mpi_error(MPI_ERR_OP, "MPI_REPLACE and MPI_NO_OP are for one-sided calls only");
    return check_defined(op->op, type);
}

int weft_mpi_check_accumulation(MPI_Op handle, const struct weft_mpi_type *type, weft_op *op) {
    struct weft_mpi_op found = {0};
    int code = find(handle, &found);
    if (code) return code;
    if (found.function)
        return weft_mpi_error(MPI_ERR_OP, "one-sided calls take predefined operations only");
    if (type->element == WEFT_MIXED)
        return weft_mpi_error(MPI_ERR_TYPE, "the datatype's elements are not all of one type");
    *op = found.op;
    return check_defined(found.op, type);
}

/* Copies the items' elements into an array of them, or back, by way of packed bytes. */
static int convert(const void *from, size_t from_count, const weft_layout *from_layout,
                   void *packed, void *to, size_t to_count, const weft_layout *to_layout) {
    weft_status status = weft_pack(from, from_count, from_layout, packed);
    return weft_mpi_code(status == WEFT_OK ? weft_unpack(packed, to, to_count, to_layout) : status);
}

/* A predefined operation on a derived type. */
static int reduce_scattered(weft_op op, const void *in, void *inout, size_t count,
                            const struct weft_mpi_type *type) {
    const weft_layout *element = weft_layout_of(type->element);
    weft_layout_info info;
    weft_layout_describe(element, &info);
    size_t length = count * type->size / info.size;
    void *packed = calloc(length, info.size);
    void *source = calloc(length, (size_t)info.extent);
    void *target = calloc(length, (size_t)info.extent);
    int code = packed && source && target ? MPI_SUCCESS : weft_mpi_no_memory();
    if (!code) code = convert(in, count, type->layout, packed, source, length, element);
    if (!code) code = convert(inout, count, type->layout, packed, target, length, element);
    if (!code) code = weft_mpi_code(weft_reduce_local(source, target, length, type->element, op));
    if (!code) code = convert(target, length, element, packed, inout, count, type->layout);
    free(packed);
    free(source);
    free(target);
    return code;
}

/* inout = in op inout, on `count` items that are laid out as the type says. */
static int reduce(const struct weft_mpi_op *op, const void *in, void *inout, int count,
                  const struct weft_mpi_type *type) {
    if (count == 0 || type->size == 0) return MPI_SUCCESS;
    if (op->function) {
        MPI_Datatype handle = type->object.handle;
        op->function((void *)in, inout, &count, &handle);
        return MPI_SUCCESS;
    }
    if (!type->is_predefined) return reduce_scattered(op->op, in, inout, (size_t)count, type);
    return weft_mpi_code(weft_reduce_local(in, inout, (size_t)count, type->element, op->op));
}

/* A reduction that the program leaves pending may go on after MPI_Finalize has freed its type. No
 * collective has more items than an int holds. */
void weft_mpi_combine(const void *earlier, void *later, size_t count, void *context) {
    const struct weft_mpi_combiner *combiner = context;
    struct weft_mpi_op op = {.function = combiner->function};
    if (weft_mpi_is_running()) reduce(&op, earlier, later, (int)count, combiner->type);
}

struct weft_mpi_combiner *weft_mpi_combiner_copy(const struct weft_mpi_combiner *combiner) {
    struct weft_mpi_combiner *copy = malloc(sizeof *copy);
    if (!copy) return NULL;
    *copy = *combiner;
    weft_mpi_type_retain(copy->type);
    return copy;
}

static void free_combiner(const weft_request_info *info, void *context) {
    (void)info;
    struct weft_mpi_combiner *combiner = context;
    if (weft_mpi_is_running()) weft_mpi_type_release(combiner->type);
    free(combiner);
}

void weft_mpi_combiner_free(struct weft_mpi_combiner *combiner, weft_request *user) {
    if (!combiner) return;
    if (user)
        weft_request_on_completion(user, free_combiner, combiner);
    else
        free_combiner(NULL, combiner);
}

void weft_mpi_ops_stop(void) { weft_mpi_handles_clear(WEFT_MPI_OP, free); }

int MPI_Op_create(MPI_User_function *user_fn, int commute, MPI_Op *op) {
    if (!user_fn || !op) return weft_mpi_raise_null(NULL, __func__, "user_fn or op");
    struct weft_mpi_op *created = malloc(sizeof *created);
    int code = weft_mpi_handle_adopt(WEFT_MPI_OP, created, op);
    if (!code) *created = (struct weft_mpi_op){.function = user_fn, .is_commutative = commute != 0};
    return weft_mpi_raise(NULL, __func__, code);
}

int MPI_Op_free(MPI_Op *op) {
    if (!op) return weft_mpi_raise_null(NULL, __func__, "op");
    struct weft_mpi_op found = {0};
    int code = find(*op, &found);
    if (!code && !found.function)
        code = weft_mpi_error(MPI_ERR_OP, "a predefined operation cannot be freed");
    if (code) return weft_mpi_raise(NULL, __func__, code);
    weft_mpi_handle_destroy(WEFT_MPI_OP, *op);
    *op = MPI_OP_NULL;
    return MPI_SUCCESS;
}

int MPI_Op_commutative(MPI_Op op, int *commute) {
    if (!commute) return weft_mpi_raise_null(NULL, __func__, "commute");
    struct weft_mpi_op found = {0};
    int code = find(op, &found);
    if (!code) *commute = found.is_commutative;
    return weft_mpi_raise(NULL, __func__, code);
}

int MPI_Reduce_local(const void *inbuf, void *inoutbuf, int count, MPI_Datatype datatype,
                     MPI_Op op) {
    struct weft_mpi_type *type = NULL;
    struct weft_mpi_op found = {0};
    int code = weft_mpi_check_data(inbuf, count, datatype, &type);
    if (!code) code = weft_mpi_check_data(inoutbuf, count, datatype, &type);
    bool is_aliased = inbuf == inoutbuf || inbuf == MPI_IN_PLACE || inoutbuf == MPI_IN_PLACE;
    if (!code && is_aliased && count > 0 && type->size > 0)
        code = weft_mpi_error(MPI_ERR_BUFFER, "it needs two different buffers");
    if (!code) code = weft_mpi_check_reduction(op, type, &found);
    if (!code) code = reduce(&found, inbuf, inoutbuf, count, type);
    return weft_mpi_raise(NULL, __func__, code);
}
