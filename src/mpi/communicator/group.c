#include "communicator/group.h"

#include <assert.h>
#include <stdlib.h>

struct weft_mpi_group *weft_mpi_group_allocate(int room) {
    size_t slot_count = 2 * (size_t)room + 1;
    struct weft_mpi_group *group =
        calloc(1, sizeof *group + ((size_t)room + slot_count) * sizeof(int));
    if (!group) return NULL;
    group->session = MPI_SESSION_NULL;
    group->slot_count = slot_count;
    group->slots = group->members + room;
    return group;
}

/* The slot that holds the job rank, or else the empty one where it belongs. */
static int *slot_of(const struct weft_mpi_group *group, int job_rank) {
    uint32_t hash = (uint32_t)((uint64_t)job_rank * 0x9e3779b97f4a7c15u >> 32);
    size_t at = hash * group->slot_count >> 32;
    while (group->slots[at] != 0 && group->members[group->slots[at] - 1] != job_rank)
        at = at + 1 < group->slot_count ? at + 1 : 0;
    return &group->slots[at];
}

bool weft_mpi_group_add(struct weft_mpi_group *group, int job_rank) {
    int *slot = slot_of(group, job_rank);
    if (*slot != 0) return false;
    assert(group->members + group->size < group->slots);
    group->members[group->size++] = job_rank;
    *slot = group->size;
    return true;
}

int weft_mpi_group_rank_of(const struct weft_mpi_group *group, int job_rank) {
    int slot = *slot_of(group, job_rank);
    return slot != 0 ? slot - 1 : MPI_UNDEFINED;
}

struct weft_mpi_group *weft_mpi_group_of_team(const weft_team *team, int first, int count) {
    struct weft_mpi_group *group = weft_mpi_group_allocate(count);
    for (int i = 0; group && i < count; i++)
        weft_mpi_group_add(group, weft_team_job_rank(team, first + i));
    return group;
}

int weft_mpi_group_adopt(struct weft_mpi_group *group, struct weft_mpi_group **result) {
    if (group && group->size == 0) {
        free(group);
        *result = weft_mpi_group_of(MPI_GROUP_EMPTY);
        return MPI_SUCCESS;
    }
    int code = weft_mpi_handle_adopt(WEFT_MPI_GROUP, group);
    if (!code) *result = group;
    return code;
}

int weft_mpi_group_compare(struct weft_mpi_group *first, struct weft_mpi_group *second,
                           int *result) {
    *result = first->size == second->size ? MPI_IDENT : MPI_UNEQUAL;
    for (int i = 0; i < first->size && *result != MPI_UNEQUAL; i++) {
        int rank = weft_mpi_group_rank_of(second, first->members[i]);
        if (rank != i) *result = rank == MPI_UNDEFINED ? MPI_UNEQUAL : MPI_SIMILAR;
    }
    return MPI_SUCCESS;
}

int weft_mpi_groups_start(void) {
    struct weft_mpi_group *empty = weft_mpi_group_allocate(0);
    if (!empty) return weft_mpi_no_memory();
    empty->handle = WEFT_MPI_NUMBER(MPI_GROUP_EMPTY);
    return weft_mpi_handle_predefine(WEFT_MPI_GROUP, empty);
}

void weft_mpi_groups_stop(void) { weft_mpi_handles_clear(WEFT_MPI_GROUP, free); }

static int check_member(const struct weft_mpi_group *group, long rank) {
    if (rank >= 0 && rank < group->size) return MPI_SUCCESS;
    return weft_mpi_error(MPI_ERR_RANK, "no rank %ld in a group of %d", rank, group->size);
}

int weft_mpi_group_rank(struct weft_mpi_group *group, int *rank) {
    *rank = weft_mpi_group_rank_of(group, weft_rank());
    return MPI_SUCCESS;
}

int weft_mpi_group_translate_ranks(struct weft_mpi_group *from, int count, const int *ranks,
                                   struct weft_mpi_group *to, int *results) {
    int code = MPI_SUCCESS;
    for (int i = 0; !code && i < count; i++)
        if (ranks[i] != MPI_PROC_NULL) code = check_member(from, ranks[i]);
    for (int i = 0; !code && i < count; i++)
        results[i] = ranks[i] == MPI_PROC_NULL
                         ? MPI_PROC_NULL
                         : weft_mpi_group_rank_of(to, from->members[ranks[i]]);
    return code;
}

/* weft_mpi_group_adopt for a group that is made of another's members. */
static int derive(struct weft_mpi_group *group, const struct weft_mpi_group *from,
                  struct weft_mpi_group **result) {
    if (group) group->session = from->session;
    return weft_mpi_group_adopt(group, result);
}

/* Counts the members of `from` that are, or are not, in `other`, and appends them to `result`
 * unless that is null. */
