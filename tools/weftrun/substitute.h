/* --mpi: leads the ranks to Weft's MPI front end in place of the MPI that they were built for. */
#ifndef WEFTRUN_SUBSTITUTE_H
#define WEFTRUN_SUBSTITUTE_H

#include "options.h"

/* Adds to the variables of the job and of its programs. */
bool substitute_mpi(struct options *options, struct problem *problem);

#endif
