/* Stands for the MPI that a program was linked with, and must never get its calls. */
#include <stdio.h>

int opal_init_util(int *count, char ***arguments);
int MPI_Init(int *count, char ***arguments);
int MPI_Comm_size(void), MPI_Get_library_version(void), MPI_Finalize(void);

int MPI_Init(int *count, char ***arguments) {
    (void)count, (void)arguments;
#ifdef OPEN_MPI
    opal_init_util(count, arguments);
#endif
    return puts("the other MPI");
}

int MPI_Comm_size(void) { return 0; }
int MPI_Get_library_version(void) { return 0; }
int MPI_Finalize(void) { return 1; }
