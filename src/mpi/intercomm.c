/* Making, splitting and merging intercommunicators. */
#include <stdlib.h>
#include <string.h>

#include "comm.h"
#include "group.h"

/* What the leaders tell each other, and then their groups. */
struct introduction {
    int64_t creation; /* unique in the job */
    int size;
    int error_class; /* from the leader to its group, which must not wait if it has failed */
};

/* The leaders' line, which only they have. */
struct bridge {
    weft_team *team;
    int peer;
    int tag;
};

static int64_t next_creation(void) {
    static atomic_uint count;
    return (int64_t)(weft_rank() + 1) << 32 | count++;
}

static int open_bridge(MPI_Comm handle, int leader, int tag, struct bridge *bridge) {
    const struct weft_mpi_comm *comm = weft_mpi_comm_of(handle);
    if (!comm) return weft_mpi_bad_handle(WEFT_MPI_COMM, handle);
    if (leader < 0 || leader >= comm->peer_count)
        return weft_mpi_error(MPI_ERR_RANK, "no remote leader %d among %d ranks", leader,
                              comm->peer_count);
    if (tag < 0) return weft_mpi_error(MPI_ERR_TAG, "the tag %d is negative", tag);
    *bridge = (struct bridge){comm->team, comm->peer_offset + leader, tag};
    return MPI_SUCCESS;
}

static int exchange(const struct bridge *bridge, const void *mine, size_t my_bytes, void *theirs,
                    size_t their_bytes) {
    weft_request *sent = NULL;
    int code = weft_mpi_code(
        weft_send_start(bridge->team, bridge->peer, bridge->tag, mine, my_bytes, NULL, 0, &sent));
    if (code) return code;
    code = weft_mpi_code(
        weft_receive(bridge->team, bridge->peer, bridge->tag, theirs, their_bytes, NULL));
    int send_code = weft_mpi_code(weft_wait(&sent, NULL));
    return code ? code : send_code;
}

/* The leader's part: learns the other group, and the tag under which both join. */
static int meet(const struct bridge *bridge, const struct weft_mpi_group *local,
                struct weft_mpi_group *remote, struct introduction *theirs) {
    struct introduction mine = {next_creation(), local->size, MPI_SUCCESS};
    int code = exchange(bridge, &mine, sizeof mine, theirs, sizeof *theirs);
    if (code) return code;
    if (theirs->size < 1 || theirs->size > weft_size())
        return weft_mpi_error(MPI_ERR_TAG, "the program has another message with tag %d under way",
                              bridge->tag);
    if (mine.creation < theirs->creation) theirs->creation = mine.creation;
    return exchange(bridge, local->members, (size_t)local->size * sizeof(int), remote->members,
                    (size_t)theirs->size * sizeof(int));
}

static int check_disjoint(const struct weft_mpi_group *local, const struct weft_mpi_group *remote) {
    int *index = weft_mpi_group_index(local);
    int code = index ? MPI_SUCCESS : weft_mpi_no_memory();
    for (int i = 0; !code && i < remote->size; i++)
        if (index[remote->members[i]] != MPI_UNDEFINED)
            code = weft_mpi_error(MPI_ERR_COMM, "rank %d of the job is in both groups",
                                  remote->members[i]);
    free(index);
    return code;
}

/* Collective over both groups. The one whose first member has the lower job rank comes first. */
static int join(const struct weft_mpi_comm *parent, const struct weft_mpi_group *local,
                const struct weft_mpi_group *remote, int64_t creation, MPI_Comm *handle) {
    const struct weft_mpi_group *low = local->members[0] < remote->members[0] ? local : remote;
    const struct weft_mpi_group *high = low == local ? remote : local;
    size_t count = (size_t)low->size + (size_t)high->size;
    int *ranks = malloc(count * sizeof *ranks);
    if (!ranks) return weft_mpi_no_memory();
    memcpy(ranks, low->members, (size_t)low->size * sizeof *ranks);
    memcpy(ranks + low->size, high->members, (size_t)high->size * sizeof *ranks);
    weft_team *team = NULL;
    int code = weft_mpi_code(weft_team_create(weft_world(), ranks, count, creation, &team));
    free(ranks);
    if (code) return code;
    weft_team *local_team = NULL;
    code = weft_mpi_code(weft_team_duplicate(parent->team, &local_team));
    if (code) weft_team_free(&team);
    return code ? code : weft_mpi_comm_wrap(parent, team, local_team, handle);
}

