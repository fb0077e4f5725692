/* What MPI_Abi_ tells a binding about the types of C and Fortran. */
#include <stdint.h>
#include <stdlib.h>

#include "mpi/check.h"

static long size_in(MPI_Info info, const char *key) {
    char value[8] = "";
    OK(MPI_Info_get_string(info, key, &(int){sizeof value}, value, &(int){0}));
    return strtol(value, NULL, 10);
}

static int size_of(MPI_Datatype type) {
    int size = 0;
    OK(MPI_Type_size(type, &size));
    return size;
}

static void sizes(void) {
    int major = 0, minor = 0;
    OK(MPI_Abi_get_version(&major, &minor));
    CHECK(major == -1 && minor == -1);
    MPI_Info info;
    OK(MPI_Abi_get_info(&info));
    CHECK_EQUAL(size_in(info, "mpi_aint_size"), sizeof(MPI_Aint));
    CHECK_EQUAL(size_in(info, "mpi_count_size"), sizeof(MPI_Count));
    CHECK_EQUAL(size_in(info, "mpi_offset_size"), sizeof(MPI_Offset));
    OK(MPI_Info_free(&info));
    OK(MPI_Abi_get_fortran_info(&info));
    CHECK_EQUAL(size_in(info, "mpi_logical_size"), size_of(MPI_LOGICAL));
    CHECK_EQUAL(size_in(info, "mpi_integer_size"), size_of(MPI_INTEGER));
    CHECK_EQUAL(size_in(info, "mpi_real_size"), size_of(MPI_REAL));
    CHECK_EQUAL(size_in(info, "mpi_double_precision_size"), size_of(MPI_DOUBLE_PRECISION));
    FAILS(MPI_Abi_set_fortran_info(info), MPI_ERR_ABI, "set already");
    OK(MPI_Info_free(&info));
}

static void logicals(void) {
    int16_t values[3] = {-1, -1, -1};
    int is_set = 0;
    OK(MPI_Abi_get_fortran_booleans(2, &values[0], &values[1], &is_set));
    CHECK(is_set && values[0] == 1 && values[1] == 0 && values[2] == -1);
    FAILS(MPI_Abi_get_fortran_booleans(3, &values[0], &values[1], &is_set), MPI_ERR_ARG, "3 bytes");
    FAILS(MPI_Abi_set_fortran_booleans(2, &values[0], &values[1]), MPI_ERR_ABI, "set already");
}

int main(int argc, char **argv) {
    static const struct mpi_case cases[] = {{"sizes", sizes}, {"logicals", logicals}, {0}};
    return run_mpi_cases(argc, argv, (const struct mpi_case *const[]){cases, NULL},
                         MPI_THREAD_SINGLE);
}
