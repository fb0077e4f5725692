#include "group.h"

#include <stdlib.h>

struct weft_mpi_group *weft_mpi_group_allocate(int room) {
    return calloc(1, sizeof(struct weft_mpi_group) + (size_t)room * sizeof(int));
}

struct weft_mpi_group *weft_mpi_group_of_team(const weft_team *team, int first, int count) {
    struct weft_mpi_group *group = weft_mpi_group_allocate(count);
    for (int i = 0; group && i < count; i++)
        group->members[group->size++] = weft_team_job_rank(team, first + i);
    return group;
}

int weft_mpi_group_adopt(struct weft_mpi_group *group, MPI_Group *handle) {
    if (handle && (!group || group->size > 0))
        return weft_mpi_handle_adopt(WEFT_MPI_GROUP, group, handle);
    free(group);
    if (!handle) return weft_mpi_null_argument("for the new group");
    *handle = MPI_GROUP_EMPTY;
    return MPI_SUCCESS;
}

int *weft_mpi_group_index(const struct weft_mpi_group *group) {
    int job_size = weft_size();
    int *index = group ? malloc((size_t)job_size * sizeof *index) : NULL;
    if (!index) return NULL;
    for (int i = 0; i < job_size; i++) index[i] = MPI_UNDEFINED;
    for (int i = 0; i < group->size; i++) index[group->members[i]] = i;
    return index;
}

int weft_mpi_group_compare(const struct weft_mpi_group *first, const struct weft_mpi_group *second,
                           int *result) {
    int *index = first ? weft_mpi_group_index(second) : NULL;
    if (!index) return weft_mpi_no_memory();
    *result = first->size == second->size ? MPI_IDENT : MPI_UNEQUAL;
    for (int i = 0; i < first->size && *result != MPI_UNEQUAL; i++) {
        int rank = index[first->members[i]];
        if (rank != i) *result = rank == MPI_UNDEFINED ? MPI_UNEQUAL : MPI_SIMILAR;
    }
    free(index);
    return MPI_SUCCESS;
}

int weft_mpi_groups_start(void) {
    struct weft_mpi_group *empty = weft_mpi_group_allocate(0);
    if (!empty) return weft_mpi_no_memory();
    return weft_mpi_handle_predefine(WEFT_MPI_GROUP, empty, MPI_GROUP_EMPTY);
}

void weft_mpi_groups_stop(void) { weft_mpi_handles_clear(WEFT_MPI_GROUP, free); }

static int raise_bad_group(const char *function, MPI_Group handle) {
    return weft_mpi_raise_bad_handle(function, WEFT_MPI_GROUP, handle);
}

static int check_member(const struct weft_mpi_group *group, long rank) {
    if (rank >= 0 && rank < group->size) return MPI_SUCCESS;
    return weft_mpi_error(MPI_ERR_RANK, "no rank %ld in a group of %d", rank, group->size);
}

static int check_list(int count, const void *list) {
    if (count < 0) return weft_mpi_error(MPI_ERR_ARG, "the list's length is %d", count);
    return count == 0 || list ? MPI_SUCCESS : weft_mpi_null_argument("for the list of ranks");
}

int MPI_Group_size(MPI_Group group, int *size) {
    const struct weft_mpi_group *found = weft_mpi_group_of(group);
    if (!found) return raise_bad_group(__func__, group);
    if (!size) return weft_mpi_raise_null(NULL, __func__, "size");
    *size = found->size;
    return MPI_SUCCESS;
}

int MPI_Group_rank(MPI_Group group, int *rank) {
    const struct weft_mpi_group *found = weft_mpi_group_of(group);
    if (!found) return raise_bad_group(__func__, group);
    if (!rank) return weft_mpi_raise_null(NULL, __func__, "rank");
    int me = weft_rank();
    *rank = MPI_UNDEFINED;
    for (int i = 0; i < found->size; i++)
        if (found->members[i] == me) *rank = i;
    return MPI_SUCCESS;
}

int MPI_Group_translate_ranks(MPI_Group group1, int n, const int ranks1[], MPI_Group group2,
                              int ranks2[]) {
    const struct weft_mpi_group *from = weft_mpi_group_of(group1);
    const struct weft_mpi_group *to = weft_mpi_group_of(group2);
    if (!from || !to) return raise_bad_group(__func__, from ? group2 : group1);
    int code = check_list(n, ranks1 ? ranks2 : NULL);
    for (int i = 0; !code && i < n; i++)
        if (ranks1[i] != MPI_PROC_NULL) code = check_member(from, ranks1[i]);
    int *index = code ? NULL : weft_mpi_group_index(to);
    if (!index) return weft_mpi_raise(NULL, __func__, code ? code : weft_mpi_no_memory());
    for (int i = 0; i < n; i++)
        ranks2[i] = ranks1[i] == MPI_PROC_NULL ? MPI_PROC_NULL : index[from->members[ranks1[i]]];
    free(index);
    return MPI_SUCCESS;
}

int MPI_Group_compare(MPI_Group group1, MPI_Group group2, int *result) {
    const struct weft_mpi_group *first = weft_mpi_group_of(group1);
    const struct weft_mpi_group *second = weft_mpi_group_of(group2);
    if (!first || !second) return raise_bad_group(__func__, first ? group2 : group1);
    if (!result) return weft_mpi_raise_null(NULL, __func__, "result");
    return weft_mpi_raise(NULL, __func__, weft_mpi_group_compare(first, second, result));
}

