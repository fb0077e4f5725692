/* MPI_Dims_create. The best grid has the least difference between its longest and its shortest
 * side. Among those it has the longest shortest side, then the longest next one, and so on. */
#include <string.h>

#include "object/object.h"

/* An int has at most 30 prime factors and 1,600 divisors. So beyond 31 sides, all are 1. */
enum { MOST_SIDES = 31, MOST_DIVISORS = 1600 };

struct search {
    int divisors[MOST_DIVISORS]; /* rising */
    int divisor_count;
    int side_count;
    int sides[MOST_SIDES]; /* falling */
    int best[MOST_SIDES];
    int best_spread;
};

static void list_divisors(struct search *search, int number) {
    for (int small = 1; small <= number / small; small++)
        if (number % small == 0) search->divisors[search->divisor_count++] = small;
    for (int i = search->divisor_count - 1; i >= 0; i--)
        if (number / search->divisors[i] != search->divisors[i])
            search->divisors[search->divisor_count++] = number / search->divisors[i];
}

/* Stops growing once it is past every int. */
static long power(long base, int exponent) {
    long result = 1;
    for (int i = 0; i < exponent && result <= INT_MAX; i++) result *= base;
    return result;
}

/* Whether `count` sides with this product can all be long enough to match the best grid. */
static bool is_promising(const struct search *search, int count, int product) {
    long shortest = (long)search->sides[0] - search->best_spread;
    return shortest <= 1 || power(shortest, count) <= product;
}

static bool is_better(const struct search *search, int spread) {
    if (spread != search->best_spread) return spread < search->best_spread;
    int i = search->side_count - 1;
    while (i > 0 && search->sides[i] == search->best[i]) i--;
    return search->sides[i] > search->best[i];
}

/* Tries the sides from `place` on. */
static void try_sides(struct search *search, int place, int product, int longest) {
    int left = search->side_count - place;
    if (left == 0) {
        int spread = search->sides[0] - search->sides[place - 1];
        if (!is_better(search, spread)) return;
        search->best_spread = spread;
        memcpy(search->best, search->sides, sizeof search->best);
        return;
    }
    for (int i = 0; i < search->divisor_count && search->divisors[i] <= longest; i++) {
        int side = search->divisors[i];
        if (product % side != 0 || power(side, left) < product) continue;
        search->sides[place] = side;
        if (is_promising(search, left - 1, product / side))
            try_sides(search, place + 1, product / side, side);
    }
}

int weft_mpi_dims_create(int ranks, int count, int *lengths) {
    if (ranks < 1) return weft_mpi_error(MPI_ERR_ARG, "nnodes is %d", ranks);
    if (count < 0) return weft_mpi_error(MPI_ERR_DIMS, "ndims is %d", count);
    int rest = ranks, open = 0;
    for (int i = 0; i < count; i++) {
        if (lengths[i] < 0 || (lengths[i] > 0 && rest % lengths[i] != 0))
            return weft_mpi_error(MPI_ERR_DIMS, "dims[%d] = %d does not fit a grid of %d", i,
                                  lengths[i], ranks);
        if (lengths[i] > 0) rest /= lengths[i];
        open += lengths[i] == 0;
    }
    if (open == 0 && rest > 1)
        return weft_mpi_error(MPI_ERR_DIMS, "the dimensions do not multiply to %d", ranks);
    if (open == 0) return MPI_SUCCESS;
    struct search search = {.side_count = open < MOST_SIDES ? open : MOST_SIDES,
                            .best_spread = INT_MAX};
    list_divisors(&search, rest);
    try_sides(&search, 0, rest, rest);
    for (int i = 0, next = 0; i < count; i++)
        if (lengths[i] == 0) lengths[i] = next < MOST_SIDES ? search.best[next++] : 1;
    return MPI_SUCCESS;
}
