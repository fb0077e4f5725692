/* Making communicators from others. */
#include <stdlib.h>

#include "communicator/comm.h"
#include "communicator/group.h"

int weft_mpi_comm_split(struct weft_mpi_comm *parent, int color, int key,
                        struct weft_mpi_comm **comm) {
    if (color < 0 && color != MPI_UNDEFINED) return weft_mpi_negative(MPI_ERR_ARG, "color", color);
    if (color == MPI_UNDEFINED) color = WEFT_NO_COLOR;
    if (parent->is_inter) return weft_mpi_intercomm_split(parent, color, key, comm);
    weft_team *team = NULL;
    int code = weft_mpi_code(weft_team_split(parent->team, color, key, &team));
    return code || !team ? code : weft_mpi_comm_wrap(parent, team, NULL, comm);
}

int weft_mpi_comm_split_type(struct weft_mpi_comm *parent, int type, int key,
                             struct weft_mpi_info *info, struct weft_mpi_comm **comm) {
    int code;
    int node = weft_team_node(parent->team, weft_team_rank(parent->team));
    if (type == MPI_COMM_TYPE_SHARED || type == MPI_UNDEFINED)
        code = weft_mpi_comm_split(parent, type == MPI_UNDEFINED ? type : node, key, comm);
    else if (type == MPI_COMM_TYPE_HW_GUIDED || type == MPI_COMM_TYPE_HW_UNGUIDED ||
             type == MPI_COMM_TYPE_RESOURCE_GUIDED)
        code = weft_mpi_comm_split_resource(parent, type, key, info, comm);
    else
        code = weft_mpi_error(MPI_ERR_ARG, "%d is not a type of split", type);
    return code ? code : weft_mpi_comm_set_info(*comm, info);
}

/* A group's members as ranks of a communicator's own group. */
struct subset {
    int *ranks; /* from malloc */
    int count;
    int my_place; /* or MPI_UNDEFINED */
};

static int find_subset(const struct weft_mpi_comm *comm, const struct weft_mpi_group *group,
                       struct subset *subset) {
    *subset = (struct subset){.my_place = MPI_UNDEFINED};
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

int weft_mpi_comm_create(struct weft_mpi_comm *parent, struct weft_mpi_group *group,
                         struct weft_mpi_comm **comm) {
    struct subset subset;
    int code = find_subset(parent, group, &subset);
    /* Ranks may pass different groups, which are then disjoint: the first member names each. */
    int color = MPI_UNDEFINED;
    if (!code && subset.my_place != MPI_UNDEFINED) color = parent->is_inter ? 0 : subset.ranks[0];
    free(subset.ranks);
    return code ? code : weft_mpi_comm_split(parent, color, subset.my_place, comm);
}

int weft_mpi_comm_create_group(struct weft_mpi_comm *parent, struct weft_mpi_group *group, int tag,
                               struct weft_mpi_comm **comm) {
    struct subset subset;
    int code = find_subset(parent, group, &subset);
    if (!code) code = weft_mpi_check_intra(parent);
    if (!code && tag < 0) code = weft_mpi_negative(MPI_ERR_TAG, "tag", tag);
    weft_team *team = NULL;
    if (!code && subset.my_place != MPI_UNDEFINED)
        code = weft_mpi_code(
            weft_team_create(parent->team, subset.ranks, (size_t)subset.count, tag, &team));
    free(subset.ranks);
    return code || !team ? code : weft_mpi_comm_wrap(parent, team, NULL, comm);
}
