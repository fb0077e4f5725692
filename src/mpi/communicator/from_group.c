/* Making communicators from groups alone, without a parent. */
#include <string.h>

#include "communicator/comm.h"
#include "communicator/group.h"
#include "environment/errhandler.h"

static int create_team(const int *members, int count, const char *name, weft_team **team) {
    return weft_mpi_code(weft_team_create_from(members, (size_t)count, name, team));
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

/* The leader's part: a team of both leaders, or none if the remote group is empty. */
static int connect_leaders(const struct weft_mpi_group *local, const struct weft_mpi_group *remote,
                           int remote_leader, const char *name, weft_team **leaders) {
    if (!remote) return weft_mpi_no_object(WEFT_MPI_GROUP);
    if (remote->size == 0) return MPI_SUCCESS;
    if (remote_leader < 0 || remote_leader >= remote->size)
        return weft_mpi_error(MPI_ERR_RANK, "no remote leader %d among %d ranks", remote_leader,
                              remote->size);
    for (int i = 0; i < remote->size; i++)
        if (weft_mpi_group_rank_of(local, remote->members[i]) != MPI_UNDEFINED)
            return weft_mpi_error(MPI_ERR_GROUP, "member %d of the remote group is in both", i);
    int me = weft_rank(), other = remote->members[remote_leader];
    bool is_first = weft_process_precedes(me, other);
    return create_team((int[]){is_first ? me : other, is_first ? other : me}, 2, name, leaders);
}

/* Only the leader knows the remote group. It tells the others if that is empty, or if it fails. */
static int join(weft_team *local_team, const struct weft_mpi_group *local, int leader,
                const struct weft_mpi_group *remote, int remote_leader, const char *name,
                weft_team **team) {
    weft_team *leaders = NULL;
    bool leads = weft_team_rank(local_team) == leader;
    int code = leads ? connect_leaders(local, remote, remote_leader, name, &leaders) : MPI_SUCCESS;
    int news[] = {weft_mpi_error_class(code), leaders != NULL};
    weft_status status = weft_broadcast(local_team, leader, news, sizeof news);
    if (!code) code = weft_mpi_code(status);
    if (!code && news[0]) code = weft_mpi_error(news[0], "the call has failed at the local leader");
    if (!code && news[1]) code = weft_mpi_code(weft_team_join(local_team, leader, leaders, team));
    if (leaders) weft_team_free(&leaders);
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
