/* Data representations with Fortran callbacks. */
#include <stdatomic.h>
#include <stdbool.h>

#include "procedures.h"

typedef void conversion_callback(void *memory, int *datatype, void *count, void *file,
                                 MPI_Offset *position, MPI_Aint *extra_state, int *ierror);
typedef void extent_callback(int *datatype, MPI_Aint *extent, MPI_Aint *extra_state, int *ierror);

struct datarep {
    struct datarep *next;
    conversion_callback *read;
    conversion_callback *write;
    extent_callback *extent;
    MPI_Aint extra_state;
};

/* MPI has no call that removes one, so they are kept until the process ends. */
static _Atomic(struct datarep *) registered;

/* Only its address matters. */
WEFT_MPI_API weft_fortran_procedure mpi_conversion_fn_null_, mpi_conversion_fn_null_c_;
void mpi_conversion_fn_null_(void) {}
void mpi_conversion_fn_null_c_(void) {}

static int convert(conversion_callback *callback, void *memory, MPI_Datatype datatype, void *count,
                   void *file, MPI_Offset position, struct datarep *datarep) {
    int code = MPI_SUCCESS;
    callback(memory, &datatype, count, file, &position, &datarep->extra_state, &code);
    return code;
}

static int on_read(void *memory, MPI_Datatype datatype, int count, void *file, MPI_Offset position,
                   void *state) {
    return convert(((struct datarep *)state)->read, memory, datatype, &count, file, position,
                   state);
}

static int on_write(void *memory, MPI_Datatype datatype, int count, void *file, MPI_Offset position,
                    void *state) {
    return convert(((struct datarep *)state)->write, memory, datatype, &count, file, position,
                   state);
}

static int on_large_read(void *memory, MPI_Datatype datatype, MPI_Count count, void *file,
                         MPI_Offset position, void *state) {
    return convert(((struct datarep *)state)->read, memory, datatype, &count, file, position,
                   state);
}

static int on_large_write(void *memory, MPI_Datatype datatype, MPI_Count count, void *file,
                          MPI_Offset position, void *state) {
    return convert(((struct datarep *)state)->write, memory, datatype, &count, file, position,
                   state);
}

static int on_extent(MPI_Datatype datatype, MPI_Aint *extent, void *state) {
    struct datarep *datarep = state;
    int code = MPI_SUCCESS;
    datarep->extent(&datatype, extent, &datarep->extra_state, &code);
    return code;
}

static conversion_callback *conversion(weft_fortran_procedure *procedure) {
    bool is_null = procedure == mpi_conversion_fn_null_ || procedure == mpi_conversion_fn_null_c_;
    return is_null ? NULL : (conversion_callback *)procedure;
}

static int add(const char *name, size_t length, struct datarep wanted, bool is_large) {
    struct datarep *datarep = malloc(sizeof *datarep);
    if (!datarep) return weft_fortran_raise_on_file(PMPI_File_c2f(MPI_FILE_NULL), MPI_ERR_NO_MEM);
    *datarep = wanted;
    char *text = weft_fortran_read_word(name, length);
    int code =
        is_large ? PMPI_Register_datarep_c(text, wanted.read ? on_large_read : NULL,
                                           wanted.write ? on_large_write : NULL, on_extent, datarep)
                 : PMPI_Register_datarep(text, wanted.read ? on_read : NULL,
                                         wanted.write ? on_write : NULL, on_extent, datarep);
    free(text);
    if (code)
        free(datarep);
    else
        datarep->next = atomic_exchange(&registered, datarep);
    return code;
}

void mpi_register_datarep_(const char *datarep, weft_fortran_procedure *read_conversion_fn,
                           weft_fortran_procedure *write_conversion_fn,
                           weft_fortran_procedure *dtype_file_extent_fn,
                           const MPI_Aint *extra_state, int *ierror, size_t datarep_length) {
    struct datarep wanted = {NULL, conversion(read_conversion_fn), conversion(write_conversion_fn),
                             (extent_callback *)dtype_file_extent_fn, *extra_state};
    weft_fortran_return(ierror, add(datarep, datarep_length, wanted, false));
}

void mpi_register_datarep_c_f08_(const char *datarep, weft_fortran_procedure *read_conversion_fn,
                                 weft_fortran_procedure *write_conversion_fn,
                                 weft_fortran_procedure *dtype_file_extent_fn,
                                 const MPI_Aint *extra_state, int *ierror, size_t datarep_length) {
    struct datarep wanted = {NULL, conversion(read_conversion_fn), conversion(write_conversion_fn),
                             (extent_callback *)dtype_file_extent_fn, *extra_state};
    weft_fortran_return(ierror, add(datarep, datarep_length, wanted, true));
}