static int filter(struct weft_mpi_group *result, const struct weft_mpi_group *from,
                  const struct weft_mpi_group *other, bool if_in_other) {
    int count = 0;
    for (int i = 0; i < from->size; i++) {
        bool is_in_other = weft_mpi_group_rank_of(other, from->members[i]) != MPI_UNDEFINED;
        if (is_in_other != if_in_other) continue;
        if (result) weft_mpi_group_add(result, from->members[i]);
        count++;
    }
    return count;
}

/* This and the next return null for lack of memory. */
static struct weft_mpi_group *filtered(const struct weft_mpi_group *from,
                                       const struct weft_mpi_group *other, bool if_in_other) {
    struct weft_mpi_group *result = weft_mpi_group_allocate(filter(NULL, from, other, if_in_other));
    if (result) filter(result, from, other, if_in_other);
    return result;
}

static struct weft_mpi_group *united(const struct weft_mpi_group *first,
                                     const struct weft_mpi_group *second) {
    struct weft_mpi_group *result =
        weft_mpi_group_allocate(first->size + filter(NULL, second, first, false));
    for (int i = 0; result && i < first->size; i++) weft_mpi_group_add(result, first->members[i]);
    if (result) filter(result, second, first, false);
    return result;
}

int weft_mpi_group_union(struct weft_mpi_group *first, struct weft_mpi_group *second,
                         struct weft_mpi_group **result) {
    return derive(united(first, second), first->size > 0 ? first : second, result);
}

int weft_mpi_group_intersection(struct weft_mpi_group *first, struct weft_mpi_group *second,
                                struct weft_mpi_group **result) {
    return derive(filtered(first, second, true), first, result);
}

int weft_mpi_group_difference(struct weft_mpi_group *first, struct weft_mpi_group *second,
                              struct weft_mpi_group **result) {
    return derive(filtered(first, second, false), first, result);
}

/* Some of a group's members, in the order in which they were picked. */
struct selection {
    const struct weft_mpi_group *group;
    struct weft_mpi_group *picked;
};

static int pick(struct selection *selection, long rank) {
    int code = check_member(selection->group, rank);
    if (code) return code;
    if (weft_mpi_group_add(selection->picked, selection->group->members[rank])) return MPI_SUCCESS;
    return weft_mpi_error(MPI_ERR_RANK, "rank %ld is listed twice", rank);
}

static int pick_range(struct selection *selection, const int range[3]) {
    long first = range[0];
    long last = range[1];
    long stride = range[2];
    if (stride == 0 || (stride > 0 && first > last) || (stride < 0 && first < last))
        return weft_mpi_error(MPI_ERR_ARG, "a stride of %ld does not lead from %ld to %ld", stride,
                              first, last);
    int code = MPI_SUCCESS;
    for (long i = 0; !code && i <= (last - first) / stride; i++)
        code = pick(selection, first + i * stride);
    return code;
}

/* How many members a list can pick at most, even a wrong one. `ranges` is null for plain ranks. */
static int room_for(const struct weft_mpi_group *group, int count, int ranges[][3]) {
    long room = count;
    for (int i = 0; ranges && i < count && room < group->size; i++)
        if (ranges[i][2] != 0) room += labs(((long)ranges[i][1] - ranges[i][0]) / ranges[i][2]);
    return room < group->size ? (int)room : group->size;
}

/* The list is either `ranks` or `ranges`. */
static int select_members(const struct weft_mpi_group *group, int count, const int *ranks,
                          int ranges[][3], bool exclude, struct weft_mpi_group **result) {
    if (count > 0 && !ranks && !ranges) return weft_mpi_null_argument("ranges");
    struct selection selection = {group, weft_mpi_group_allocate(room_for(group, count, ranges))};
    int code = selection.picked ? MPI_SUCCESS : weft_mpi_no_memory();
    for (int i = 0; !code && i < count; i++)
        code = ranks ? pick(&selection, ranks[i]) : pick_range(&selection, ranges[i]);
    if (!code && !exclude) return derive(selection.picked, group, result);
    if (!code) code = derive(filtered(group, selection.picked, false), group, result);
    free(selection.picked);
    return code;
}

int weft_mpi_group_incl(struct weft_mpi_group *group, int count, const int *ranks,
                        struct weft_mpi_group **result) {
    return select_members(group, count, ranks, NULL, false, result);
}

int weft_mpi_group_excl(struct weft_mpi_group *group, int count, const int *ranks,
                        struct weft_mpi_group **result) {
    return select_members(group, count, ranks, NULL, true, result);
}

int weft_mpi_group_range_incl(struct weft_mpi_group *group, int count, int ranges[][3],
                              struct weft_mpi_group **result) {
    return select_members(group, count, NULL, ranges, false, result);
}

int weft_mpi_group_range_excl(struct weft_mpi_group *group, int count, int ranges[][3],
                              struct weft_mpi_group **result) {
    return select_members(group, count, NULL, ranges, true, result);
}

int weft_mpi_group_free(struct weft_mpi_group **group) {
    if ((*group)->size > 0) weft_mpi_handle_destroy(WEFT_MPI_GROUP, (*group)->handle);
    *group = NULL;
    return MPI_SUCCESS;
}
