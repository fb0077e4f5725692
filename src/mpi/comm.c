/* The life of a communicator, and what a program can ask about one. */
#include "comm.h"

#include <stdio.h>
#include <stdlib.h>

#include "group.h"
#include "info.h"

static void free_teams(weft_team *team, weft_team *local_team) {
    if (local_team && local_team != team) weft_team_free(&local_team);
    weft_team_free(&team);
}

static void destroy(void *object) {
    struct weft_mpi_comm *comm = object;
    weft_mpi_object_clear(&comm->object);
    free_teams(comm->team, comm->local_team);
    free(comm->cartesian);
    free(comm);
}

void weft_mpi_comm_retain(struct weft_mpi_comm *comm) {
    if (!comm->is_predefined) comm->references++;
}

void weft_mpi_comm_release(struct weft_mpi_comm *comm) {
    if (!comm->is_predefined && --comm->references == 0) destroy(comm);
}

static struct weft_mpi_comm *create(const struct weft_mpi_comm *parent, weft_team *team,
                                    weft_team *local_team) {
    struct weft_mpi_comm *comm = malloc(sizeof *comm);
    if (!comm) {
        free_teams(team, local_team);
        return NULL;
    }
    *comm = (struct weft_mpi_comm){.team = team,
                                   .local_team = local_team ? local_team : team,
                                   .is_inter = local_team != NULL,
                                   .references = 1,
                                   .object.kind = WEFT_MPI_COMM};
    comm->rank = weft_team_rank(comm->local_team);
    comm->size = weft_team_size(comm->local_team);
    comm->local_offset = weft_team_rank(team) - comm->rank;
    comm->peer_count = comm->is_inter ? weft_team_size(team) - comm->size : comm->size;
    comm->peer_offset = comm->is_inter && comm->local_offset == 0 ? comm->size : 0;
    weft_mpi_errhandler_inherit(&comm->object, parent ? &parent->object : NULL);
    return comm;
}

int weft_mpi_comm_wrap(const struct weft_mpi_comm *parent, weft_team *team, weft_team *local_team,
                       MPI_Comm *handle) {
    struct weft_mpi_comm *comm = create(parent, team, local_team);
    if (!comm) return weft_mpi_no_memory();
    int code = weft_mpi_handle_create(WEFT_MPI_COMM, comm, handle);
    if (code)
        destroy(comm);
    else
        comm->object.handle = *handle;
    return code;
}

void weft_mpi_comm_discard(MPI_Comm *handle) {
    struct weft_mpi_comm *comm = weft_mpi_comm_of(*handle);
    weft_mpi_handle_free(WEFT_MPI_COMM, *handle);
    weft_mpi_comm_release(comm);
    *handle = MPI_COMM_NULL;
}

/* A duplicate of the team, so that MPI's traffic never mixes with a program's weft.h calls. */
static int predefine(weft_team *original, MPI_Comm handle, const char *name) {
    weft_team *team = NULL;
    int code = weft_mpi_code(weft_team_duplicate(original, &team));
    if (code) return code;
    struct weft_mpi_comm *comm = create(NULL, team, NULL);
    if (!comm) return weft_mpi_no_memory();
    comm->is_predefined = true;
    comm->object.handle = handle;
    snprintf(comm->object.name, sizeof comm->object.name, "%s", name);
    return weft_mpi_handle_predefine(WEFT_MPI_COMM, comm, handle);
}

int weft_mpi_comms_start(void) {
    int code = predefine(weft_world(), MPI_COMM_WORLD, "MPI_COMM_WORLD");
    return code ? code : predefine(weft_self(), MPI_COMM_SELF, "MPI_COMM_SELF");
}

void weft_mpi_comms_stop(void) { weft_mpi_handles_clear(WEFT_MPI_COMM, destroy); }

int weft_mpi_check_intra(const struct weft_mpi_comm *comm) {
    if (!comm->is_inter) return MPI_SUCCESS;
    return weft_mpi_error(MPI_ERR_COMM, "the call does not take an intercommunicator");
}

int weft_mpi_check_inter(const struct weft_mpi_comm *comm) {
    if (comm->is_inter) return MPI_SUCCESS;
    return weft_mpi_error(MPI_ERR_COMM, "the call needs an intercommunicator");
}

int MPI_Comm_free(MPI_Comm *comm) {
    if (!comm) return weft_mpi_raise_null(NULL, __func__, "comm");
    struct weft_mpi_comm *found = weft_mpi_comm_of(*comm);
    if (!found) return weft_mpi_raise_bad_comm(__func__, *comm);
    int code = found->is_predefined
                   ? weft_mpi_error(MPI_ERR_COMM, "a predefined communicator cannot be freed")
                   : weft_mpi_attributes_delete(&found->object);
    if (code) return weft_mpi_raise(found, __func__, code);
    weft_mpi_comm_discard(comm);
    return MPI_SUCCESS;
}

