/* What the rest of the front end needs from requests. */
#ifndef WEFT_MPI_REQUEST_H
#define WEFT_MPI_REQUEST_H

#include "comm.h"

#pragma GCC visibility push(hidden)

/* Makes an MPI request, with an empty status, of a one-sided operation's. Null stands for one that
 * is already complete. It takes over the request even if it fails. Returns a code, not yet raised.
 */
int weft_mpi_request_wrap(weft_request *request, MPI_Request *handle);

/* In MPI_Finalize, while Weft and the communicators still work: completes buffered sends, and frees
 * the requests and messages that the program left, without calling the program's callbacks. */
void weft_mpi_requests_stop(void);

#pragma GCC visibility pop

#endif