/* Appends those members of `from` that are, or are not, in `other`. False for lack of memory. */
static bool append_filtered(struct weft_mpi_group *result, const struct weft_mpi_group *from,
                            const struct weft_mpi_group *other, bool if_in_other) {
    int *index = weft_mpi_group_index(other);
    if (!index) return false;
    for (int i = 0; i < from->size; i++)
        if ((index[from->members[i]] != MPI_UNDEFINED) == if_in_other)
            result->members[result->size++] = from->members[i];
    free(index);
    return true;
}

enum set_operation { UNION, INTERSECTION, DIFFERENCE };

static int combine(const char *function, enum set_operation operation, MPI_Group group1,
                   MPI_Group group2, MPI_Group *handle) {
    const struct weft_mpi_group *first = weft_mpi_group_of(group1);
    const struct weft_mpi_group *second = weft_mpi_group_of(group2);
    if (!first || !second) return raise_bad_group(function, first ? group2 : group1);
    struct weft_mpi_group *result = weft_mpi_group_allocate(first->size + second->size);
    bool is_made = result != NULL;
    if (is_made && operation == UNION)
        is_made = append_filtered(result, first, first, true) &&
                  append_filtered(result, second, first, false);
    else if (is_made)
        is_made = append_filtered(result, first, second, operation == INTERSECTION);
    if (!is_made) free(result);
    return weft_mpi_raise(NULL, function, weft_mpi_group_adopt(is_made ? result : NULL, handle));
}

int MPI_Group_union(MPI_Group group1, MPI_Group group2, MPI_Group *newgroup) {
    return combine(__func__, UNION, group1, group2, newgroup);
}

int MPI_Group_intersection(MPI_Group group1, MPI_Group group2, MPI_Group *newgroup) {
    return combine(__func__, INTERSECTION, group1, group2, newgroup);
}

int MPI_Group_difference(MPI_Group group1, MPI_Group group2, MPI_Group *newgroup) {
    return combine(__func__, DIFFERENCE, group1, group2, newgroup);
}

/* Some of a group's members, in the order in which they were picked. */
struct selection {
    const struct weft_mpi_group *group;
    struct weft_mpi_group *picked;
    bool *is_picked;
};

static int pick(struct selection *selection, long rank) {
    int code = check_member(selection->group, rank);
    if (code) return code;
    if (selection->is_picked[rank])
        return weft_mpi_error(MPI_ERR_RANK, "rank %ld is listed twice", rank);
    selection->is_picked[rank] = true;
    selection->picked->members[selection->picked->size++] = selection->group->members[rank];
    return MPI_SUCCESS;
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

static void invert(struct selection *selection) {
    selection->picked->size = 0;
    for (int i = 0; i < selection->group->size; i++)
        if (!selection->is_picked[i])
            selection->picked->members[selection->picked->size++] = selection->group->members[i];
}

/* The list is either `ranks` or `ranges`. */
static int select_members(const char *function, MPI_Group handle, int count, const int *ranks,
                          int ranges[][3], bool exclude, MPI_Group *result) {
    const struct weft_mpi_group *group = weft_mpi_group_of(handle);
    if (!group) return raise_bad_group(function, handle);
    struct selection selection = {group, weft_mpi_group_allocate(group->size),
                                  calloc((size_t)group->size + 1, sizeof(bool))};
    int code = check_list(count, ranks ? (const void *)ranks : ranges);
    if (!selection.picked || !selection.is_picked) code = weft_mpi_no_memory();
    for (int i = 0; !code && i < count; i++)
        code = ranks ? pick(&selection, ranks[i]) : pick_range(&selection, ranges[i]);
    if (!code && exclude) invert(&selection);
    free(selection.is_picked);
    if (code) free(selection.picked);
    return weft_mpi_raise(NULL, function,
                          code ? code : weft_mpi_group_adopt(selection.picked, result));
}

int MPI_Group_incl(MPI_Group group, int n, const int ranks[], MPI_Group *newgroup) {
    return select_members(__func__, group, n, ranks, NULL, false, newgroup);
}

int MPI_Group_excl(MPI_Group group, int n, const int ranks[], MPI_Group *newgroup) {
    return select_members(__func__, group, n, ranks, NULL, true, newgroup);
}

int MPI_Group_range_incl(MPI_Group group, int n, int ranges[][3], MPI_Group *newgroup) {
    return select_members(__func__, group, n, NULL, ranges, false, newgroup);
}

int MPI_Group_range_excl(MPI_Group group, int n, int ranges[][3], MPI_Group *newgroup) {
    return select_members(__func__, group, n, NULL, ranges, true, newgroup);
}

int MPI_Group_free(MPI_Group *group) {
    if (!group) return weft_mpi_raise_null(NULL, __func__, "group");
    if (!weft_mpi_group_of(*group)) return raise_bad_group(__func__, *group);
    if (*group != MPI_GROUP_EMPTY) weft_mpi_handle_destroy(WEFT_MPI_GROUP, *group);
    *group = MPI_GROUP_NULL;
    return MPI_SUCCESS;
}