/* Spreads what the leader has learnt, or its failure, over its group. */
static int hear_leader(const struct weft_mpi_comm *comm, int leader, int leader_code,
                       struct introduction *theirs, struct weft_mpi_group *remote) {
    theirs->error_class = weft_mpi_error_class(leader_code);
    int code = weft_mpi_code(weft_broadcast(comm->team, leader, theirs, sizeof *theirs));
    if (code || leader_code) return code ? code : leader_code;
    if (theirs->error_class)
        return weft_mpi_error(theirs->error_class,
                              "the local leader could not reach the remote one");
    remote->size = theirs->size;
    return weft_mpi_code(
        weft_broadcast(comm->team, leader, remote->members, (size_t)remote->size * sizeof(int)));
}

static int create(const struct weft_mpi_comm *comm, int leader, MPI_Comm peer_comm,
                  int remote_leader, int tag, MPI_Comm *handle) {
    struct weft_mpi_group *local = weft_mpi_group_of_team(comm->team, 0, comm->size);
    struct weft_mpi_group *remote = weft_mpi_group_allocate(weft_size());
    struct introduction theirs = {0};
    int code = local && remote ? MPI_SUCCESS : weft_mpi_no_memory();
    int leader_code = MPI_SUCCESS;
    if (!code && comm->rank == leader) {
        struct bridge bridge = {0};
        leader_code = open_bridge(peer_comm, remote_leader, tag, &bridge);
        if (!leader_code) leader_code = meet(&bridge, local, remote, &theirs);
    }
    if (!code) code = hear_leader(comm, leader, leader_code, &theirs, remote);
    if (!code) code = check_disjoint(local, remote);
    if (!code) code = join(comm, local, remote, theirs.creation, handle);
    free(local);
    free(remote);
    return code;
}

int MPI_Intercomm_create(MPI_Comm local_comm, int local_leader, MPI_Comm peer_comm,
                         int remote_leader, int tag, MPI_Comm *newintercomm) {
    const struct weft_mpi_comm *comm = weft_mpi_comm_of(local_comm);
    if (!comm) return weft_mpi_raise_bad_comm(__func__, local_comm);
    if (!newintercomm) return weft_mpi_raise_null(&comm->object, __func__, "newintercomm");
    *newintercomm = MPI_COMM_NULL;
    int code = weft_mpi_check_intra(comm);
    if (!code && (local_leader < 0 || local_leader >= comm->size))
        code = weft_mpi_error(MPI_ERR_RANK, "no local leader %d among %d ranks", local_leader,
                              comm->size);
    if (!code) code = create(comm, local_leader, peer_comm, remote_leader, tag, newintercomm);
    return weft_mpi_raise(comm, __func__, code);
}

int MPI_Intercomm_merge(MPI_Comm intercomm, int high, MPI_Comm *newintracomm) {
    const struct weft_mpi_comm *comm = weft_mpi_comm_of(intercomm);
    if (!comm) return weft_mpi_raise_bad_comm(__func__, intercomm);
    if (!newintracomm) return weft_mpi_raise_null(&comm->object, __func__, "newintracomm");
    *newintracomm = MPI_COMM_NULL;
    weft_team *team = NULL;
    int code = weft_mpi_check_inter(comm);
    if (!code) code = weft_mpi_code(weft_team_split(comm->team, 0, high != 0, &team));
    if (!code) code = weft_mpi_comm_wrap(comm, team, NULL, newintracomm);
    return weft_mpi_raise(comm, __func__, code);
}

int weft_mpi_intercomm_split(const struct weft_mpi_comm *parent, int color, int key,
                             MPI_Comm *handle) {
    weft_team *local_team = NULL;
    weft_team *team = NULL;
    int code = weft_mpi_code(weft_team_split(parent->local_team, color, key, &local_team));
    if (code) return code;
    int place = local_team ? parent->local_offset + weft_team_rank(local_team) : 0;
    code = weft_mpi_code(weft_team_split(parent->team, color, place, &team));
    if (!code && team && weft_team_size(team) > weft_team_size(local_team))
        return weft_mpi_comm_wrap(parent, team, local_team, handle);
    /* A color that the other group lacks gives no communicator. */
    if (team) weft_team_free(&team);
    if (local_team) weft_team_free(&local_team);
    return code;
}
