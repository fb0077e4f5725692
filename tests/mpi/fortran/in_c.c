/* What attributes.f90 does in C. */
#include <mpi.h>

MPI_Aint set_in_c_(const MPI_Fint *comm, const int *key);
MPI_Aint read_in_c_(const MPI_Fint *comm, const int *key, const int *size);
int key_from_c_(void);
int is_ignored_in_c_(const MPI_Fint *status);

MPI_Aint set_in_c_(const MPI_Fint *comm, const int *key) {
    static int object;
    MPI_Comm_set_attr(MPI_Comm_f2c(*comm), *key, &object);
    return (MPI_Aint)&object;
}

MPI_Aint read_in_c_(const MPI_Fint *comm, const int *key, const int *size) {
    void *value;
    int found;
    MPI_Comm_get_attr(MPI_Comm_f2c(*comm), *key, &value, &found);
    if (!found) return 0;
    return *size == sizeof(int) ? *(int *)value : *(MPI_Aint *)value;
}

static int copy_if_42(MPI_Comm comm, int key, void *state, void *in, void *out, int *flag) {
    (void)comm, (void)key, (void)state;
    *(void **)out = in;
    *flag = *(MPI_Aint *)in == 42;
    return MPI_SUCCESS;
}

static int expect_42(MPI_Comm comm, int key, void *value, void *state) {
    (void)comm, (void)key, (void)state;
    return *(MPI_Aint *)value == 42 ? MPI_SUCCESS : MPI_ERR_OTHER;
}

int key_from_c_(void) {
    int key;
    MPI_Comm_create_keyval(copy_if_42, expect_42, &key, 0);
    return key;
}

int is_ignored_in_c_(const MPI_Fint *status) { return status == MPI_F_STATUS_IGNORE; }
