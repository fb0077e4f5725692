/* Sends whose requests the program has freed. Their buffers are its own again once it finalizes.
 * After a session Weft runs on beyond that point, so the front end must wait for them itself. */
#ifndef WEFT_MPI_FREED_H
#define WEFT_MPI_FREED_H

#include "communicator/comm.h"
#include "process/session.h"

#pragma GCC visibility push(hidden)

/* Takes over the request. The communicator is null if the program has freed it. */
void weft_mpi_watch_freed_send(const struct weft_mpi_comm *comm, weft_request *send);

/* Those of a session, or for null those of the world model. */
int weft_mpi_await_freed_sends(struct weft_mpi_session *session);

#pragma GCC visibility pop

#endif
