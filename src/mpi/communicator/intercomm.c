/* Making, splitting and merging intercommunicators. */
#include <stdlib.h>
#include <string.h>

#include "communicator/comm.h"
#include "communicator/group.h"
#include "environment/environment.h"

/* What the leaders tell each other, and then their groups. */
struct handshake {
    int64_t team_tag; /* under which both groups create their team */
    int size;
    int error_class; /* from the leader to its group, which must not wait if it has failed */
};

/* A group's job ranks. */
struct members {
    int *ranks; /* from malloc */
    int size;
};

/* A team of the two leaders alone, so that no receive or probe of the program sees their messages,
 * and they take none of the program's. */
struct leaders {
    weft_team *team;
    int peer;
};

/* Tags for weft_team_create. Those below the first are the program's, in MPI_Comm_create_group. */
static int64_t leaders_tag(int tag) { return (int64_t)WEFT_MPI_TAG_UB + 1 + tag; }

/* Unique in the job, and above every tag of leaders. */
static int64_t next_team_tag(void) {
    static atomic_uint count;
    return (int64_t)(weft_rank() + 1) << 32 | count++;
}

static int connect_leaders(const struct weft_mpi_comm *comm, int leader, int tag,
                           struct leaders *leaders) {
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
    leaders->peer = me < peer;
    return weft_mpi_code(weft_team_create(comm->team, ranks, 2, leaders_tag(tag), &leaders->team));
}

static int exchange(const struct leaders *leaders, const void *mine, size_t my_bytes, void *theirs,
                    size_t their_bytes) {
    weft_request *sent = NULL;
    int code = weft_mpi_code(
        weft_send_start(leaders->team, leaders->peer, 0, mine, my_bytes, NULL, 0, &sent));
    if (code) return code;
    code = weft_mpi_code(weft_receive(leaders->team, leaders->peer, 0, theirs, their_bytes, NULL));
    int send_code = weft_mpi_code(weft_wait(&sent, NULL));
    return code ? code : send_code;
}

static int allocate_members(struct members *members, int size) {
    *members = (struct members){malloc((size_t)size * sizeof(int)), size};
    return members->ranks ? MPI_SUCCESS : weft_mpi_no_memory();
}

/* The leader's part: learns the other group, and the tag under which both join. */
static int exchange_groups(const struct leaders *leaders, const struct weft_mpi_group *local,
                           struct members *remote, struct handshake *theirs) {
    struct handshake mine = {next_team_tag(), local->size, MPI_SUCCESS};
    int code = exchange(leaders, &mine, sizeof mine, theirs, sizeof *theirs);
    if (!code) code = allocate_members(remote, theirs->size);
    if (code) return code;
    if (mine.team_tag < theirs->team_tag) theirs->team_tag = mine.team_tag;
    return exchange(leaders, local->members, (size_t)local->size * sizeof(int), remote->ranks,
                    (size_t)remote->size * sizeof(int));
}

static int check_disjoint(const struct weft_mpi_group *local, const struct members *remote) {
    for (int i = 0; i < remote->size; i++)
        if (weft_mpi_group_rank_of(local, remote->ranks[i]) != MPI_UNDEFINED)
            return weft_mpi_error(MPI_ERR_COMM, "rank %d of the job is in both groups",
                                  remote->ranks[i]);
    return MPI_SUCCESS;
}

/* Collective over both groups. The one whose first member has the lower job rank comes first. */
static int join(const struct weft_mpi_comm *parent, const struct weft_mpi_group *local,
                const struct members *remote, int64_t team_tag, struct weft_mpi_comm **result) {
    size_t count = (size_t)local->size + (size_t)remote->size;
    int *ranks = malloc(count * sizeof *ranks);
    if (!ranks) return weft_mpi_no_memory();
    bool is_first = local->members[0] < remote->ranks[0];
    memcpy(ranks + (is_first ? 0 : remote->size), local->members,
           (size_t)local->size * sizeof *ranks);
    memcpy(ranks + (is_first ? local->size : 0), remote->ranks,
           (size_t)remote->size * sizeof *ranks);
    /* Not weft_world, on which the program may use any tag through weft.h. */
    weft_team *world = weft_mpi_comm_of(MPI_COMM_WORLD)->team;
    weft_team *team = NULL;
    int code = weft_mpi_code(weft_team_create(world, ranks, count, team_tag, &team));
    free(ranks);
    if (code) return code;
    weft_team *local_team = NULL;
    code = weft_mpi_code(weft_team_duplicate(parent->team, &local_team));
    if (code) weft_team_free(&team);
    return code ? code : weft_mpi_comm_wrap(parent, team, local_team, result);
}

/* Spreads what the leader has learnt, or its failure, over its group. */
static int broadcast_remote_group(const struct weft_mpi_comm *comm, int leader, int leader_code,
                                  struct handshake *theirs, struct members *remote) {
    theirs->error_class = weft_mpi_error_class(leader_code);
    int code = weft_mpi_code(weft_broadcast(comm->team, leader, theirs, sizeof *theirs));
    if (code || leader_code) return code ? code : leader_code;
    if (theirs->error_class)
        return weft_mpi_error(theirs->error_class,
                              "the local leader could not reach the remote one");
    if (!remote->ranks) code = allocate_members(remote, theirs->size);
    if (code) return code;
    return weft_mpi_code(
        weft_broadcast(comm->team, leader, remote->ranks, (size_t)remote->size * sizeof(int)));
}

static int create(const struct weft_mpi_comm *comm, int leader,
                  const struct weft_mpi_comm *peer_comm, int remote_leader, int tag,
                  struct weft_mpi_comm **result) {
    struct weft_mpi_group *local = weft_mpi_group_of_team(comm->team, 0, comm->size);
    if (!local) return weft_mpi_no_memory();
    struct members remote = {0};
    struct handshake theirs = {0};
    int code = MPI_SUCCESS;
    if (comm->rank == leader) {
        struct leaders leaders = {0};
        code = connect_leaders(peer_comm, remote_leader, tag, &leaders);
        if (!code) code = exchange_groups(&leaders, local, &remote, &theirs);
        if (leaders.team) weft_team_free(&leaders.team);
    }
    code = broadcast_remote_group(comm, leader, code, &theirs, &remote);
    if (!code) code = check_disjoint(local, &remote);
    if (!code) code = join(comm, local, &remote, theirs.team_tag, result);
    free(local);
    free(remote.ranks);
    return code;
}

int weft_mpi_intercomm_create(struct weft_mpi_comm *comm, int leader,
                              struct weft_mpi_comm *peer_comm, int remote_leader, int tag,
                              struct weft_mpi_comm **result) {
    int code = weft_mpi_check_intra(comm);
    if (!code && (leader < 0 || leader >= comm->size))
        code =
            weft_mpi_error(MPI_ERR_RANK, "no local leader %d among %d ranks", leader, comm->size);
    return code ? code : create(comm, leader, peer_comm, remote_leader, tag, result);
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
