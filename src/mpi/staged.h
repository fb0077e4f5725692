/* Staged collectives: those that Weft has no single call for, and that must go on while the program
 * is in other calls. Each stage starts some requests, and the last of them to finish starts the
 * next stage. */
#ifndef WEFT_MPI_STAGED_H
#define WEFT_MPI_STAGED_H

#include "collective.h"

#pragma GCC visibility push(hidden)

struct weft_mpi_staged {
    /* Starts stage number `stage`, which may be empty. Returns false once there is none. */
    bool (*begin_stage)(struct weft_mpi_staged *staged);
    int stage;
    struct weft_mpi_comm *comm; /* retained, as is the type of `data` */
    struct weft_mpi_data data;
    void *memory; /* freed at the end */
    int tag;
    atomic_int code;
    atomic_int unfinished;
    weft_request *whole;
};

/* All ranks of the communicator must take one, even those that send nothing. */
static inline int weft_mpi_next_staged_tag(struct weft_mpi_comm *comm) {
    return WEFT_MPI_FIRST_STAGED_TAG - (int)(comm->staged_count++ % (1U << 30));
}

/* Allocates `size` bytes that begin with the structure. Returns null without memory. */
void *weft_mpi_staged_new(size_t size, struct weft_mpi_comm *comm, const struct weft_mpi_data *data,
                          bool (*begin_stage)(struct weft_mpi_staged *staged));
void weft_mpi_staged_free(struct weft_mpi_staged *staged);

/* Takes over `staged`, even if it fails. The request reports a failure as a callback's error. */
int weft_mpi_staged_start(struct weft_mpi_staged *staged, weft_request **request);

/* For begin_stage. `status` is that of the call which made the request. */
void weft_mpi_staged_await(struct weft_mpi_staged *staged, weft_status status,
                           weft_request *request);
void weft_mpi_staged_send(struct weft_mpi_staged *staged, int target,
                          const struct weft_mpi_data *data);
void weft_mpi_staged_receive(struct weft_mpi_staged *staged, int source,
                             const struct weft_mpi_data *data);
void weft_mpi_staged_note(struct weft_mpi_staged *staged, int code);

/* How the call that started a collective ends, given its code so far: it hands `request`, which may
 * be null, to the program, or else waits for it if `handle` is null. It raises the error. */
int weft_mpi_conclude(const char *function, struct weft_mpi_comm *comm, int code,
                      weft_request *request, MPI_Request *handle);

#pragma GCC visibility pop

#endif
