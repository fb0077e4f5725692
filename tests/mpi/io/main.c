/* The cases for file I/O. Most need four ranks. */
#include "mpi/io/support.h"

int main(int argc, char **argv) {
    const struct mpi_case *const lists[] = {file_cases,  pointer_cases,        model_cases,
                                            fault_cases, representation_cases, nonblocking_cases,
                                            NULL};
    return run_mpi_cases(argc, argv, lists, MPI_THREAD_SINGLE);
}
