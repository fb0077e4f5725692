/* Duplicating communicators, at once or behind a request. */
#include <stdlib.h>

#include "object/attribute.h"
#include "request/composite.h"
#include "topology/topology.h"

/* Everything but the teams. It frees the communicator if it fails. */
static int inherit(struct weft_mpi_comm *parent, struct weft_mpi_info *info,
                   struct weft_mpi_comm **comm) {
    int code = weft_mpi_comm_set_info(*comm, info);
    if (!code && parent->topology) {
        (*comm)->topology = weft_mpi_topology_copy(parent->topology);
        if (!(*comm)->topology) code = weft_mpi_no_memory();
    }
    if (!code) code = weft_mpi_attributes_copy(&parent->object, &(*comm)->object);
    if (code) weft_mpi_comm_discard(comm);
    return code;
}

int weft_mpi_comm_dup_with_info(struct weft_mpi_comm *parent, struct weft_mpi_info *info,
                                struct weft_mpi_comm **comm) {
    weft_team *team = NULL;
    weft_team *local_team = NULL;
    int code = weft_mpi_code(weft_team_duplicate(parent->team, &team));
    if (code) return code;
    if (parent->is_inter)
        code = weft_mpi_code(weft_team_duplicate(parent->local_team, &local_team));
    if (code) weft_team_free(&team);
    if (!code) code = weft_mpi_comm_wrap(parent, team, local_team, comm);
    return code ? code : inherit(parent, info, comm);
}

/* Weft puts the teams here, since MPI_Finalize may free the communicator before they are ready. */
struct duplication {
    struct weft_mpi_comm *comm; /* retained */
    weft_team *team;
    weft_team *local_team;
};

static void finish(struct weft_mpi_composite *composite) {
    struct duplication *duplication = composite->state;
    struct weft_mpi_comm *comm = duplication->comm;
    if (weft_mpi_is_running()) {
        comm->team = duplication->team;
        comm->local_team = comm->is_inter ? duplication->local_team : comm->team;
        weft_mpi_comm_release(comm);
    }
    free(duplication);
}

static int start_team(struct weft_mpi_composite *composite, weft_team *parent, weft_team **team) {
    weft_request *part = NULL;
    int code = weft_mpi_code(weft_team_duplicate_start(parent, team, &part));
    weft_mpi_composite_add(composite, part);
    return code;
}

/* The communicator exists from the start, and gets its teams when they are ready. */
int weft_mpi_comm_idup_with_info(struct weft_mpi_comm *parent, struct weft_mpi_info *info,
                                 struct weft_mpi_comm **comm, struct weft_mpi_request **request) {
    struct weft_mpi_composite *composite = NULL;
    int code = weft_mpi_comm_without_teams(parent, comm);
    if (!code) code = inherit(parent, info, comm);
    if (code) return code;
    struct duplication *duplication = calloc(1, sizeof *duplication);
    code = duplication
               ? weft_mpi_composite_new(WEFT_MPI_COLLECTIVE_REQUEST, parent, request, &composite)
               : weft_mpi_no_memory();
    if (code || !composite) {
        free(duplication);
        weft_mpi_comm_discard(comm);
        return code;
    }
    weft_mpi_comm_retain(*comm);
    duplication->comm = *comm;
    composite->finish = finish;
    composite->state = duplication;
    code = start_team(composite, parent->team, &duplication->team);
    if (!code && parent->is_inter)
        code = start_team(composite, parent->local_team, &duplication->local_team);
    weft_mpi_composite_done(composite, code);
    return MPI_SUCCESS;
}
