#include "spmd/roster.h"

#include <stdlib.h>

struct ordering {
    const int *job_ranks;
    const int *node_of;
};

static int compare_job_ranks(int a, int b, const int *node_of) {
    return node_of[a] != node_of[b] ? node_of[a] - node_of[b] : a - b;
}

static int compare_members(const void *a, const void *b, void *context) {
    const struct ordering *by = context;
    return compare_job_ranks(by->job_ranks[*(const int *)a], by->job_ranks[*(const int *)b],
                             by->node_of);
}

static void cut_into_groups(struct weft_roster *roster, const int *node_of) {
    int nodes = 0, previous_node = -1;
    for (int position = 0; position < roster->size; position++) {
        int node = node_of[weft_roster_job_rank_at(roster, position)];
        if (node != previous_node) nodes++;
        if (node != previous_node || roster->size == 2)
            roster->group_starts[roster->group_count++] = position;
        previous_node = node;
        if (roster->row[position] != position) roster->in_rank_order = false;
    }
    roster->group_starts[roster->group_count] = roster->size;
    roster->one_node = nodes == 1;
}

struct weft_roster *weft_roster_new(const int *job_ranks, int size, int my_job_rank,
                                    const int *node_of) {
    size_t count = (size_t)size;
    struct weft_roster *roster = malloc(sizeof *roster + (3 * count + 1) * sizeof(int));
    if (!roster) return NULL;
    *roster = (struct weft_roster){.references = 1,
                                   .size = size,
                                   .in_rank_order = true,
                                   .job_ranks = roster->tables,
                                   .row = roster->tables + count,
                                   .group_starts = roster->tables + 2 * count};
    for (int rank = 0; rank < size; rank++) {
        roster->job_ranks[rank] = job_ranks ? job_ranks[rank] : rank;
        roster->row[rank] = rank;
    }
    struct ordering by = {roster->job_ranks, node_of};
    qsort_r(roster->row, count, sizeof(int), compare_members, &by);
    cut_into_groups(roster, node_of);
    roster->position = weft_roster_position_of(roster, my_job_rank, node_of);
    roster->rank = roster->row[roster->position];
    roster->group = weft_roster_group_at(roster, roster->position);
    return roster;
}

struct weft_roster *weft_roster_retain(struct weft_roster *roster) {
    roster->references++;
    return roster;
}

void weft_roster_release(struct weft_roster *roster) {
    if (roster && --roster->references == 0) free(roster);
}

int weft_roster_position_of(const struct weft_roster *roster, int job_rank, const int *node_of) {
    if (job_rank < roster->size && weft_roster_job_rank_at(roster, job_rank) == job_rank)
        return job_rank;
    for (int low = 0, high = roster->size; low < high;) {
        int middle = low + (high - low) / 2;
        int order = compare_job_ranks(weft_roster_job_rank_at(roster, middle), job_rank, node_of);
        if (order == 0) return middle;
        if (order < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return -1;
}

int weft_roster_group_at(const struct weft_roster *roster, int position) {
    int low = 0, high = roster->group_count;
    while (high - low > 1) {
        int middle = low + (high - low) / 2;
        *(roster->group_starts[middle] <= position ? &low : &high) = middle;
    }
    return low;
}
