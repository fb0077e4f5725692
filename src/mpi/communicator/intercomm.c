/* Making, splitting and merging intercommunicators. */
#include "communicator/comm.h"
#include "environment/environment.h"

int weft_mpi_check_leader(const struct weft_mpi_comm *comm, int leader, int error_class) {
    int code = weft_mpi_check_intra(comm);
    if (code || (leader >= 0 && leader < comm->size)) return code;
    return weft_mpi_error(error_class, "there is no rank %d among %d to lead them", leader,
                          comm->size);
}

int weft_mpi_follow_leader(const struct weft_mpi_comm *comm, int leader, int leader_code) {
    int error_class = weft_mpi_error_class(leader_code);
    int code = weft_mpi_code(weft_broadcast(comm->team, leader, &error_class, sizeof error_class));
    if (code || leader_code) return code ? code : leader_code;
    if (error_class == MPI_SUCCESS) return MPI_SUCCESS;
    return weft_mpi_error(error_class, "the call has failed on rank %d, which leads it", leader);
}

int weft_mpi_intercomm_wrap(const struct weft_mpi_comm *local, weft_team *team,
                            struct weft_mpi_comm **result) {
    weft_team *local_team = NULL;
    int code = weft_mpi_code(weft_team_duplicate(local->team, &local_team));
    if (code) weft_team_free(&team);
    return code ? code : weft_mpi_comm_wrap(local, team, local_team, result);
}

/* Tags for weft_team_create. Those below the first are the program's, in MPI_Comm_create_group. */
static int64_t leaders_tag(int tag) { return (int64_t)WEFT_MPI_TAG_UB + 1 + tag; }

/* A team of the two leaders alone, so that no receive or probe of the program sees their messages,
 * and they take none of the program's. */
static int connect_leaders(const struct weft_mpi_comm *comm, int leader, int tag,
                           weft_team **leaders) {
    if (!comm) return weft_mpi_no_object(WEFT_MPI_COMM);
    if (leader < 0 || leader >= comm->peer_count)
        return weft_mpi_error(MPI_ERR_RANK, "no remote leader %d among %d ranks", leader,
                              comm->peer_count);
    if (tag < 0) return weft_mpi_negative(MPI_ERR_TAG, "tag", tag);
    int me = comm->local_offset + comm->rank;
    int peer = comm->peer_offset + leader;
    if (peer == me)
        return weft_mpi_error(MPI_ERR_COMM, "rank %d of the job is in both groups", weft_rank());
    int ranks[] = {me < peer ? me : peer, me < peer ? peer : me};
    return weft_mpi_code(weft_team_create(comm->team, ranks, 2, leaders_tag(tag), leaders));
}

int weft_mpi_intercomm_create(struct weft_mpi_comm *comm, int leader,
                              struct weft_mpi_comm *peer_comm, int remote_leader, int tag,
                              struct weft_mpi_comm **result) {
    weft_team *leaders = NULL, *team = NULL;
    int code = weft_mpi_check_leader(comm, leader, MPI_ERR_RANK);
    if (code) return code;
    if (comm->rank == leader) code = connect_leaders(peer_comm, remote_leader, tag, &leaders);
    code = weft_mpi_follow_leader(comm, leader, code);
    weft_status status = code ? WEFT_OK : weft_team_join(comm->team, leader, leaders, &team);
    /* The only bad argument that is left is a rank in both groups. */
    if (status == WEFT_ERR_ARGUMENT) code = weft_mpi_error(MPI_ERR_COMM, "%s", weft_error_detail());
    if (!code) code = weft_mpi_code(status);
    if (leaders) weft_team_free(&leaders);
    return code ? code : weft_mpi_intercomm_wrap(comm, team, result);
}

int weft_mpi_intercomm_merge(struct weft_mpi_comm *comm, int high, struct weft_mpi_comm **result) {
    weft_team *team = NULL;
    int code = weft_mpi_check_inter(comm);
    if (!code) code = weft_mpi_code(weft_team_split(comm->team, 0, high != 0, &team));
    return code ? code : weft_mpi_comm_wrap(comm, team, NULL, result);
}

int weft_mpi_intercomm_split(const struct weft_mpi_comm *parent, int color, int key,
                             struct weft_mpi_comm **result) {
    weft_team *local_team = NULL;
    weft_team *team = NULL;
    int code = weft_mpi_code(weft_team_split(parent->local_team, color, key, &local_team));
    if (code) return code;
    int place = local_team ? parent->local_offset + weft_team_rank(local_team) : 0;
    code = weft_mpi_code(weft_team_split(parent->team, color, place, &team));
    if (!code && team && weft_team_size(team) > weft_team_size(local_team))
        return weft_mpi_comm_wrap(parent, team, local_team, result);
    /* A color that the other group lacks gives no communicator. */
    if (team) weft_team_free(&team);
    if (local_team) weft_team_free(&local_team);
    return code;
}
