/* Sessions, alone or around MPI_Init and MPI_Finalize: mpi_sessions [with_world]. */
#include <stdlib.h>
#include <string.h>

#include "mpi/check.h"

static void check_process_sets(MPI_Session session, int size) {
    char text[MPI_MAX_PSET_NAME_LEN];
    int count, room = 0, flag;
    MPI_Info info;
    MPI_Group group;
    OK(MPI_Session_get_num_psets(session, MPI_INFO_NULL, &count));
    OK(MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 0, &room, NULL));
    OK(MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 0, &room, text));
    CHECK(count == 2 && strcmp(text, "mpi://WORLD") == 0);
    OK(MPI_Session_get_pset_info(session, text, &info));
    OK(MPI_Info_get(info, "mpi_size", 10, text, &flag));
    CHECK(flag && strtol(text, NULL, 10) == size);
    OK(MPI_Info_free(&info));
    FAILS(MPI_Group_from_session_pset(session, "mpi://NODE", &group), MPI_ERR_ARG, "mpi://SELF");
}

/* Rank 0 against the others. Only the leaders know the remote group. */
static void check_two_groups(MPI_Group all, int size) {
    MPI_Group groups[2];
    MPI_Comm comm;
    int side = world_rank > 0, sum;
    OK(MPI_Group_incl(all, 1, (int[]){0}, &groups[0]));
    OK(MPI_Group_excl(all, 1, (int[]){0}, &groups[1]));
    OK(MPI_Intercomm_create_from_groups(groups[side], 0,
                                        world_rank < 2 ? groups[!side] : MPI_GROUP_NULL, 0, "two",
                                        MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm));
    OK(MPI_Allreduce(&(int){1}, &sum, 1, MPI_INT, MPI_SUM, comm));
    CHECK_EQUAL(sum, side ? 1 : size - 1);
    OK(MPI_Comm_free(&comm));
    FAILS(MPI_Comm_create_from_group(groups[!side], "", MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm),
          MPI_ERR_GROUP, "not in the group");
    for (int i = 0; i < 2; i++) OK(MPI_Group_free(&groups[i]));
}

/* A communicator made from a session's group, and one made from that, use the session's buffer. */
static void use_session(MPI_Session session) {
    MPI_Group all;
    MPI_Comm comm, copy;
    int size, got;
    OK(MPI_Group_from_session_pset(session, "mpi://WORLD", &all));
    OK(MPI_Comm_create_from_group(all, "all", MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm));
    OK(MPI_Comm_dup(comm, &copy));
    OK(MPI_Comm_rank(copy, &world_rank));
    OK(MPI_Comm_size(copy, &size));
    FAILS(MPI_Bsend(&size, 1, MPI_INT, 0, 0, copy), MPI_ERR_BUFFER, "no room");
    OK(MPI_Session_attach_buffer(session, MPI_BUFFER_AUTOMATIC, 0));
    OK(MPI_Bsend(&world_rank, 1, MPI_INT, (world_rank + 1) % size, 0, copy));
    OK(MPI_Recv(&got, 1, MPI_INT, MPI_ANY_SOURCE, 0, copy, MPI_STATUS_IGNORE));
    CHECK_EQUAL((got + 1) % size, world_rank);
    check_process_sets(session, size);
    check_two_groups(all, size);
    OK(MPI_Comm_free(&copy));
    OK(MPI_Comm_free(&comm));
    OK(MPI_Group_free(&all));
}

static void refuse_unknown_level(void) {
    MPI_Session session;
    MPI_Info info;
    OK(MPI_Info_create(&info));
    OK(MPI_Info_set(info, "thread_level", "many"));
    FAILS(MPI_Session_init(info, MPI_ERRORS_RETURN, &session), MPI_ERR_INFO_VALUE, "\"many\"");
    OK(MPI_Info_free(&info));
}

int main(int argc, char **argv) {
    bool with_world = argc > 1;
    refuse_unknown_level();
    for (int round = 0, flag; round < 3; round++) {
        MPI_Session session;
        OK(MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session));
        OK(MPI_Initialized(&flag));
        CHECK_EQUAL(flag, with_world && round > 0);
        if (with_world && round == 0) OK(MPI_Init(&argc, &argv));
        if (with_world && round == 1) OK(MPI_Finalize());
        use_session(session);
        OK(MPI_Session_finalize(&session));
        CHECK(session == MPI_SESSION_NULL);
    }
    return 0;
}
