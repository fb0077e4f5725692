/* Choosing the aggregators. All ranks come to the same result without communicating. */
#include <stdlib.h>

#include "environment/error.h"
#include "io/hints.h"

struct candidate {
    int rank;
    int node;
    int turn; /* within its node */
};

static int compare_nodes(const void *left, const void *right) {
    const struct candidate *a = left, *b = right;
    return a->node != b->node ? a->node - b->node : a->rank - b->rank;
}

static int compare_turns(const void *left, const void *right) {
    const struct candidate *a = left, *b = right;
    return a->turn != b->turn ? a->turn - b->turn : a->node - b->node;
}

/* Gives a node's ranks their turns so that the first few lie far apart, and thus on different
 * sockets: 0, 4, 2, 6, 1 and so on, of eight. */
static void give_turns(struct candidate *members, int count) {
    int turn = 0;
    int step = 1;
    while (step < count) step *= 2;
    members[0].turn = turn++;
    for (; step > 1; step /= 2)
        for (int i = step / 2; i < count; i += step) members[i].turn = turn++;
}

/* Orders the ranks so that every node has its first before any has its second. */
int weft_mpi_aggregators_start(struct weft_mpi_aggregators *aggregators, const weft_team *team) {
    int size = weft_team_size(team);
    struct candidate *all = calloc((size_t)size, sizeof *all);
    aggregators->ranks = calloc(2 * (size_t)size, sizeof *aggregators->ranks);
    if (!all || !aggregators->ranks) {
        free(all);
        return weft_mpi_no_memory();
    }
    aggregators->turns = aggregators->ranks + size;
    for (int rank = 0; rank < size; rank++)
        all[rank] = (struct candidate){.rank = rank, .node = weft_team_node(team, rank)};
    qsort(all, (size_t)size, sizeof *all, compare_nodes);
    for (int first = 0, end = 0; first < size; first = end) {
        while (end < size && all[end].node == all[first].node) end++;
        give_turns(all + first, end - first);
    }
    qsort(all, (size_t)size, sizeof *all, compare_turns);
    for (int i = 0; i < size; i++) {
        aggregators->ranks[i] = all[i].rank;
        aggregators->turns[i] = all[i].turn;
    }
    free(all);
    return MPI_SUCCESS;
}

void weft_mpi_aggregators_choose(struct weft_mpi_aggregators *aggregators, const weft_team *team,
                                 const struct weft_mpi_hints *hints) {
    int64_t wanted = hints->values[WEFT_MPI_HINT_AGGREGATORS];
    int64_t per_node = hints->values[WEFT_MPI_HINT_AGGREGATORS_PER_NODE];
    int size = weft_team_size(team);
    int rank = weft_team_rank(team);
    int count = 0;
    aggregators->own_index = -1;
    for (; count < size && (wanted ? count < wanted : aggregators->turns[count] < per_node);
         count++)
        if (aggregators->ranks[count] == rank) aggregators->own_index = count;
    aggregators->count = count;
}
