/* --mpi: leads the ranks to Weft's MPI front end in place of the MPI that they were built for. */
#ifndef WEFTRUN_SUBSTITUTE_H
#define WEFTRUN_SUBSTITUTE_H

#include "text.h"

/* Adds to the ranks' variables, each NAME=VALUE. */
bool substitute_mpi(struct words *variables, struct problem *problem);

#endif
