/* Making communicators from others. */
#include <stdlib.h>

#include "comm.h"
#include "group.h"
#include "info.h"

/* Checks what every constructor takes. The result is null until the constructor succeeds. */
static int prepare(MPI_Info info, MPI_Comm *result) {
    if (!result) return weft_mpi_null_argument("newcomm");
    *result = MPI_COMM_NULL;
    return weft_mpi_check_info(info);
}

static int copy_teams(const struct weft_mpi_comm *parent, MPI_Comm *handle) {
    weft_team *team = NULL;
    weft_team *local_team = NULL;
    int code = weft_mpi_code(weft_team_duplicate(parent->team, &team));
    if (code) return code;
    if (parent->is_inter)
        code = weft_mpi_code(weft_team_duplicate(parent->local_team, &local_team));
    if (code) weft_team_free(&team);
    return code ? code : weft_mpi_comm_wrap(parent, team, local_team, handle);
}

static int duplicate(struct weft_mpi_comm *parent, MPI_Info info, MPI_Comm *handle) {
    int code = prepare(info, handle);
    if (!code) code = copy_teams(parent, handle);
    if (code) return code;
    struct weft_mpi_comm *comm = weft_mpi_comm_of(*handle);
    if (parent->cartesian) {
        comm->cartesian = weft_mpi_cartesian_copy(parent->cartesian);
        if (!comm->cartesian) code = weft_mpi_no_memory();
    }
    if (!code) code = weft_mpi_attributes_copy(&parent->object, &comm->object);
    if (code) weft_mpi_comm_discard(handle);
    return code;
}

int MPI_Comm_dup(MPI_Comm comm, MPI_Comm *newcomm) {
    struct weft_mpi_comm *parent = weft_mpi_comm_of(comm);
    if (!parent) return weft_mpi_raise_bad_comm(__func__, comm);
    return weft_mpi_raise(parent, __func__, duplicate(parent, MPI_INFO_NULL, newcomm));
}

int MPI_Comm_dup_with_info(MPI_Comm comm, MPI_Info info, MPI_Comm *newcomm) {
    struct weft_mpi_comm *parent = weft_mpi_comm_of(comm);
    if (!parent) return weft_mpi_raise_bad_comm(__func__, comm);
    return weft_mpi_raise(parent, __func__, duplicate(parent, info, newcomm));
}

int weft_mpi_comm_split(const struct weft_mpi_comm *parent, int color, int key, MPI_Comm *handle) {
    int code = prepare(MPI_INFO_NULL, handle);
    if (code) return code;
    if (color < 0 && color != MPI_UNDEFINED)
        return weft_mpi_error(MPI_ERR_ARG, "the color %d is negative", color);
    if (color == MPI_UNDEFINED) color = WEFT_NO_COLOR;
    if (parent->is_inter) return weft_mpi_intercomm_split(parent, color, key, handle);
    weft_team *team = NULL;
    code = weft_mpi_code(weft_team_split(parent->team, color, key, &team));
    return code || !team ? code : weft_mpi_comm_wrap(parent, team, NULL, handle);
}

int MPI_Comm_split(MPI_Comm comm, int color, int key, MPI_Comm *newcomm) {
    const struct weft_mpi_comm *parent = weft_mpi_comm_of(comm);
    if (!parent) return weft_mpi_raise_bad_comm(__func__, comm);
    return weft_mpi_raise(parent, __func__, weft_mpi_comm_split(parent, color, key, newcomm));
}

int MPI_Comm_split_type(MPI_Comm comm, int split_type, int key, MPI_Info info, MPI_Comm *newcomm) {
    const struct weft_mpi_comm *parent = weft_mpi_comm_of(comm);
    if (!parent) return weft_mpi_raise_bad_comm(__func__, comm);
    int code = prepare(info, newcomm);
    if (!code && split_type != MPI_COMM_TYPE_SHARED && split_type != MPI_UNDEFINED)
        code = weft_mpi_error(MPI_ERR_ARG, "%d is not a type of split", split_type);
    int color = split_type == MPI_UNDEFINED ? MPI_UNDEFINED : weft_node();
    if (!code) code = weft_mpi_comm_split(parent, color, key, newcomm);
    return weft_mpi_raise(parent, __func__, code);
}

/* A group's members as ranks of a communicator's own group. */
struct subset {
    int *ranks; /* from malloc */
    int count;
    int my_place; /* or MPI_UNDEFINED */
};

static int find_subset(const struct weft_mpi_comm *comm, MPI_Group handle, struct subset *subset) {
    *subset = (struct subset){.my_place = MPI_UNDEFINED};
    const struct weft_mpi_group *group = weft_mpi_group_of(handle);
    if (!group) return weft_mpi_bad_handle(WEFT_MPI_GROUP, handle);
    struct weft_mpi_group *whole = weft_mpi_group_of_team(comm->local_team, 0, comm->size);
    subset->ranks = calloc((size_t)group->size + 1, sizeof(int));
    subset->count = group->size;
    int code = whole && subset->ranks ? MPI_SUCCESS : weft_mpi_no_memory();
    for (int i = 0; !code && i < group->size; i++) {
        subset->ranks[i] = weft_mpi_group_rank_of(whole, group->members[i]);
        if (subset->ranks[i] == comm->rank) subset->my_place = i;
        if (subset->ranks[i] == MPI_UNDEFINED)
            code = weft_mpi_error(MPI_ERR_GROUP, "member %d is not in the communicator", i);
    }
    free(whole);
    return code;
}

int MPI_Comm_create(MPI_Comm comm, MPI_Group group, MPI_Comm *newcomm) {
    const struct weft_mpi_comm *parent = weft_mpi_comm_of(comm);
    if (!parent) return weft_mpi_raise_bad_comm(__func__, comm);
    struct subset subset;
    int code = find_subset(parent, group, &subset);
    /* Ranks may pass different groups, which are then disjoint: the first member names each. */
    int color = MPI_UNDEFINED;
    if (!code && subset.my_place != MPI_UNDEFINED) color = parent->is_inter ? 0 : subset.ranks[0];
    free(subset.ranks);
    if (!code) code = weft_mpi_comm_split(parent, color, subset.my_place, newcomm);
    return weft_mpi_raise(parent, __func__, code);
}

int MPI_Comm_create_group(MPI_Comm comm, MPI_Group group, int tag, MPI_Comm *newcomm) {
    const struct weft_mpi_comm *parent = weft_mpi_comm_of(comm);
    if (!parent) return weft_mpi_raise_bad_comm(__func__, comm);
    struct subset subset;
    int code = find_subset(parent, group, &subset);
    if (!code) code = weft_mpi_check_intra(parent);
    if (!code) code = prepare(MPI_INFO_NULL, newcomm);
    if (!code && tag < 0) code = weft_mpi_error(MPI_ERR_TAG, "the tag %d is negative", tag);
    weft_team *team = NULL;
    if (!code && subset.my_place != MPI_UNDEFINED)
        code = weft_mpi_code(
            weft_team_create(parent->team, subset.ranks, (size_t)subset.count, tag, &team));
    free(subset.ranks);
    if (!code && team) code = weft_mpi_comm_wrap(parent, team, NULL, newcomm);
    return weft_mpi_raise(parent, __func__, code);
}
