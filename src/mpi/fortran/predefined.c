/* The predefined callbacks of attributes. Programs may also call them. */
#include "arguments.h"

typedef void copy_callback(const int *object, const int *keyval, const void *extra_state,
                           const void *in, void *out, int *flag, int *ierror);
typedef void delete_callback(const int *object, const int *keyval, const void *value,
                             const void *extra_state, int *ierror);

WEFT_MPI_API copy_callback mpi_null_copy_fn_, mpi_dup_fn_, mpi_comm_dup_fn_;
WEFT_MPI_API delete_callback mpi_null_delete_fn_;

void mpi_null_copy_fn_(const int *object, const int *keyval, const void *extra_state,
                       const void *in, void *out, int *flag, int *ierror) {
    (void)object, (void)keyval, (void)extra_state, (void)in, (void)out;
    *flag = 0;
    *ierror = MPI_SUCCESS;
}

void mpi_dup_fn_(const int *object, const int *keyval, const void *extra_state, const void *in,
                 void *out, int *flag, int *ierror) {
    (void)object, (void)keyval, (void)extra_state;
    *(int *)out = *(const int *)in;
    *flag = 1;
    *ierror = MPI_SUCCESS;
}

void mpi_comm_dup_fn_(const int *object, const int *keyval, const void *extra_state, const void *in,
                      void *out, int *flag, int *ierror) {
    (void)object, (void)keyval, (void)extra_state;
    *(MPI_Aint *)out = *(const MPI_Aint *)in;
    *flag = 1;
    *ierror = MPI_SUCCESS;
}

void mpi_null_delete_fn_(const int *object, const int *keyval, const void *value,
                         const void *extra_state, int *ierror) {
    (void)object, (void)keyval, (void)value, (void)extra_state;
    *ierror = MPI_SUCCESS;
}

WEFT_MPI_API __attribute__((alias("mpi_null_copy_fn_"))) copy_callback mpi_comm_null_copy_fn_,
    mpi_type_null_copy_fn_, mpi_win_null_copy_fn_;
WEFT_MPI_API __attribute__((alias("mpi_comm_dup_fn_"))) copy_callback mpi_type_dup_fn_,
    mpi_win_dup_fn_;
WEFT_MPI_API __attribute__((alias("mpi_null_delete_fn_"))) delete_callback mpi_comm_null_delete_fn_,
    mpi_type_null_delete_fn_, mpi_win_null_delete_fn_;
