/* A profiling layer. */
#include <mpi.h>
#include <stdio.h>

int MPI_Finalize(void) {
    puts("profiled");
    return PMPI_Finalize();
}
