#include "collective/op.h"

#include <stdlib.h>

#define PREDEFINED(handle, op)                                                                     \
    [op] = {WEFT_MPI_NUMBER(handle), op, true, .is_commutative = (op) < WEFT_REPLACE}

struct weft_mpi_op weft_mpi_predefined_ops[] = {
    PREDEFINED(MPI_SUM, WEFT_SUM),
    PREDEFINED(MPI_PROD, WEFT_PRODUCT),
    PREDEFINED(MPI_MIN, WEFT_MIN),
    PREDEFINED(MPI_MAX, WEFT_MAX),
    PREDEFINED(MPI_LAND, WEFT_LOGICAL_AND),
    PREDEFINED(MPI_LOR, WEFT_LOGICAL_OR),
    PREDEFINED(MPI_LXOR, WEFT_LOGICAL_XOR),
    PREDEFINED(MPI_BAND, WEFT_BIT_AND),
    PREDEFINED(MPI_BOR, WEFT_BIT_OR),
    PREDEFINED(MPI_BXOR, WEFT_BIT_XOR),
    PREDEFINED(MPI_MINLOC, WEFT_MIN_LOCATION),
    PREDEFINED(MPI_MAXLOC, WEFT_MAX_LOCATION),
    PREDEFINED(MPI_REPLACE, WEFT_REPLACE),
    PREDEFINED(MPI_NO_OP, WEFT_NO_OP),
};

static int check_defined(weft_op op, const struct weft_mpi_type *type) {
    if (type->operations >> op & 1) return MPI_SUCCESS;
    return weft_mpi_error(MPI_ERR_OP, "the operation is not defined on %s",
                          type->object.name[0] ? type->object.name : "the datatype's elements");
}

int weft_mpi_check_reduction(const struct weft_mpi_op *op, const struct weft_mpi_type *type) {
    if (!op) return weft_mpi_no_object(WEFT_MPI_OP);
    if (!op->is_predefined) return MPI_SUCCESS;
    if (op->op == WEFT_REPLACE || op->op == WEFT_NO_OP)
        return weft_mpi_error(MPI_ERR_OP, "MPI_REPLACE and MPI_NO_OP are for one-sided calls only");
    return check_defined(op->op, type);
}

int weft_mpi_check_accumulation(const struct weft_mpi_op *op, const struct weft_mpi_type *type) {
    if (!op->is_predefined)
        return weft_mpi_error(MPI_ERR_OP, "one-sided calls take predefined operations only");
    if (type->element == WEFT_MIXED)
        return weft_mpi_error(MPI_ERR_TYPE, "the datatype's elements are not all of one type");
    return check_defined(op->op, type);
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

/* A function that counts with an int gets a long array in pieces. */
static void call_function(const struct weft_mpi_user_function *function, void *in, void *inout,
                          MPI_Count count, const struct weft_mpi_type *type) {
    MPI_Datatype handle = (MPI_Datatype)weft_mpi_handle_of(type);
    if (function->with_state) function->with_state(in, inout, count, handle, function->state);
    if (function->large) function->large(in, inout, &count, &handle);
    for (MPI_Count done = 0; function->plain && done < count; done += INT_MAX) {
        int length = count - done < INT_MAX ? (int)(count - done) : INT_MAX;
        function->plain(weft_mpi_offset(in, done * type->extent),
                        weft_mpi_offset(inout, done * type->extent), &length, &handle);
    }
}

/* inout = in op inout, on `count` items that are laid out as the type says. */
static int reduce(const struct weft_mpi_op *op, const void *in, void *inout, size_t count,
                  const struct weft_mpi_type *type) {
    if (count == 0 || type->size == 0) return MPI_SUCCESS;
    if (!op->is_predefined) {
        call_function(&op->function, (void *)in, inout, (MPI_Count)count, type);
        return MPI_SUCCESS;
    }
    if (!type->is_predefined) return reduce_scattered(op->op, in, inout, count, type);
    return weft_mpi_code(weft_reduce_local(in, inout, count, type->element, op->op));
}

/* A reduction that the program leaves pending may go on after MPI_Finalize has freed its type. */
void weft_mpi_combine(const void *earlier, void *later, size_t count, void *context) {
    const struct weft_mpi_combiner *combiner = context;
    if (weft_mpi_is_running()) reduce(combiner->op, earlier, later, count, combiner->type);
}

static void release(struct weft_mpi_op *op) {
    if (--op->references > 0) return;
    if (op->function.destructor) op->function.destructor(op->function.state);
    free(op);
}

struct weft_mpi_combiner *weft_mpi_combiner_copy(const struct weft_mpi_combiner *combiner) {
    struct weft_mpi_combiner *copy = malloc(sizeof *copy);
    if (!copy) return NULL;
    *copy = *combiner;
    copy->op->references++;
    weft_mpi_type_retain(copy->type);
    return copy;
}

static void free_combiner(const weft_request_info *info, void *context) {
    (void)info;
    struct weft_mpi_combiner *combiner = context;
    if (weft_mpi_is_running()) weft_mpi_type_release(combiner->type);
    release(combiner->op);
    free(combiner);
}

void weft_mpi_combiner_free(struct weft_mpi_combiner *combiner, weft_request *user) {
    if (!combiner) return;
    if (user)
        weft_request_on_completion(user, free_combiner, combiner);
    else
        free_combiner(NULL, combiner);
}

static void release_left(void *op) { release(op); }

void weft_mpi_ops_stop(void) { weft_mpi_handles_clear(WEFT_MPI_OP, release_left); }

int weft_mpi_op_from(struct weft_mpi_user_function function, int commutes,
                     struct weft_mpi_op **op) {
    if (!function.plain && !function.large && !function.with_state)
        return weft_mpi_null_argument("user_fn");
    struct weft_mpi_op *made = malloc(sizeof *made);
    if (made)
        *made = (struct weft_mpi_op){
            .is_commutative = commutes != 0, .references = 1, .function = function};
    int code = weft_mpi_handle_adopt(WEFT_MPI_OP, made);
    if (!code) *op = made;
    return code;
}

int weft_mpi_op_create(MPI_User_function *function, int commutes, struct weft_mpi_op **op) {
    return weft_mpi_op_from((struct weft_mpi_user_function){.plain = function}, commutes, op);
}

int weft_mpi_op_create_c(MPI_User_function_c *function, int commutes, struct weft_mpi_op **op) {
    return weft_mpi_op_from((struct weft_mpi_user_function){.large = function}, commutes, op);
}

int weft_mpi_op_free(struct weft_mpi_op **op) {
    if ((*op)->is_predefined)
        return weft_mpi_error(MPI_ERR_OP, "a predefined operation cannot be freed");
    weft_mpi_handle_free(WEFT_MPI_OP, (*op)->handle);
    release(*op);
    *op = NULL;
    return MPI_SUCCESS;
}

int weft_mpi_op_commutative(struct weft_mpi_op *op, int *commutes) {
    *commutes = op->is_commutative;
    return MPI_SUCCESS;
}

int weft_mpi_reduce_local(const void *in, void *inout, MPI_Count count, struct weft_mpi_type *type,
                          struct weft_mpi_op *op) {
    struct weft_mpi_data data;
    int code = weft_mpi_data_from(&data, in, count, type);
    if (!code) code = weft_mpi_data_from(&data, inout, count, type);
    if (!code && in == inout && weft_mpi_bytes(&data) > 0)
        code = weft_mpi_error(MPI_ERR_BUFFER, "it needs two different buffers");
    if (!code) code = weft_mpi_check_reduction(op, type);
    return code ? code : reduce(op, in, inout, (size_t)count, type);
}
