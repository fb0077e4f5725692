#include "group/rank_map.h"

#include <stdlib.h>

struct ordering {
    const int *job_ranks;
    const struct weft_job *job;
};

/* Every member must find the same order, whatever its own numbers for the ranks of other jobs. */
static int compare_job_ranks(int a, int b, const struct weft_job *job) {
    return weft_process_compare(weft_process_of(job, a), weft_process_of(job, b));
}

static int compare_members(const void *a, const void *b, void *context) {
    const struct ordering *by = context;
    return compare_job_ranks(by->job_ranks[*(const int *)a], by->job_ranks[*(const int *)b],
                             by->job);
}

static void cut_into_groups(struct weft_rank_map *rank_map, const struct weft_job *job) {
    int previous_node = -1;
    for (int position = 0; position < rank_map->size; position++) {
        int node = weft_node_number(job, weft_rank_map_job_rank_at(rank_map, position));
        if (node != previous_node) rank_map->group_starts[rank_map->group_count++] = position;
        previous_node = node;
        int members = position + 1 - rank_map->group_starts[rank_map->group_count - 1];
        if (members > rank_map->largest_group) rank_map->largest_group = members;
        rank_map->positions[rank_map->row[position]] = position;
        if (rank_map->row[position] != position) rank_map->in_rank_order = false;
    }
    rank_map->group_starts[rank_map->group_count] = rank_map->size;
}

static bool is_world_in_rank_order(const int *job_ranks, int size, const struct weft_job *job) {
    for (int rank = 1; !job_ranks && rank < size; rank++)
        if (compare_job_ranks(rank - 1, rank, job) > 0) return false;
    return !job_ranks;
}

struct weft_rank_map *weft_rank_map_new(const int *job_ranks, int size,
                                        const struct weft_job *job) {
    /* The first three tables of such a world are equal, and one serves for all. */
    size_t count = (size_t)size, apart = is_world_in_rank_order(job_ranks, size, job) ? 0 : count;
    struct weft_rank_map *rank_map =
        malloc(sizeof *rank_map + (2 * apart + 2 * count + 1) * sizeof(int));
    if (!rank_map) return NULL;
    *rank_map = (struct weft_rank_map){.references = 1,
                                       .size = size,
                                       .in_rank_order = true,
                                       .job_ranks = rank_map->tables,
                                       .row = rank_map->tables + apart,
                                       .positions = rank_map->tables + 2 * apart,
                                       .group_starts = rank_map->tables + 2 * apart + count};
    for (int rank = 0; rank < size; rank++) {
        rank_map->job_ranks[rank] = job_ranks ? job_ranks[rank] : rank;
        rank_map->row[rank] = rank;
    }
    struct ordering by = {rank_map->job_ranks, job};
    if (apart) qsort_r(rank_map->row, count, sizeof(int), compare_members, &by);
    cut_into_groups(rank_map, job);
    rank_map->position = weft_rank_map_position_of(rank_map, job->rank, job);
    rank_map->rank = rank_map->row[rank_map->position];
    rank_map->group = weft_rank_map_group_at(rank_map, rank_map->position);
    return rank_map;
}

struct weft_rank_map *weft_rank_map_retain(struct weft_rank_map *rank_map) {
    rank_map->references++;
    return rank_map;
}

void weft_rank_map_release(struct weft_rank_map *rank_map) {
    if (rank_map && --rank_map->references == 0) free(rank_map);
}

/* Not inlined, so that the short cut before it saves no registers. */
__attribute__((noinline)) static int search(const struct weft_rank_map *rank_map, int job_rank,
                                            const struct weft_job *job) {
    for (int low = 0, high = rank_map->size; low < high;) {
        int middle = low + (high - low) / 2;
        int order = compare_job_ranks(weft_rank_map_job_rank_at(rank_map, middle), job_rank, job);
        if (order == 0) return middle;
        if (order < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return -1;
}

int weft_rank_map_position_of(const struct weft_rank_map *rank_map, int job_rank,
                              const struct weft_job *job) {
    if (job_rank < rank_map->size && weft_rank_map_job_rank_at(rank_map, job_rank) == job_rank)
        return job_rank;
    return search(rank_map, job_rank, job);
}

int weft_rank_map_group_at(const struct weft_rank_map *rank_map, int position) {
    int low = 0, high = rank_map->group_count;
    while (high - low > 1) {
        int middle = low + (high - low) / 2;
        *(rank_map->group_starts[middle] <= position ? &low : &high) = middle;
    }
    return low;
}
