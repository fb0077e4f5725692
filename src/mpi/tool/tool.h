/* The tool interface: control variables are Weft's settings, and performance variables its
 * counters. It works whether or not MPI runs, from any thread, and returns its errors without
 * raising them. */
#ifndef WEFT_MPI_TOOL_H
#define WEFT_MPI_TOOL_H

#include "core.h"

#include <weft.h>

#pragma GCC visibility push(hidden)

/* `code`, or MPI_T_ERR_NOT_INITIALIZED outside MPI_T_init_thread and MPI_T_finalize. */
int weft_mpi_tool_result(int code);

/* The same for an index into a list of this length, and for a result that needs a place. */
int weft_mpi_tool_check_index(int index, int count);
int weft_mpi_tool_give_int(int value, int *place);

/* Gives the index of `name` among the names of a list that ends with null. */
int weft_mpi_tool_find(const char *(*name_at)(size_t index), const char *name, int *index);

/* Copies what fits, and sets the length to the whole text's, with its null byte. */
void weft_mpi_tool_copy_text(const char *text, char *buffer, int *length);

/* Any output of a query may be null. */
static inline void weft_mpi_tool_set(int *place, int value) {
    if (place) *place = value;
}

/* Whether the tool interface began so late that no setting could ever be written through it. */
bool weft_mpi_tool_began_late(void);

int weft_mpi_setting_count(void);
weft_setting_info weft_mpi_setting_at(int index);

/* Null for a setting whose values have no names. */
MPI_T_enum weft_mpi_enum_of_setting(int index);

int weft_mpi_pvar_class(int index);

void weft_mpi_tool_free_sessions(void);

/* Null for any other code than the tool interface's. */
const char *weft_mpi_tool_error_text(int code);

#pragma GCC visibility pop

#endif
