/* MPI 3.1 on Weft. Handles, constants and structures have the values and layouts of the MPICH
 * binary interface, so a program that was built for one library runs on the other. */
#ifndef WEFT_MPI_H
#define WEFT_MPI_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define MPI_VERSION 3
#define MPI_SUBVERSION 1

#include "mpi-constants.h"

typedef struct MPI_Status {
    int count_lo;
    int count_hi_and_cancelled;
    int MPI_SOURCE;
    int MPI_TAG;
    int MPI_ERROR;
} MPI_Status;

typedef void MPI_User_function(void *in, void *inout, int *count, MPI_Datatype *datatype);

typedef int MPI_Comm_copy_attr_function(MPI_Comm comm, int keyval, void *extra_state, void *in,
                                        void *out, int *flag);
typedef int MPI_Comm_delete_attr_function(MPI_Comm comm, int keyval, void *value,
                                          void *extra_state);
typedef MPI_Comm_copy_attr_function MPI_Type_copy_attr_function;
typedef MPI_Comm_copy_attr_function MPI_Win_copy_attr_function;
typedef MPI_Comm_copy_attr_function MPI_Copy_function;
typedef MPI_Comm_delete_attr_function MPI_Type_delete_attr_function;
typedef MPI_Comm_delete_attr_function MPI_Win_delete_attr_function;
typedef MPI_Comm_delete_attr_function MPI_Delete_function;

typedef void MPI_Comm_errhandler_function(MPI_Comm *comm, int *code, ...);
typedef void MPI_Win_errhandler_function(MPI_Win *win, int *code, ...);
typedef void MPI_File_errhandler_function(MPI_File *file, int *code, ...);
typedef MPI_Comm_errhandler_function MPI_Comm_errhandler_fn;
typedef MPI_Win_errhandler_function MPI_Win_errhandler_fn;
typedef MPI_File_errhandler_function MPI_File_errhandler_fn;

typedef int MPI_Grequest_query_function(void *extra_state, MPI_Status *status);
typedef int MPI_Grequest_free_function(void *extra_state);
typedef int MPI_Grequest_cancel_function(void *extra_state, int complete);

typedef int MPI_Datarep_conversion_function(void *memory, MPI_Datatype datatype, int count,
                                            void *file, MPI_Offset position, void *extra_state);
typedef int MPI_Datarep_extent_function(MPI_Datatype datatype, MPI_Aint *extent, void *extra_state);

#define WEFT_MPI_API __attribute__((visibility("default")))

WEFT_MPI_API extern int *const MPI_UNWEIGHTED;
WEFT_MPI_API extern int *const MPI_WEIGHTS_EMPTY;
WEFT_MPI_API extern MPI_Fint *MPI_F_STATUS_IGNORE;
WEFT_MPI_API extern MPI_Fint *MPI_F_STATUSES_IGNORE;

/* The binary interface's name for the callback behind MPI_COMM_DUP_FN and its kin. */
WEFT_MPI_API MPI_Comm_copy_attr_function MPIR_Dup_fn;

/* Declares a function that returns an error code, and its PMPI_ twin. */
#define WEFT_MPI_CALL(name, parameters) WEFT_MPI_API int name parameters, P##name parameters

WEFT_MPI_API double MPI_Wtime(void), PMPI_Wtime(void);
WEFT_MPI_API double MPI_Wtick(void), PMPI_Wtick(void);
WEFT_MPI_API MPI_Aint MPI_Aint_add(MPI_Aint base, MPI_Aint disp);
WEFT_MPI_API MPI_Aint PMPI_Aint_add(MPI_Aint base, MPI_Aint disp);
WEFT_MPI_API MPI_Aint MPI_Aint_diff(MPI_Aint addr1, MPI_Aint addr2);
WEFT_MPI_API MPI_Aint PMPI_Aint_diff(MPI_Aint addr1, MPI_Aint addr2);
WEFT_MPI_API MPI_Fint MPI_File_c2f(MPI_File file), PMPI_File_c2f(MPI_File file);
WEFT_MPI_API MPI_File MPI_File_f2c(MPI_Fint file), PMPI_File_f2c(MPI_Fint file);

#include "mpi-functions.h"

#define WEFT_MPI_UNSUPPORTED(name, raised_on, parameters) WEFT_MPI_CALL(name, parameters);
#include "mpi-unsupported.h"
#undef WEFT_MPI_UNSUPPORTED

#ifdef __cplusplus
}
#endif

#endif
