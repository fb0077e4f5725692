/* Making communicators from groups alone, without a parent. */
#include <stdlib.h>
#include <string.h>

#include "communicator/comm.h"
#include "communicator/group.h"
#include "environment/errhandler.h"

static uint64_t hash(uint64_t sum, const void *data, size_t bytes) {
    for (size_t i = 0; i < bytes; i++) sum = (sum ^ ((const uint8_t *)data)[i]) * 0x100000001b3u;
    return sum;
}

/* Collective over the ranks. The tag lies above those of communicators that have a parent. */
static int create_team(const int *ranks, int count, const char *name, weft_team **team) {
    uint64_t sum = hash(0xcbf29ce484222325u, name, strlen(name) + 1);
    int64_t tag = (int64_t)(hash(sum, ranks, (size_t)count * sizeof *ranks) >> 2 | 1ULL << 62);
    for (int i = 0; i < count; i++)
        if (ranks[i] >= weft_size())
            return weft_mpi_error(MPI_ERR_GROUP, "member %d belongs to another job", i);
    weft_team *world = weft_mpi_comm_of(MPI_COMM_WORLD)->team;
    return weft_mpi_code(weft_team_create(world, ranks, (size_t)count, tag, team));
}

static int check_caller(const struct weft_mpi_group *group, const char *name) {
    if (strlen(name) > MPI_MAX_STRINGTAG_LEN)
        return weft_mpi_error(MPI_ERR_ARG, "the tag is longer than %d", MPI_MAX_STRINGTAG_LEN);
    if (weft_mpi_group_rank_of(group, weft_rank()) != MPI_UNDEFINED) return MPI_SUCCESS;
    return weft_mpi_error(MPI_ERR_GROUP, "the caller is not in the group");
}

static int furnish(const struct weft_mpi_group *group, struct weft_mpi_info *info,
                   struct weft_mpi_errhandler *errhandler, struct weft_mpi_comm **comm) {
    (*comm)->session = group->session;
    int code = weft_mpi_comm_set_info(*comm, info);
    if (!code && errhandler) code = weft_mpi_errhandler_set(&(*comm)->object, errhandler);
    if (code) weft_mpi_comm_discard(comm);
    return code;
}

int weft_mpi_comm_create_from_group(struct weft_mpi_group *group, const char *name,
                                    struct weft_mpi_info *info,
                                    struct weft_mpi_errhandler *errhandler,
                                    struct weft_mpi_comm **comm) {
    if (group->size == 0) return MPI_SUCCESS;
    weft_team *team = NULL;
    int code = check_caller(group, name);
    if (!code) code = create_team(group->members, group->size, name, &team);
    if (!code) code = weft_mpi_comm_wrap(NULL, team, NULL, comm);
    return code ? code : furnish(group, info, errhandler, comm);
}

/* The leader's part. Both groups' members, first those of the one that begins with the lower job
 * rank; from malloc. None if the remote group is empty. */
static int list_both(const struct weft_mpi_group *local, const struct weft_mpi_group *remote,
                     int remote_leader, int **ranks) {
    if (!remote) return weft_mpi_no_object(WEFT_MPI_GROUP);
    if (remote->size == 0) return MPI_SUCCESS;
    if (remote_leader < 0 || remote_leader >= remote->size)
        return weft_mpi_error(MPI_ERR_RANK, "no remote leader %d among %d ranks", remote_leader,
                              remote->size);
    for (int i = 0; i < remote->size; i++)
        if (weft_mpi_group_rank_of(local, remote->members[i]) != MPI_UNDEFINED)
            return weft_mpi_error(MPI_ERR_GROUP, "rank %d of the job is in both groups",
                                  remote->members[i]);
    const struct weft_mpi_group *first = local->members[0] < remote->members[0] ? local : remote;
    const struct weft_mpi_group *second = first == local ? remote : local;
    *ranks = calloc((size_t)first->size + (size_t)second->size, sizeof **ranks);
    if (!*ranks) return weft_mpi_no_memory();
    memcpy(*ranks, first->members, (size_t)first->size * sizeof **ranks);
    memcpy(*ranks + first->size, second->members, (size_t)second->size * sizeof **ranks);
    return MPI_SUCCESS;
}

/* Only the leader knows the remote group. It tells the others both, or that it has failed. */
static int join(weft_team *local_team, const struct weft_mpi_group *local, int leader,
                const struct weft_mpi_group *remote, int remote_leader, const char *name,
                weft_team **team) {
    int *ranks = NULL;
    bool leads = weft_team_rank(local_team) == leader;
    int code = leads ? list_both(local, remote, remote_leader, &ranks) : MPI_SUCCESS;
    int news[] = {weft_mpi_error_class(code), ranks ? local->size + remote->size : 0};
    weft_status status = weft_broadcast(local_team, leader, news, sizeof news);
    if (!code) code = weft_mpi_code(status);
    if (!code && news[0]) code = weft_mpi_error(news[0], "the call has failed at the local leader");
    if (!code && news[1] == 0) return MPI_SUCCESS;
    size_t bytes = (size_t)news[1] * sizeof *ranks;
    if (!code && !leads) ranks = malloc(bytes);
    if (!code && !ranks) code = weft_mpi_no_memory();
    if (!code) code = weft_mpi_code(weft_broadcast(local_team, leader, ranks, bytes));
    if (!code) code = create_team(ranks, news[1], name, team);
    free(ranks);
    return code;
}

int weft_mpi_intercomm_create_from_groups(struct weft_mpi_group *local, int leader,
                                          struct weft_mpi_group *remote, int remote_leader,
                                          const char *name, struct weft_mpi_info *info,
                                          struct weft_mpi_errhandler *errhandler,
                                          struct weft_mpi_comm **comm) {
    if (local->size == 0) return MPI_SUCCESS;
    int code = check_caller(local, name);
    if (!code && (leader < 0 || leader >= local->size))
        code =
            weft_mpi_error(MPI_ERR_RANK, "no local leader %d among %d ranks", leader, local->size);
    weft_team *local_team = NULL, *team = NULL;
    if (!code) code = create_team(local->members, local->size, name, &local_team);
    if (code) return code;
    code = join(local_team, local, leader, remote, remote_leader, name, &team);
    if (!team) {
        weft_team_free(&local_team);
        return code;
    }
    code = weft_mpi_comm_wrap(NULL, team, local_team, comm);
    return code ? code : furnish(local, info, errhandler, comm);
}
