#include "call.h"

#include <pthread.h>
#include <stdio.h>

/* One error code serves all refusals, with the text of the latest. */
static int refusal_code = MPI_ERR_BUFFER;

static void add_refusal_code(void) { PMPI_Add_error_code(MPI_ERR_BUFFER, &refusal_code); }

static void refuse(struct weft_fortran_call *call, const char *reason) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (call->code) return;
    pthread_once(&once, add_refusal_code);
    char text[MPI_MAX_ERROR_STRING];
    snprintf(text, sizeof text, "%s: %s", call->name, reason);
    PMPI_Add_error_string(refusal_code, text);
    call->code = call->raise(call->owner, refusal_code);
}

static void *add_copy(struct weft_fortran_call *call, const struct weft_fortran_section *section,
                      ptrdiff_t size, bool is_written) {
    if (call->code) return NULL;
    struct weft_fortran_copy *copy = weft_fortran_copy_new(section, (size_t)size, is_written);
    if (!copy) {
        call->code = call->raise(call->owner, MPI_ERR_NO_MEM);
        return NULL;
    }
    copy->next = call->copies;
    call->copies = copy;
    return copy->data;
}

/* Where the items end, counted from the buffer's start; -1 if they do not lie in the section. */
static MPI_Count end_of(struct weft_fortran_call *call, const struct weft_fortran_section *section,
                        MPI_Count count, MPI_Datatype type) {
    MPI_Count lower, extent, first, span, shift;
    call->code = PMPI_Type_get_extent_c(type, &lower, &extent);
    if (!call->code) call->code = PMPI_Type_get_true_extent_c(type, &first, &span);
    if (call->code || span == 0) return 0;
    if (__builtin_mul_overflow(count - 1, extent, &shift) || first < 0 || shift < -first) return -1;
    if (shift < 0) shift = 0;
    return shift <= weft_fortran_section_size(section) - first - span ? first + span + shift : -1;
}

struct weft_fortran_data weft_fortran_data(struct weft_fortran_call *call,
                                           const struct weft_fortran_section *section,
                                           MPI_Count count, MPI_Datatype type, bool is_written) {
    struct weft_fortran_data data = {weft_fortran_buffer(section->base), count, type};
    if (section->rank == 0 || count <= 0 || type == MPI_DATATYPE_NULL || call->code) return data;
    MPI_Count end = end_of(call, section, count, type);
    if (end < 0) refuse(call, "the count and the datatype reach outside the array section");
    if (end <= section->run) return data;
    MPI_Datatype picked;
    call->code = weft_fortran_section_type(section, count, type, &picked);
    if (call->code) return data;
    if (picked != MPI_DATATYPE_NULL) {
        call->types[call->type_count++] = picked;
        return (struct weft_fortran_data){section->base, 1, picked};
    }
    if (call->lifetime == WEFT_FORTRAN_UNKNOWN)
        refuse(call, "an item of the datatype spans a gap in the array section; pass a contiguous "
                     "array, or a datatype that fits the section's elements");
    data.address = add_copy(call, section, end, is_written);
    return data;
}

void *weft_fortran_copy(struct weft_fortran_call *call, const struct weft_fortran_section *section,
                        bool is_written) {
    if (section->rank == 0) return weft_fortran_buffer(section->base);
    return add_copy(call, section, weft_fortran_section_size(section), is_written);
}

void *weft_fortran_item(struct weft_fortran_call *call, const struct weft_fortran_section *section,
                        MPI_Datatype type) {
    if (section->rank > 0 && !call->code) {
        MPI_Count end = end_of(call, section, 1, type);
        if (end < 0 || end > section->run)
            refuse(call, "the item spans a gap in the array section");
    }
    return weft_fortran_buffer(section->base);
}

void *weft_fortran_memory(struct weft_fortran_call *call,
                          const struct weft_fortran_section *section) {
    if (section->rank > 0) refuse(call, "the array section must be contiguous");
    return weft_fortran_buffer(section->base);
}

static void on_start(void *copies) { weft_fortran_copies_read(copies); }
static void on_completion(void *copies) { weft_fortran_copies_write_back(copies); }
static void on_free(void *copies) { weft_fortran_copies_free(copies); }

int weft_fortran_finish(struct weft_fortran_call *call, int code, const MPI_Request *request) {
    while (call->type_count > 0) PMPI_Type_free(&call->types[--call->type_count]);
    if (!call->copies) return code;
    if (request && !code)
        return MPII_Request_watch(*request, on_start, on_completion, on_free, call->copies);
    /* A call that fails may have received something, as with a truncated message. */
    weft_fortran_copies_write_back(call->copies);
    weft_fortran_copies_free(call->copies);
    return code;
}
