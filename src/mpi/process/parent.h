/* The intercommunicator of a spawned job. */
#ifndef WEFT_MPI_PARENT_H
#define WEFT_MPI_PARENT_H

#pragma GCC visibility push(hidden)

/* Collective, once MPI_COMM_WORLD exists and MPI is running. Takes over weft_parent_team. */
int weft_mpi_parent_start(void);

#pragma GCC visibility pop

#endif
