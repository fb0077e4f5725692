/* What MPI_Abi_ tells about the binary interface. Fortran's types are those of gfortran's defaults,
 * whether or not Weft's own bindings are built, so a program cannot set them. */
#include <string.h>

#include "object/info.h"

int weft_mpi_abi_get_version(int *major, int *minor) {
#ifdef MPI_ABI_VERSION
    *major = MPI_ABI_VERSION;
    *minor = MPI_ABI_SUBVERSION;
#else
    *major = *minor = -1;
#endif
    return MPI_SUCCESS;
}

int weft_mpi_abi_get_info(struct weft_mpi_info **info) {
    _Static_assert(sizeof(MPI_Aint) == 8 && sizeof(MPI_Count) == 8 && sizeof(MPI_Offset) == 8,
                   "the sizes below");
    static const char *const pairs[] = {
        "mpi_aint_size", "8", "mpi_count_size", "8", "mpi_offset_size", "8", NULL};
    return weft_mpi_info_from(pairs, info);
}

int weft_mpi_abi_get_fortran_info(struct weft_mpi_info **info) {
    /* Half precision can be sent but not reduced, so it does not count as supported. */
    // clang-format off
    static const char *const pairs[] = {
        "mpi_logical_size", "4",              "mpi_integer_size", "4",
        "mpi_real_size", "4",                 "mpi_double_precision_size", "8",
        "mpi_logical1_supported", "true",     "mpi_logical2_supported", "true",
        "mpi_logical4_supported", "true",     "mpi_logical8_supported", "true",
        "mpi_logical16_supported", "true",    "mpi_integer1_supported", "true",
        "mpi_integer2_supported", "true",     "mpi_integer4_supported", "true",
        "mpi_integer8_supported", "true",     "mpi_integer16_supported", "true",
        "mpi_real2_supported", "false",       "mpi_real4_supported", "true",
        "mpi_real8_supported", "true",        "mpi_real16_supported", "true",
        "mpi_complex4_supported", "false",    "mpi_complex8_supported", "true",
        "mpi_complex16_supported", "true",    "mpi_complex32_supported", "true",
        "mpi_double_complex_supported", "true", NULL};
    // clang-format on
    return weft_mpi_info_from(pairs, info);
}

int weft_mpi_abi_set_fortran_info(struct weft_mpi_info *info) {
    (void)info;
    return weft_mpi_error(MPI_ERR_ABI, "Fortran's types are set already; "
                                       "MPI_Abi_get_fortran_info tells them");
}

int weft_mpi_abi_get_fortran_booleans(int size, void *logical_true, void *logical_false,
                                      int *is_set) {
    if (size != 1 && size != 2 && size != 4 && size != 8 && size != 16)
        return weft_mpi_error(MPI_ERR_ARG, "no LOGICAL has %d bytes", size);
    memset(logical_false, 0, (size_t)size);
    memset(logical_true, 0, (size_t)size);
    ((char *)logical_true)[__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? 0 : size - 1] = 1;
    *is_set = true;
    return MPI_SUCCESS;
}

int weft_mpi_abi_set_fortran_booleans(int size, void *logical_true, void *logical_false) {
    (void)size, (void)logical_true, (void)logical_false;
    return weft_mpi_error(MPI_ERR_ABI, "Fortran's logical values are set already, to 1 and 0");
}