static int answer(const struct weft_mpi_comm *comm, const char *function, int *result, int value) {
    if (!result) return weft_mpi_raise_null(&comm->object, function, "for the result");
    *result = value;
    return MPI_SUCCESS;
}

int MPI_Comm_size(MPI_Comm comm, int *size) {
    const struct weft_mpi_comm *found = weft_mpi_comm_of(comm);
    if (!found) return weft_mpi_raise_bad_comm(__func__, comm);
    return answer(found, __func__, size, found->size);
}

int MPI_Comm_rank(MPI_Comm comm, int *rank) {
    const struct weft_mpi_comm *found = weft_mpi_comm_of(comm);
    if (!found) return weft_mpi_raise_bad_comm(__func__, comm);
    return answer(found, __func__, rank, found->rank);
}

int MPI_Comm_test_inter(MPI_Comm comm, int *flag) {
    const struct weft_mpi_comm *found = weft_mpi_comm_of(comm);
    if (!found) return weft_mpi_raise_bad_comm(__func__, comm);
    return answer(found, __func__, flag, found->is_inter);
}

int MPI_Comm_remote_size(MPI_Comm comm, int *size) {
    const struct weft_mpi_comm *found = weft_mpi_comm_of(comm);
    if (!found) return weft_mpi_raise_bad_comm(__func__, comm);
    int code = weft_mpi_raise(found, __func__, weft_mpi_check_inter(found));
    return code ? code : answer(found, __func__, size, found->peer_count);
}

/* No job is ever spawned. */
int MPI_Comm_get_parent(MPI_Comm *parent) {
    if (!parent) return weft_mpi_raise_null(NULL, __func__, "parent");
    *parent = MPI_COMM_NULL;
    return MPI_SUCCESS;
}

static struct weft_mpi_group *group_of(const struct weft_mpi_comm *comm, bool of_peers) {
    return of_peers ? weft_mpi_group_of_team(comm->team, comm->peer_offset, comm->peer_count)
                    : weft_mpi_group_of_team(comm->team, comm->local_offset, comm->size);
}

int MPI_Comm_group(MPI_Comm comm, MPI_Group *group) {
    const struct weft_mpi_comm *found = weft_mpi_comm_of(comm);
    if (!found) return weft_mpi_raise_bad_comm(__func__, comm);
    return weft_mpi_raise(found, __func__, weft_mpi_group_adopt(group_of(found, false), group));
}

int MPI_Comm_remote_group(MPI_Comm comm, MPI_Group *group) {
    const struct weft_mpi_comm *found = weft_mpi_comm_of(comm);
    if (!found) return weft_mpi_raise_bad_comm(__func__, comm);
    int code = weft_mpi_check_inter(found);
    if (!code) code = weft_mpi_group_adopt(group_of(found, true), group);
    return weft_mpi_raise(found, __func__, code);
}

static int compare_groups(const struct weft_mpi_comm *first, const struct weft_mpi_comm *second,
                          bool of_peers, int *result) {
    struct weft_mpi_group *first_group = group_of(first, of_peers);
    struct weft_mpi_group *second_group = group_of(second, of_peers);
    int code = weft_mpi_group_compare(first_group, second_group, result);
    free(first_group);
    free(second_group);
    return code;
}

int MPI_Comm_compare(MPI_Comm comm1, MPI_Comm comm2, int *result) {
    const struct weft_mpi_comm *first = weft_mpi_comm_of(comm1);
    const struct weft_mpi_comm *second = weft_mpi_comm_of(comm2);
    if (!first || !second) return weft_mpi_raise_bad_comm(__func__, first ? comm2 : comm1);
    if (first == second) return answer(first, __func__, result, MPI_IDENT);
    int local = MPI_UNEQUAL;
    int remote = MPI_UNEQUAL;
    int code = compare_groups(first, second, false, &local);
    if (!code) code = compare_groups(first, second, true, &remote);
    if (code) return weft_mpi_raise(first, __func__, code);
    if (local == MPI_UNEQUAL || remote == MPI_UNEQUAL)
        return answer(first, __func__, result, MPI_UNEQUAL);
    bool same_order = local == MPI_IDENT && remote == MPI_IDENT;
    return answer(first, __func__, result, same_order ? MPI_CONGRUENT : MPI_SIMILAR);
}

/* No hint changes a communicator, and MPI reports only the hints in use. */
int MPI_Comm_set_info(MPI_Comm comm, MPI_Info info) {
    const struct weft_mpi_comm *found = weft_mpi_comm_of(comm);
    if (!found) return weft_mpi_raise_bad_comm(__func__, comm);
    return weft_mpi_raise(found, __func__, weft_mpi_check_info(info));
}

int MPI_Comm_get_info(MPI_Comm comm, MPI_Info *info_used) {
    const struct weft_mpi_comm *found = weft_mpi_comm_of(comm);
    if (!found) return weft_mpi_raise_bad_comm(__func__, comm);
    return weft_mpi_raise(found, __func__, weft_mpi_info_create(info_used));
}
