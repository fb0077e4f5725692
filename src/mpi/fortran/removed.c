/* The datatype calls that MPI 3 removed, which have default integers for addresses. */
#include "procedures.h"

/* Only the low half fits, which is enough for the differences that programs take. */
void mpi_address_(void *location, int *address, int *ierror) {
    MPI_Aint wide = 0;
    *ierror = PMPI_Address(weft_fortran_buffer(location), &wide);
    *address = (int)wide;
}

/* Without memory it is null, which C's function then refuses. */
static MPI_Aint *widen(const int *displacements, int count) {
    MPI_Aint *wide = count > 0 ? calloc((size_t)count, sizeof *wide) : NULL;
    for (int i = 0; wide && i < count; i++) wide[i] = displacements[i];
    return wide;
}

void mpi_type_hindexed_(const int *count, int *array_of_blocklengths, int *array_of_displacements,
                        const int *oldtype, int *newtype, int *ierror) {
    MPI_Aint *wide = widen(array_of_displacements, *count);
    *ierror = PMPI_Type_hindexed(*count, array_of_blocklengths, wide, *oldtype, newtype);
    free(wide);
}

void mpi_type_struct_(const int *count, int *array_of_blocklengths, int *array_of_displacements,
                      int *array_of_types, int *newtype, int *ierror) {
    MPI_Aint *wide = widen(array_of_displacements, *count);
    *ierror = PMPI_Type_struct(*count, array_of_blocklengths, wide, array_of_types, newtype);
    free(wide);
}

static int ask(int (*query)(MPI_Datatype, MPI_Aint *), MPI_Datatype datatype, int *answer) {
    MPI_Aint wide = 0;
    int code = query(datatype, &wide);
    *answer = wide == (int)wide ? (int)wide : MPI_UNDEFINED;
    return code;
}

void mpi_type_extent_(const int *datatype, int *extent, int *ierror) {
    *ierror = ask(PMPI_Type_extent, *datatype, extent);
}

void mpi_type_lb_(const int *datatype, int *displacement, int *ierror) {
    *ierror = ask(PMPI_Type_lb, *datatype, displacement);
}

void mpi_type_ub_(const int *datatype, int *displacement, int *ierror) {
    *ierror = ask(PMPI_Type_ub, *datatype, displacement);
}
