/* Reading and setting statuses, which count bytes. */
#include <string.h>

#include "datatype.h"

/* A prefix of some items of a type, in both units. */
struct amount {
    size_t bytes;
    size_t elements;
};

/* Adds to `taken` as many whole items as fit under the limit, up to `most`, and returns how many.
 */
static size_t take_items(struct amount item, size_t most, struct amount limit,
                         struct amount *taken) {
    if (item.bytes == 0) return most;
    size_t count = (limit.bytes - taken->bytes) / item.bytes;
    size_t by_elements = (limit.elements - taken->elements) / item.elements;
    if (count > by_elements) count = by_elements;
    if (count > most) count = most;
    taken->bytes += count * item.bytes;
    taken->elements += count * item.elements;
    return count;
}

static bool take_whole(const struct weft_mpi_type *type, size_t count, struct amount limit,
                       struct amount *taken) {
    struct amount item = {type->size, type->element_count};
    return take_items(item, count, limit, taken) == count;
}

/* Takes the members of one item for as long as they fit. Returns the first that does not. */
static const struct weft_mpi_type *take_members(const struct weft_mpi_type *type,
                                                struct amount limit, struct amount *taken) {
    take_items((struct amount){weft_mpi_pair_head(type), 1}, 1, limit, taken);
    for (int i = 0; i < type->recipe.type_count; i++) {
        const struct weft_mpi_type *member = weft_mpi_type_of(type->recipe.types[i]);
        if (!take_whole(member, weft_mpi_member_items(type, i), limit, taken)) return member;
    }
    return NULL;
}

/* The longest run of whole elements, in items of the type, that fits under the limit. */
static struct amount longest_prefix(const struct weft_mpi_type *type, struct amount limit) {
    struct amount taken = {0};
    if (take_whole(type, SIZE_MAX, limit, &taken)) return taken;
    while (type) type = take_members(type, limit, &taken);
    return taken;
}

static int check_status(const MPI_Status *status) {
    if (status && status != MPI_STATUS_IGNORE) return MPI_SUCCESS;
    return weft_mpi_error(MPI_ERR_ARG, "the status is a null pointer or MPI_STATUS_IGNORE");
}

/* Finds the type, or raises an error. */
static int find(const char *function, const MPI_Status *status, MPI_Datatype handle,
                const struct weft_mpi_type **type) {
    *type = weft_mpi_type_of(handle);
    if (!*type) return weft_mpi_raise_bad_handle(function, WEFT_MPI_DATATYPE, handle);
    return weft_mpi_raise(NULL, function, check_status(status));
}

int MPI_Get_count(const MPI_Status *status, MPI_Datatype datatype, int *count) {
    if (!count) return weft_mpi_raise_null(NULL, __func__, "count");
    const struct weft_mpi_type *type = NULL;
    int code = find(__func__, status, datatype, &type);
    if (code) return code;
    size_t bytes = weft_mpi_status_bytes(status);
    size_t items = type->size ? bytes / type->size : 0;
    *count = items * type->size == bytes && items <= INT_MAX ? (int)items : MPI_UNDEFINED;
    return MPI_SUCCESS;
}

static int get_elements(const char *function, const MPI_Status *status, MPI_Datatype handle,
                        MPI_Count *count) {
    if (!count) return weft_mpi_raise_null(NULL, function, "count");
    const struct weft_mpi_type *type = NULL;
    int code = find(function, status, handle, &type);
    if (code) return code;
    struct amount limit = {weft_mpi_status_bytes(status), SIZE_MAX};
    struct amount taken = longest_prefix(type, limit);
    *count = taken.bytes == limit.bytes ? (MPI_Count)taken.elements : MPI_UNDEFINED;
    return MPI_SUCCESS;
}

int MPI_Get_elements(const MPI_Status *status, MPI_Datatype datatype, int *count) {
    MPI_Count elements = 0;
    int code = get_elements(__func__, status, datatype, count ? &elements : NULL);
    if (!code) *count = elements > INT_MAX ? MPI_UNDEFINED : (int)elements;
    return code;
}

int MPI_Get_elements_x(const MPI_Status *status, MPI_Datatype datatype, MPI_Count *count) {
    return get_elements(__func__, status, datatype, count);
}

static int set_elements(const char *function, MPI_Status *status, MPI_Datatype handle,
                        MPI_Count count) {
    const struct weft_mpi_type *type = NULL;
    int code = find(function, status, handle, &type);
    if (code) return code;
    struct amount taken = longest_prefix(type, (struct amount){INT64_MAX, (size_t)count});
    if (count < 0 || (type->size > 0 && taken.elements != (size_t)count))
        return weft_mpi_raise(
            NULL, function, weft_mpi_error(MPI_ERR_COUNT, "the count %ld is out of range", count));
    weft_mpi_status_set_private(status, taken.bytes, weft_mpi_status_cancelled(status));
    return MPI_SUCCESS;
}

int MPI_Status_set_elements(MPI_Status *status, MPI_Datatype datatype, int count) {
    return set_elements(__func__, status, datatype, count);
}

int MPI_Status_set_elements_x(MPI_Status *status, MPI_Datatype datatype, MPI_Count count) {
    return set_elements(__func__, status, datatype, count);
}

int MPI_Test_cancelled(const MPI_Status *status, int *flag) {
    int code = flag ? check_status(status) : weft_mpi_null_argument("flag");
    if (!code) *flag = weft_mpi_status_cancelled(status);
    return weft_mpi_raise(NULL, __func__, code);
}

int MPI_Status_set_cancelled(MPI_Status *status, int flag) {
    int code = check_status(status);
    if (!code) weft_mpi_status_set_private(status, weft_mpi_status_bytes(status), flag != 0);
    return weft_mpi_raise(NULL, __func__, code);
}

int MPI_Status_c2f(const MPI_Status *c_status, MPI_Fint *f_status) {
    int code = f_status ? check_status(c_status) : weft_mpi_null_argument("f_status");
    if (!code) memcpy(f_status, c_status, sizeof *c_status);
    return weft_mpi_raise(NULL, __func__, code);
}

int MPI_Status_f2c(const MPI_Fint *f_status, MPI_Status *c_status) {
    int code = f_status ? check_status(c_status) : weft_mpi_null_argument("f_status");
    if (!code) memcpy(c_status, f_status, sizeof *c_status);
    return weft_mpi_raise(NULL, __func__, code);
}
