/* A file's hints, and the aggregators that follow from them. */
#ifndef WEFT_MPI_IO_HINTS_H
#define WEFT_MPI_IO_HINTS_H

#include <weft.h>

#pragma GCC visibility push(hidden)

struct weft_mpi_info;

enum weft_mpi_file_hint {
    WEFT_MPI_HINT_BUFFER_SIZE,
    WEFT_MPI_HINT_AGGREGATORS, /* 0 leaves it to the next one */
    WEFT_MPI_HINT_AGGREGATORS_PER_NODE,
    WEFT_MPI_HINT_ALIGNMENT, /* 0 until the file is open */
    WEFT_MPI_HINT_GATHER_READS,
    WEFT_MPI_HINT_GATHER_WRITES,
    WEFT_MPI_HINT_ONLY_COLLECTIVE,
    WEFT_MPI_HINT_SIEVE_READS,
    WEFT_MPI_HINT_MAP_WRITES,
    WEFT_MPI_HINT_SIEVE_SIZE,
    WEFT_MPI_HINT_PERMISSIONS,
    WEFT_MPI_FILE_HINT_COUNT
};

enum weft_mpi_choice { WEFT_MPI_AUTOMATIC, WEFT_MPI_ENABLE, WEFT_MPI_DISABLE };

/* All ranks have rank 0's. */
struct weft_mpi_hints {
    int64_t values[WEFT_MPI_FILE_HINT_COUNT];
};

/* The ranks that read and write for the others in collective calls. */
struct weft_mpi_aggregators {
    int *ranks; /* all of the team, of which the first `count` are aggregators; from malloc */
    int *turns; /* for each, how many of its node come before it */
    int count;
    int own_index; /* this rank's, or -1 */
};

struct weft_mpi_hints weft_mpi_default_hints(void);

/* Takes the values that make sense, and ignores the others, as MPI demands. `info` may be null. */
void weft_mpi_hints_read(struct weft_mpi_hints *hints, const struct weft_mpi_info *info);

/* The same from the file that ROMIO_HINTS names, if there is one. */
void weft_mpi_hints_load(struct weft_mpi_hints *hints);

/* aggregators.c. The first returns a code. */
int weft_mpi_aggregators_start(struct weft_mpi_aggregators *aggregators, const weft_team *team);
void weft_mpi_aggregators_choose(struct weft_mpi_aggregators *aggregators, const weft_team *team,
                                 const struct weft_mpi_hints *hints);

#pragma GCC visibility pop

#endif
