/* The variables and callbacks that are part of MPICH's binary interface. */
#include <mpi.h>

static int unweighted;
static int weights_empty;
int *const MPI_UNWEIGHTED = &unweighted;
int *const MPI_WEIGHTS_EMPTY = &weights_empty;

static int all_handles;
MPI_T_pvar_handle const MPI_T_PVAR_ALL_HANDLES = (MPI_T_pvar_handle)&all_handles;

/* MPICH's Fortran library knows these by name, and may have definitions that take their place. */
WEFT_MPI_API MPI_F08_status MPIR_F08_MPI_STATUS_IGNORE_OBJ, MPIR_F08_MPI_STATUSES_IGNORE_OBJ[1];
WEFT_MPI_API int MPIR_F08_MPI_BOTTOM, MPIR_F08_MPI_IN_PLACE;
WEFT_MPI_API int *MPIR_C_MPI_UNWEIGHTED, *MPIR_C_MPI_WEIGHTS_EMPTY;
WEFT_MPI_API int MPIR_fortran_true = 1, MPIR_fortran_false = 0;

/* An initializer would not reach such a definition. */
__attribute__((constructor)) static void tell_fortran(void) {
    MPIR_C_MPI_UNWEIGHTED = &unweighted;
    MPIR_C_MPI_WEIGHTS_EMPTY = &weights_empty;
}

/* A Fortran library sets these. */
MPI_Fint *MPI_F_STATUS_IGNORE;
MPI_Fint *MPI_F_STATUSES_IGNORE;
MPI_F08_status *MPI_F08_STATUS_IGNORE = &MPIR_F08_MPI_STATUS_IGNORE_OBJ;
MPI_F08_status *MPI_F08_STATUSES_IGNORE = MPIR_F08_MPI_STATUSES_IGNORE_OBJ;

int MPIR_Dup_fn(MPI_Comm comm, int keyval, void *extra_state, void *in, void *out, int *flag) {
    (void)comm, (void)keyval, (void)extra_state;
    *(void **)out = in;
    *flag = 1;
    return MPI_SUCCESS;
}
