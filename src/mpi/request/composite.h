/* An operation of the front end that consists of several of Weft's, behind one request. Its parts
 * are counted off by callbacks, which run inside the program's calls. */
#ifndef WEFT_MPI_COMPOSITE_H
#define WEFT_MPI_COMPOSITE_H

#include "request/request.h"

#pragma GCC visibility push(hidden)

struct weft_mpi_composite {
    weft_request *completion;
    atomic_size_t pending; /* parts, and one more until it is closed */
    atomic_int code;       /* the first failure */
    int source;            /* these three are its status */
    int tag;
    size_t bytes;
    int peer_offset;
    /* Runs after the last part, unless it is null. That may be while MPI is stopping. */
    void (*finish)(struct weft_mpi_composite *composite);
    void *state;
};

/* Gives the request its inner one, and an empty status. */
int weft_mpi_composite_open(struct weft_mpi_request *request,
                            struct weft_mpi_composite **composite);

/* The same on a new request. */
int weft_mpi_composite_new(enum weft_mpi_request_kind kind, const void *owner,
                           struct weft_mpi_request **request,
                           struct weft_mpi_composite **composite);

/* Takes over a request of Weft as a part. It may be null. */
void weft_mpi_composite_add(struct weft_mpi_composite *composite, weft_request *part);

/* The same for a receive, which gives the status. */
void weft_mpi_composite_add_receive(struct weft_mpi_composite *composite, weft_request *part,
                                    const struct weft_mpi_comm *comm);

/* Counts off a part that the caller has added to `pending` itself; and once, closes the composite,
 * which may then be freed at any time. */
void weft_mpi_composite_done(struct weft_mpi_composite *composite, int code);

/* Has the callback run when the request has finished, and gives up its handle. */
void weft_mpi_when_done(weft_request *request,
                        void (*callback)(const weft_request_info *info, void *context),
                        void *context);

#pragma GCC visibility pop

#endif
