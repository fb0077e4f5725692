/* Attributes. Their values and extra states are address-sized, but in the calls of MPI 1. */
#include "procedures.h"

typedef void copy_callback(int *object, int *keyval, void *extra_state, void *in, void *out,
                           int *flag, int *ierror);
typedef void delete_callback(int *object, int *keyval, void *value, void *extra_state, int *ierror);

static int copy_wide(MPI_Comm_copy_attr_function *function, int object, int keyval,
                     void *extra_state, int form, void *value, void **copy, int *flag) {
    (void)form;
    int code = MPI_SUCCESS;
    ((copy_callback *)(weft_fortran_procedure *)function)(&object, &keyval, &extra_state, &value,
                                                          copy, flag, &code);
    return code;
}

static int delete_wide(MPI_Comm_delete_attr_function *function, int object, int keyval, int form,
                       void *value, void *extra_state) {
    (void)form;
    int code = MPI_SUCCESS;
    ((delete_callback *)(weft_fortran_procedure *)function)(&object, &keyval, &value, &extra_state,
                                                            &code);
    return code;
}

static int copy_narrow(MPI_Comm_copy_attr_function *function, int object, int keyval,
                       void *extra_state, int form, void *value, void **copy, int *flag) {
    (void)form;
    int code = MPI_SUCCESS, state = (int)(intptr_t)extra_state, in = (int)(intptr_t)value, out = 0;
    ((copy_callback *)(weft_fortran_procedure *)function)(&object, &keyval, &state, &in, &out, flag,
                                                          &code);
    /* A wider value that is merely passed on keeps its upper half. */
    *copy = out == in ? value : (void *)(intptr_t)out;
    return code;
}

static int delete_narrow(MPI_Comm_delete_attr_function *function, int object, int keyval, int form,
                         void *value, void *extra_state) {
    (void)form;
    int code = MPI_SUCCESS, state = (int)(intptr_t)extra_state, in = (int)(intptr_t)value;
    ((delete_callback *)(weft_fortran_procedure *)function)(&object, &keyval, &in, &state, &code);
    return code;
}

/* In this binary interface, the three kinds of object have callbacks of one type. */
static int create_keyval(__typeof__(PMPI_Comm_create_keyval) *create, weft_fortran_procedure *copy,
                         weft_fortran_procedure *erase, int *keyval, MPI_Aint extra_state) {
    int code = create((MPI_Comm_copy_attr_function *)copy, (MPI_Comm_delete_attr_function *)erase,
                      keyval, (void *)extra_state);
    if (!code) MPII_Keyval_set_proxy(*keyval, copy_wide, delete_wide);
    return code;
}

void mpi_comm_create_keyval_(weft_fortran_procedure *comm_copy_attr_fn,
                             weft_fortran_procedure *comm_delete_attr_fn, int *comm_keyval,
                             const MPI_Aint *extra_state, int *ierror) {
    weft_fortran_return(ierror, create_keyval(PMPI_Comm_create_keyval, comm_copy_attr_fn,
                                              comm_delete_attr_fn, comm_keyval, *extra_state));
}

void mpi_type_create_keyval_(weft_fortran_procedure *type_copy_attr_fn,
                             weft_fortran_procedure *type_delete_attr_fn, int *type_keyval,
                             const MPI_Aint *extra_state, int *ierror) {
    weft_fortran_return(ierror, create_keyval(PMPI_Type_create_keyval, type_copy_attr_fn,
                                              type_delete_attr_fn, type_keyval, *extra_state));
}

void mpi_win_create_keyval_(weft_fortran_procedure *win_copy_attr_fn,
                            weft_fortran_procedure *win_delete_attr_fn, int *win_keyval,
                            const MPI_Aint *extra_state, int *ierror) {
    weft_fortran_return(ierror, create_keyval(PMPI_Win_create_keyval, win_copy_attr_fn,
                                              win_delete_attr_fn, win_keyval, *extra_state));
}

void mpi_keyval_create_(weft_fortran_procedure *copy_fn, weft_fortran_procedure *delete_fn,
                        int *keyval, const int *extra_state, int *ierror) {
    *ierror = create_keyval(PMPI_Keyval_create, copy_fn, delete_fn, keyval, *extra_state);
    if (!*ierror) MPII_Keyval_set_proxy(*keyval, copy_narrow, delete_narrow);
}

void mpi_comm_set_attr_(const int *comm, const int *comm_keyval, const MPI_Aint *attribute_val,
                        int *ierror) {
    weft_fortran_return(
        ierror, MPII_Comm_set_attr(*comm, *comm_keyval, (void *)*attribute_val, MPIR_ATTR_AINT));
}

void mpi_type_set_attr_(const int *datatype, const int *type_keyval, const MPI_Aint *attribute_val,
                        int *ierror) {
    weft_fortran_return(ierror, MPII_Type_set_attr(*datatype, *type_keyval, (void *)*attribute_val,
                                                   MPIR_ATTR_AINT));
}

void mpi_win_set_attr_(const int *win, const int *win_keyval, const MPI_Aint *attribute_val,
                       int *ierror) {
    weft_fortran_return(
        ierror, MPII_Win_set_attr(*win, *win_keyval, (void *)*attribute_val, MPIR_ATTR_AINT));
}

void mpi_attr_put_(const int *comm, const int *keyval, const int *attribute_val, int *ierror) {
    *ierror = MPII_Comm_set_attr(*comm, *keyval, (void *)(intptr_t)*attribute_val, MPIR_ATTR_INT);
}

void mpi_comm_get_attr_(const int *comm, const int *comm_keyval, MPI_Aint *attribute_val, int *flag,
                        int *ierror) {
    weft_fortran_return(
        ierror, MPII_Comm_get_attr(*comm, *comm_keyval, attribute_val, flag, MPIR_ATTR_AINT));
}

void mpi_type_get_attr_(const int *datatype, const int *type_keyval, MPI_Aint *attribute_val,
                        int *flag, int *ierror) {
    weft_fortran_return(
        ierror, MPII_Type_get_attr(*datatype, *type_keyval, attribute_val, flag, MPIR_ATTR_AINT));
}

void mpi_win_get_attr_(const int *win, const int *win_keyval, MPI_Aint *attribute_val, int *flag,
                       int *ierror) {
    weft_fortran_return(ierror,
                        MPII_Win_get_attr(*win, *win_keyval, attribute_val, flag, MPIR_ATTR_AINT));
}

void mpi_attr_get_(const int *comm, const int *keyval, int *attribute_val, int *flag, int *ierror) {
    MPI_Aint value = 0;
    *ierror = MPII_Comm_get_attr(*comm, *keyval, &value, flag, MPIR_ATTR_INT);
    if (!*ierror && *flag) *attribute_val = (int)value;
}
