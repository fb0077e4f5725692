/* The life of a communicator, and what a program can ask about one. */
#include "communicator/comm.h"

#include <stdio.h>
#include <stdlib.h>

#include "communicator/group.h"
#include "environment/errhandler.h"
#include "message/buffered.h"
#include "object/attribute.h"

static void free_teams(weft_team *team, weft_team *local_team) {
    if (local_team && local_team != team) weft_team_free(&local_team);
    if (team) weft_team_free(&team);
}

static void destroy(void *object) {
    struct weft_mpi_comm *comm = object;
    weft_mpi_object_clear(&comm->object);
    free_teams(comm->team, comm->local_team);
    free(comm->topology);
    free(comm->buffer);
    free(comm);
}

void weft_mpi_comm_retain(struct weft_mpi_comm *comm) {
    if (!comm->is_predefined) comm->references++;
}

void weft_mpi_comm_release(struct weft_mpi_comm *comm) {
    if (!comm->is_predefined && --comm->references == 0) destroy(comm);
}

static void take_shape(struct weft_mpi_comm *comm, const weft_team *team,
                       const weft_team *local_team) {
    comm->is_inter = local_team != team;
    comm->rank = weft_team_rank(local_team);
    comm->size = weft_team_size(local_team);
    comm->local_offset = weft_team_rank(team) - comm->rank;
    comm->peer_count = comm->is_inter ? weft_team_size(team) - comm->size : comm->size;
    comm->peer_offset = comm->is_inter && comm->local_offset == 0 ? comm->size : 0;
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
                                   .references = 1,
                                   .session = parent ? parent->session : MPI_SESSION_NULL,
                                   .object.kind = WEFT_MPI_COMM};
    take_shape(comm, team, comm->local_team);
    weft_mpi_errhandler_inherit(&comm->object, parent ? &parent->object : NULL);
    return comm;
}

int weft_mpi_comm_wrap(const struct weft_mpi_comm *parent, weft_team *team, weft_team *local_team,
                       struct weft_mpi_comm **comm) {
    struct weft_mpi_comm *made = create(parent, team, local_team);
    if (!made) return weft_mpi_no_memory();
    int code = weft_mpi_handle_create(WEFT_MPI_COMM, made);
    if (code)
        destroy(made);
    else
        *comm = made;
    return code;
}

int weft_mpi_comm_without_teams(const struct weft_mpi_comm *parent, struct weft_mpi_comm **comm) {
    int code = weft_mpi_comm_wrap(parent, NULL, NULL, comm);
    if (!code) take_shape(*comm, parent->team, parent->local_team);
    return code;
}

void weft_mpi_comm_discard(struct weft_mpi_comm **comm) {
    weft_mpi_handle_free(WEFT_MPI_COMM, (*comm)->object.handle);
    weft_mpi_comm_release(*comm);
    *comm = NULL;
}

/* A duplicate of the team, so that MPI's traffic never mixes with a program's weft.h calls. */
static int predefine(weft_team *original, MPI_Comm handle, const char *name) {
    weft_team *team = NULL;
    int code = weft_mpi_code(weft_team_duplicate(original, &team));
    if (code) return code;
    struct weft_mpi_comm *comm = create(NULL, team, NULL);
    if (!comm) return weft_mpi_no_memory();
    comm->is_predefined = true;
    comm->object.handle = WEFT_MPI_NUMBER(handle);
    snprintf(comm->object.name, sizeof comm->object.name, "%s", name);
    return weft_mpi_handle_predefine(WEFT_MPI_COMM, comm);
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

int weft_mpi_comm_free(struct weft_mpi_comm **comm) {
    if ((*comm)->is_predefined)
        return weft_mpi_error(MPI_ERR_COMM, "a predefined communicator cannot be freed");
    int code = weft_mpi_attributes_delete(&(*comm)->object);
    if (!code) code = weft_mpi_detach(&(*comm)->buffer, NULL, NULL);
    if (!code) weft_mpi_comm_discard(comm);
    return code;
}

int weft_mpi_comm_remote_size(struct weft_mpi_comm *comm, int *size) {
    int code = weft_mpi_check_inter(comm);
    if (!code) *size = comm->peer_count;
    return code;
}

static struct weft_mpi_group *group_of(const struct weft_mpi_comm *comm, bool of_peers) {
    struct weft_mpi_group *group =
        of_peers ? weft_mpi_group_of_team(comm->team, comm->peer_offset, comm->peer_count)
                 : weft_mpi_group_of_team(comm->team, comm->local_offset, comm->size);
    if (group) group->session = comm->session;
    return group;
}

int weft_mpi_comm_group(struct weft_mpi_comm *comm, struct weft_mpi_group **group) {
    return weft_mpi_group_adopt(group_of(comm, false), group);
}

int weft_mpi_comm_remote_group(struct weft_mpi_comm *comm, struct weft_mpi_group **group) {
    int code = weft_mpi_check_inter(comm);
    return code ? code : weft_mpi_group_adopt(group_of(comm, true), group);
}

static int compare_groups(const struct weft_mpi_comm *first, const struct weft_mpi_comm *second,
                          bool of_peers, int *result) {
    struct weft_mpi_group *first_group = group_of(first, of_peers);
    struct weft_mpi_group *second_group = group_of(second, of_peers);
    int code = first_group && second_group
                   ? weft_mpi_group_compare(first_group, second_group, result)
                   : weft_mpi_no_memory();
    free(first_group);
    free(second_group);
    return code;
}

int weft_mpi_comm_compare(struct weft_mpi_comm *first, struct weft_mpi_comm *second, int *result) {
    *result = MPI_IDENT;
    if (first == second) return MPI_SUCCESS;
    int local = MPI_UNEQUAL;
    int remote = MPI_UNEQUAL;
    int code = compare_groups(first, second, false, &local);
    if (!code) code = compare_groups(first, second, true, &remote);
    if (local == MPI_UNEQUAL || remote == MPI_UNEQUAL)
        *result = MPI_UNEQUAL;
    else
        *result = local == MPI_IDENT && remote == MPI_IDENT ? MPI_CONGRUENT : MPI_SIMILAR;
    return code;
}
