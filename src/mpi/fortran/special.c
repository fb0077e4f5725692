/* The constants that are known by their addresses. */
#include <stdalign.h>

#include "arguments.h"

/* The linker warns if a program's common block is more strictly aligned than its definition. */
enum { COMMON_ALIGNMENT = 64 };

alignas(COMMON_ALIGNMENT) int weft_fortran_bottom_, weft_fortran_in_place_,
    weft_fortran_buffer_automatic_, weft_fortran_errcodes_ignore_, weft_fortran_unweighted_,
    weft_fortran_weights_empty_;
alignas(COMMON_ALIGNMENT) char weft_fortran_argv_null_, weft_fortran_argvs_null_;
alignas(COMMON_ALIGNMENT) MPI_F08_status weft_fortran_status_ignore_, weft_fortran_statuses_ignore_,
    weft_fortran_f08_status_ignore, weft_fortran_f08_statuses_ignore;

/* C code may look at these before MPI_Init. */
__attribute__((constructor)) static void tell_c(void) {
    MPI_F_STATUS_IGNORE = (MPI_Fint *)&weft_fortran_status_ignore_;
    MPI_F_STATUSES_IGNORE = (MPI_Fint *)&weft_fortran_statuses_ignore_;
    MPI_F08_STATUS_IGNORE = &weft_fortran_f08_status_ignore;
    MPI_F08_STATUSES_IGNORE = &weft_fortran_f08_statuses_ignore;
}
