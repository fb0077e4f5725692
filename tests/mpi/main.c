/* The cases for the front end's objects and one-sided calls. They need four ranks. */
#include <stddef.h>

#include "mpi/cases.h"

int main(int argc, char **argv) {
    const struct mpi_case *const lists[] = {
        object_cases,   communicator_cases, datatype_cases, window_cases,
        onesided_cases, topology_cases,     form_cases,     NULL};
    return run_mpi_cases(argc, argv, lists, MPI_THREAD_SINGLE);
}
