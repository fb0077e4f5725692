/* A strand is a sequence of steps, each of which starts something and names the step that follows
 * its completion. Steps run as callbacks, inside whichever MPI call the program makes, so nothing
 * here waits. A strand has one thing pending at a time, and so needs no lock. */
#ifndef WEFT_MPI_IO_STRAND_H
#define WEFT_MPI_IO_STRAND_H

#include <weft.h>

#pragma GCC visibility push(hidden)

typedef void weft_mpi_step(void *context);

struct weft_mpi_strand {
    void *context;
    bool uses_thread;       /* for its work */
    weft_mpi_step *failed;  /* runs instead of the next step if a request fails */
    int code;               /* of that failure */
    weft_request_info info; /* of the last request */

    weft_mpi_step *next;
    weft_mpi_step *work;
    weft_request *request; /* for the calls that start one */
    struct weft_mpi_strand *next_queued;
};

/* Goes on when the strand's request has finished. `started` is what the call that made it gave. */
void weft_mpi_strand_await(struct weft_mpi_strand *strand, weft_status started,
                           weft_mpi_step *next);

/* Runs `work`, which uses the disk and does not communicate, and then goes on. With `uses_thread`
 * it runs on the process's I/O thread, after all work that was given to that before. */
void weft_mpi_strand_work(struct weft_mpi_strand *strand, weft_mpi_step *work, weft_mpi_step *next);

/* Ends the I/O thread, once no strand is left. */
void weft_mpi_strands_stop(void);

#pragma GCC visibility pop

#endif
