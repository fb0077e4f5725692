/* Random one-sided programs. Every rank draws the whole program from the same seed, applies it to
 * its copy of all windows, and issues its own share. */
#ifndef TESTS_MODEL_MODEL_H
#define TESTS_MODEL_MODEL_H

#include "data/random.h"
#include "data/reference.h"
#include "rma/fixture.h"

enum action { PUT, GET, ACCUMULATE, GET_ACCUMULATE, COMPARE_AND_SWAP, ACTIONS };

/* How one element has been used in the current epoch. */
struct history {
    unsigned origins; /* a bit for each */
    bool only_read;
    bool only_commuting; /* all by the same operation, `op` */
    weft_op op;
    /* Since `flushes`, the count of its one origin's flushes at the last use: */
    unsigned flushes;
    unsigned actions; /* a bit for each */
};

struct program {
    uint64_t seed;
    struct fixture f;
    bool is_unordered;
    int distance; /* from each origin to its target in this epoch, if below the size */
    weft_type type;
    size_t extent;
    size_t length; /* elements in each rank's window */
    char *copies[MOST_RANKS];
    struct history *histories[MOST_RANKS];
    unsigned flushes[MOST_RANKS][MOST_RANKS]; /* by origin and target */
    struct operation *unchecked;
};

/* Some items of a layout, and where each of their elements lies. */
struct placement {
    weft_shape shape;
    bool is_plain;
    size_t count;
    size_t span;    /* elements from the lowest to the highest */
    size_t base;    /* bytes from the lowest to the layout's origin, modulo 2^64 */
    size_t *places; /* counted from the lowest */
};

struct operation {
    struct operation *next;
    enum action action;
    weft_op op;
    int origin;
    int target;
    size_t start; /* the target's lowest element */
    struct placement there, source, result;
    char *source_data, *result_data, *expected;
    char compared[WIDEST];
    weft_request *request;
};

/* shapes.c: about `most` elements at most, within the window; and exactly `count`. */
struct placement draw_placement(struct program *program, size_t most);
struct placement draw_matching_placement(struct program *program, size_t count);
struct placement plain_placement(const struct program *program, size_t count);
void free_placement(struct placement *placement);

/* accesses.c: records the operation, unless its outcome would depend on timing. */
bool admit(struct program *program, const struct operation *operation);

/* operations.c */
void run_random_operation(struct program *program, int origin, int target, bool with_requests);

/* Checks and forgets this rank's operations on a target, or on all if that is negative. */
void check_results(struct program *program, int target);

#endif
