/* One collective on the machine of machine.h, with data whose result is checked. */
#ifndef TESTS_COLLECTIVE_TRIAL_H
#define TESTS_COLLECTIVE_TRIAL_H

#include "machine.h"

#ifdef FEWER_RANKS
enum { MOST_RANKS = 700 };
#else
enum { MOST_RANKS = 10000 };
#endif

enum { SMALL_SLOT = 256, REAL_SLOT = 65536 };

enum placement { ONE_NODE, SPREAD, THREE_EACH, DEALT_TO_THREE, UNEVEN, PLACEMENTS, FULL_NODES };

/* The node of each rank, until the next call. */
const int *trial_place(enum placement placement, int size);

/* The algorithm of that name, and its bit. */
const struct weft_algorithm *trial_force(const char *name, uint64_t *forced);

struct trial {
    struct machine_job job; /* without its calls */
    weft_collective_kind kind;
    int root;
    size_t bytes;   /* of a block, or of the largest in a vector; even if `is_ordered` */
    bool is_vector; /* some blocks are shorter, or empty */
    bool in_place;
    bool is_ordered; /* the reduction does not commute */
};

const struct weft_algorithm *trial_run(const struct trial *trial, struct machine_cost *cost);

#endif
