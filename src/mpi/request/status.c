/* Reading and setting statuses, which count bytes. */
#include "request/status.h"

#include <string.h>

#include "datatype/datatype.h"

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
    for (size_t i = 0; i < type->recipe.type_count; i++) {
        const struct weft_mpi_type *member = type->recipe.types[i];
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

int weft_mpi_no_status(void) {
    return weft_mpi_error(MPI_ERR_ARG, "the status is a null pointer or MPI_STATUS_IGNORE");
}

int weft_mpi_get_count(const MPI_Status *status, struct weft_mpi_type *type, MPI_Count *count) {
    size_t bytes = weft_mpi_status_bytes(status);
    size_t items = type->size ? bytes / type->size : 0;
    *count = items * type->size == bytes ? (MPI_Count)items : MPI_UNDEFINED;
    return MPI_SUCCESS;
}

int weft_mpi_get_elements(const MPI_Status *status, struct weft_mpi_type *type, MPI_Count *count) {
    struct amount limit = {weft_mpi_status_bytes(status), SIZE_MAX};
    struct amount taken = longest_prefix(type, limit);
    *count = taken.bytes == limit.bytes ? (MPI_Count)taken.elements : MPI_UNDEFINED;
    return MPI_SUCCESS;
}

int weft_mpi_status_set_elements(MPI_Status *status, struct weft_mpi_type *type, MPI_Count count) {
    struct amount taken = longest_prefix(type, (struct amount){INT64_MAX, (size_t)count});
    if (count < 0 || (type->size > 0 && taken.elements != (size_t)count))
        return weft_mpi_error(MPI_ERR_COUNT, "the count %ld is out of range", count);
    weft_mpi_status_set_private(status, taken.bytes, weft_mpi_status_cancelled(status));
    return MPI_SUCCESS;
}

int weft_mpi_test_cancelled(const MPI_Status *status, int *flag) {
    *flag = weft_mpi_status_cancelled(status);
    return MPI_SUCCESS;
}

int weft_mpi_status_set_cancelled(MPI_Status *status, int flag) {
    weft_mpi_status_set_private(status, weft_mpi_status_bytes(status), flag != 0);
    return MPI_SUCCESS;
}

int weft_mpi_status_copy(const void *from, void *to) {
    if (!from || !to) return weft_mpi_no_status();
    memcpy(to, from, sizeof(MPI_Status));
    return MPI_SUCCESS;
}
