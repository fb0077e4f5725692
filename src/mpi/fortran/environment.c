/* The calls that take no command line in Fortran, and those that only Fortran has. */
#include "procedures.h"

void mpi_init_(int *ierror) { weft_fortran_return(ierror, PMPI_Init(NULL, NULL)); }

void mpi_init_thread_(const int *required, int *provided, int *ierror) {
    weft_fortran_return(ierror, PMPI_Init_thread(NULL, NULL, *required, provided));
}

void mpi_info_create_env_(int *info, int *ierror) {
    weft_fortran_return(ierror, PMPI_Info_create_env(0, NULL, info));
}

void weft_fortran_sizeof_(const struct weft_fortran_section *x, int *size, int *ierror) {
    *size = (int)x->element_size;
    *ierror = MPI_SUCCESS;
}

/* The call alone does the work: the compiler must assume that it reads and changes the buffer. */
void mpi_f_sync_reg_(void *buf) { (void)buf; }

void mpi_f_sync_reg_f08ts(const void *buf_descriptor) { (void)buf_descriptor; }
