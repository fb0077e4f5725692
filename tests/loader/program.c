/* Prints which library runs it and on how many ranks. As a library, `main` is its entry too. */
#include <mpi.h>
#include <stdio.h>

int main(void) {
    char library[MPI_MAX_LIBRARY_VERSION_STRING];
    int length = 0;
    int size = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Get_library_version(library, &length);
    printf("%.4s %d\n", library, size);
    return MPI_Finalize();
}
