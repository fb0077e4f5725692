#ifndef TESTS_MPI_TOOL_CASES_H
#define TESTS_MPI_TOOL_CASES_H

#include "mpi/check.h"

/* The tool interface's errors are the classes themselves. */
#define GIVES(call, code) CHECK_EQUAL(call, code)
#define WORKS(call) GIVES(call, MPI_SUCCESS)

void describe_controls(int scope_of_a_local_one);
void write_controls(void);
void check_written_controls(void);
void list_categories(void);

/* These need MPI and two ranks. */
void measure_traffic(void);
void measure_peak(void);

void refuse_stale_handles(void);
void measure_in_threads(void);

#endif
