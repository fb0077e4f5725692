/* weftrun under the names mpiexec and mpirun: --mpi, and the command line that MPI describes. */
#ifndef WEFTRUN_MPIEXEC_H
#define WEFTRUN_MPIEXEC_H

#include "options.h"

bool is_mpiexec(const char *path);

/* As options_parse. */
bool mpiexec_parse(struct options *options, char **arguments, struct problem *problem);
void mpiexec_print_help(void);

#endif
