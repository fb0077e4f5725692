/* The functions and variables that packaged programs need at load, though Weft has no use for
 * them. File functions do not return their error quietly, as MPI's default for files would: a
 * program that does not check would lose its output without a word. */
#include "comm.h"

static int unweighted;
static int weights_empty;
int *const MPI_UNWEIGHTED = &unweighted;
int *const MPI_WEIGHTS_EMPTY = &weights_empty;

/* MPICH's Fortran library sets these. */
MPI_Fint *MPI_F_STATUS_IGNORE;
MPI_Fint *MPI_F_STATUSES_IGNORE;

static int refuse(const char *function, MPI_Comm comm) {
    int code = weft_mpi_error(MPI_ERR_UNSUPPORTED_OPERATION, "Weft does not support this function");
    return weft_mpi_raise(weft_mpi_comm_of(comm), function, code);
}

/* No file is ever opened, so the only handle is the null one. */
MPI_Fint MPI_File_c2f(MPI_File file) { return (MPI_Fint)(intptr_t)file; }

MPI_File MPI_File_f2c(MPI_Fint file) { return (MPI_File)(intptr_t)file; }

#pragma GCC diagnostic ignored "-Wunused-parameter"
#define WEFT_MPI_UNSUPPORTED(name, raised_on, parameters)                                          \
    int name parameters { return refuse(#name, raised_on); }
#include "mpi-unsupported.h"
