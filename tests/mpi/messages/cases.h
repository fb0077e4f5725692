#ifndef TESTS_MPI_MESSAGES_CASES_H
#define TESTS_MPI_MESSAGES_CASES_H

#include "mpi/check.h"

enum { MAX_RANKS = 8 };

extern const struct mpi_case point_cases[], request_cases[], block_cases[], reduction_cases[],
    form_cases[], composite_cases[], partitioned_cases[];

struct place {
    MPI_Comm comm;
    bool is_inter;
    int rank;
    int size;
    int peers; /* the size of the group that messages address */
    /* Each rank has a number: `first` plus its rank. So do the peers. */
    int first;
    int first_peer;
};

/* Runs the check on the world, on one rank alone, and between two groups of unequal size. */
void on_all_communicators(void (*check)(const struct place *place));

/* Calls the check once for each possible root, with the argument that this rank must pass. */
void for_all_roots(const struct place *place, void (*check)(const struct place *place, int root));

bool is_root(const struct place *place, int root);
bool is_leaf(const struct place *place, int root);

/* An int, then a gap of the same size. It is freed at the end. */
MPI_Datatype spaced_int(void);

#endif
