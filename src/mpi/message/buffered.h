/* Buffers for buffered sends. The process, each session and each communicator has a slot for one,
 * which is null while none is attached. */
#ifndef WEFT_MPI_BUFFERED_H
#define WEFT_MPI_BUFFERED_H

#include "message/message.h"

#pragma GCC visibility push(hidden)

struct weft_mpi_buffer;

extern struct weft_mpi_buffer *weft_mpi_process_buffer;

int weft_mpi_attach(struct weft_mpi_buffer **slot, void *address, MPI_Count size);

/* Waits for the buffer's messages. The outputs may be null. */
int weft_mpi_detach(struct weft_mpi_buffer **slot, void *address, MPI_Count *size);

int weft_mpi_flush(struct weft_mpi_buffer **slot);
int weft_mpi_flush_start(struct weft_mpi_buffer **slot, const void *owner,
                         struct weft_mpi_request **request);

int weft_mpi_send_buffered(const struct weft_mpi_transfer *send);

/* Waits for the messages of all buffers. */
int weft_mpi_flush_all(void);

#pragma GCC visibility pop

#endif
