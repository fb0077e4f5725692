#include "section.h"

#include <ISO_Fortran_binding.h>
#include <stdbool.h>

static void add_dimension(struct weft_fortran_section *section, ptrdiff_t extent,
                          ptrdiff_t stride) {
    ptrdiff_t last = section->rank - 1;
    if (last < 0 && stride == section->run) {
        section->run *= extent;
    } else if (last >= 0 && stride == section->strides[last] * section->extents[last]) {
        section->extents[last] *= extent;
    } else {
        section->extents[section->rank] = extent;
        section->strides[section->rank++] = stride;
    }
}

void weft_fortran_describe(const void *descriptor, struct weft_fortran_section *section) {
    const CFI_cdesc_t *array = descriptor;
    section->base = array->base_addr;
    section->element_size = section->run = (ptrdiff_t)array->elem_len;
    section->rank = 0;
    for (int i = 0; i < array->rank && section->run > 0; i++) {
        const CFI_dim_t *dimension = &array->dim[i];
        if (dimension->extent > 1) add_dimension(section, dimension->extent, dimension->sm);
        /* It is empty, or of assumed size and thus contiguous. */
        if (dimension->extent < 1) section->run = section->rank = 0;
    }
}

ptrdiff_t weft_fortran_section_size(const struct weft_fortran_section *section) {
    ptrdiff_t size = section->run;
    for (ptrdiff_t i = 0; i < section->rank; i++) size *= section->extents[i];
    return size;
}

char *weft_fortran_section_run(const struct weft_fortran_section *section, ptrdiff_t number) {
    char *address = section->base;
    ptrdiff_t last = section->rank - 1;
    for (ptrdiff_t i = 0; i < last; i++) {
        address += number % section->extents[i] * section->strides[i];
        number /= section->extents[i];
    }
    return address + number * section->strides[last];
}

/* The datatypes that are made on the way to a section's. */
struct parts {
    int code;
    int count;
    MPI_Datatype types[2 * WEFT_FORTRAN_MAX_RANK + 2];
};

static MPI_Datatype repeat(struct parts *parts, MPI_Count count, MPI_Count stride,
                           MPI_Datatype type) {
    MPI_Datatype *made = &parts->types[parts->count];
    if (!parts->code) parts->code = PMPI_Type_create_hvector_c(count, 1, stride, type, made);
    if (parts->code) return MPI_DATATYPE_NULL;
    parts->count++;
    return *made;
}

/* The count is written in the mixed radix of the extents. Each digit stands for so many whole
 * slices of its dimension. */
static int pick(const struct weft_fortran_section *section, MPI_Count count, MPI_Datatype type,
                MPI_Count extent, MPI_Datatype *result) {
    enum { MOST = WEFT_FORTRAN_MAX_RANK + 1 };
    MPI_Count ones[MOST], offsets[MOST], offset = 0;
    MPI_Datatype digits[MOST];
    struct parts parts = {0};
    int first = MOST;
    for (ptrdiff_t i = -1; count > 0; i++) {
        MPI_Count radix = i < 0 ? section->run / extent : section->extents[i];
        MPI_Count stride = i < 0 ? extent : section->strides[i];
        MPI_Count digit = i == section->rank - 1 ? count : count % radix;
        count = (count - digit) / radix;
        if (digit > 0) {
            offset += digit * stride;
            first--;
            ones[first] = 1;
            offsets[first] = -offset;
            digits[first] = repeat(&parts, digit, stride, type);
        }
        if (count > 0 && radix > 1) type = repeat(&parts, radix, stride, type);
    }
    for (int i = first; i < MOST; i++) offsets[i] += offset;
    int code = parts.code ? parts.code
                          : PMPI_Type_create_struct_c(MOST - first, ones + first, offsets + first,
                                                      digits + first, result);
    while (parts.count > 0) PMPI_Type_free(&parts.types[--parts.count]);
    return code ? code : PMPI_Type_commit(result);
}

static int combiner_of(MPI_Datatype type) {
    MPI_Count unused;
    int combiner = MPI_COMBINER_NAMED;
    PMPI_Type_get_envelope_c(type, &unused, &unused, &unused, &unused, &combiner);
    return combiner;
}

static bool is_derived(MPI_Datatype type) {
    int combiner = combiner_of(type);
    return combiner != MPI_COMBINER_NAMED && combiner != MPI_COMBINER_F90_INTEGER &&
           combiner != MPI_COMBINER_F90_REAL && combiner != MPI_COMBINER_F90_COMPLEX;
}

/* An item that spans several runs may be a mere repetition of smaller ones. */
static int pick_smaller(const struct weft_fortran_section *section, MPI_Count count,
                        MPI_Datatype type, MPI_Datatype *result) {
    int combiner = combiner_of(type);
    if (combiner != MPI_COMBINER_CONTIGUOUS && combiner != MPI_COMBINER_DUP) return MPI_SUCCESS;
    int times = 1;
    MPI_Count large_times = 1;
    MPI_Datatype smaller;
    int code = PMPI_Type_get_contents_c(type, 1, 0, 1, 1, &times, NULL, &large_times, &smaller);
    if (code) return code;
    code = weft_fortran_section_type(section, count * times * large_times, smaller, result);
    if (is_derived(smaller)) PMPI_Type_free(&smaller);
    return code;
}

int weft_fortran_section_type(const struct weft_fortran_section *section, MPI_Count count,
                              MPI_Datatype type, MPI_Datatype *result) {
    MPI_Count lower, extent, first, span;
    *result = MPI_DATATYPE_NULL;
    int code = PMPI_Type_get_extent_c(type, &lower, &extent);
    if (!code) code = PMPI_Type_get_true_extent_c(type, &first, &span);
    if (code) return code;
    if (first >= 0 && first + span <= extent && section->run % extent == 0)
        return pick(section, count, type, extent, result);
    return pick_smaller(section, count, type, result);
}
