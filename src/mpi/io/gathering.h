/* A collective read or write in two phases. The file is cut into aligned stripes, which are dealt
 * to the aggregators in turn. In each round every aggregator holds one stripe in its buffer, and
 * the ranks exchange that stripe's data with it in chunks of bounded size.
 *
 * A reduction of tallies begins each round. It tells the aggregators how much to expect, and
 * everyone where the next round begins, so empty parts of the file cost nothing. */
#ifndef WEFT_MPI_IO_GATHERING_H
#define WEFT_MPI_IO_GATHERING_H

#include "io/access.h"
#include "io/coverage.h"
#include "io/strand.h"

#pragma GCC visibility push(hidden)

/* A chunk is two messages: a list of runs to the aggregator, and then their data, either way. */
enum { WEFT_MPI_RUNS_TAG, WEFT_MPI_DATA_TAG };
enum { WEFT_MPI_CHUNK_RUNS = 1024, WEFT_MPI_CHUNK_SIZE = 1 << 20 };

struct weft_mpi_chunk {
    weft_run *runs;
    char *staging;
    size_t run_count;
    size_t position; /* where it is this rank's own */
    size_t bytes;
    char *data; /* where its bytes lie consecutively */
    int peer;
};

/* Some bytes between two offsets. It is empty unless `begin` lies before `end`. */
struct weft_mpi_tally {
    int64_t bytes;
    int64_t begin;
    int64_t end;
    int64_t error;
};

/* The tallies of a round: what is left for later ones, what has failed, and each stripe. */
enum { WEFT_MPI_REST_TALLY, WEFT_MPI_FAILURE_TALLY, WEFT_MPI_STRIPE_TALLIES };

/* This rank's exchange of its own data with the other aggregators. */
struct weft_mpi_client {
    struct weft_mpi_strand strand;
    struct weft_mpi_chunk chunk;
    int visits;      /* stripes of the round that it has begun */
    size_t position; /* up to `end`: what is left for the current one */
    size_t end;
    size_t short_at; /* where a read met the end of the file */
};

struct weft_mpi_aggregator {
    struct weft_mpi_strand strand;
    struct weft_mpi_chunk chunk;
    char *buffer; /* holds the file from stripe.begin on */
    struct weft_mpi_coverage coverage;
    struct weft_mpi_tally stripe; /* its bytes are those still to be exchanged */
    int64_t loaded_end;
    size_t short_at;
    struct weft_mpi_tally failure;
};

struct weft_mpi_gathering {
    struct weft_mpi_access *access;
    struct weft_mpi_file *file;
    weft_mpi_step *finished;
    void *context;
    int *code;
    struct weft_mpi_gathering *next;

    struct weft_mpi_strand strand;
    weft_layout *tally_layout;
    struct weft_mpi_tally *tallies;
    size_t position; /* up to `end`: this rank's data for later rounds */
    size_t end;
    int64_t origin; /* of stripe 0 */
    int64_t stripe_size;
    int64_t first_stripe; /* of this round */
    size_t *bounds;       /* the positions at which the round's stripes begin, and their end */
    atomic_int working;   /* of the client and the aggregator */
    void *buffers;
    struct weft_mpi_client client;
    struct weft_mpi_aggregator aggregator;
};

/* gathering.c. Takes part in a collective access, with the access's data if `has_data`. At the end
 * it sets `*code` if communication failed, and calls `finished`. It does neither if it fails. */
int weft_mpi_gathering_start(struct weft_mpi_access *access, bool has_data, bool uses_thread,
                             int *code, weft_mpi_step *finished, void *context);

/* These two start their part of a round, and end it with the third. All take the gathering. */
weft_mpi_step weft_mpi_client_start;
weft_mpi_step weft_mpi_aggregator_start;
weft_mpi_step weft_mpi_gathering_join;

/* client.c: makes a chunk of this rank's data from `position`, up to `end` at most. */
void weft_mpi_chunk_take(struct weft_mpi_chunk *chunk, const struct weft_mpi_access *access,
                         size_t position, size_t end);

/* Gives a read the bytes that came for its chunk, and lowers `short_at` if they are too few. */
void weft_mpi_chunk_deliver(const struct weft_mpi_chunk *chunk,
                            const struct weft_mpi_access *access, size_t bytes, size_t *short_at);

#pragma GCC visibility pop

#endif
