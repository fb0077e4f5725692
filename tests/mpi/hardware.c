/* Splits by hardware, on eight ranks of one or two nodes, in a made-up machine. */
#include "mpi/check.h"
#include "support/machine.h"

#include <string.h>

static const char machine[] = "package:2 [numa] l2:2 core:2 pu:2";

static int ranks_on_node(void) {
    MPI_Comm node;
    int size = 0;
    OK(MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
    OK(MPI_Comm_size(node, &size));
    OK(MPI_Comm_free(&node));
    return size;
}

/* Each rank gets a core, so that the ranks of a node lie side by side from its first. */
static void take_a_core(void) {
    int core = world_rank % ranks_on_node();
    pretend_machine(machine, 2 * core, 2 * core + 1);
}

/* Ranks are put in reverse order. */
static MPI_Comm split(MPI_Comm parent, int type, const char *key, const char *value) {
    MPI_Info info;
    MPI_Comm comm;
    OK(MPI_Info_create(&info));
    OK(MPI_Info_set(info, key, value));
    OK(MPI_Comm_split_type(parent, type, -world_rank, info, &comm));
    OK(MPI_Info_free(&info));
    return comm;
}

static MPI_Comm split_by(const char *resource) {
    return split(MPI_COMM_WORLD, MPI_COMM_TYPE_HW_GUIDED, "mpi_hw_resource_type", resource);
}

/* The communicator has this rank's block of the world, in reverse. */
static void check_block(MPI_Comm comm, int size) {
    int members[8], actual = 0;
    CHECK(comm != MPI_COMM_NULL);
    OK(MPI_Comm_size(comm, &actual));
    CHECK_EQUAL(actual, size);
    OK(MPI_Allgather(&world_rank, 1, MPI_INT, members, 1, MPI_INT, comm));
    for (int i = 0; i < size; i++) CHECK_EQUAL(members[i], world_rank / size * size + size - 1 - i);
    OK(MPI_Comm_free(&comm));
}

static void guided(void) {
    take_a_core();
    check_block(split_by("mpi_shared_memory"), ranks_on_node());
    check_block(split_by("hwloc://NUMANode"), 4);
    check_block(split_by("socket"), 4);
    check_block(split_by("l2cache"), 2);
    check_block(
        split(MPI_COMM_WORLD, MPI_COMM_TYPE_RESOURCE_GUIDED, "mpi_hw_resource_type", "Core"), 1);
    CHECK(split_by("hwthread") == MPI_COMM_NULL);
    CHECK(split_by("L3Cache") == MPI_COMM_NULL);
    CHECK(split_by("rack") == MPI_COMM_NULL);
}

static void some_ranks_stay_out(void) {
    take_a_core();
    if (world_rank == 0) pretend_machine(machine, 0, 15);
    int type = world_rank == 1 ? MPI_UNDEFINED : MPI_COMM_TYPE_HW_GUIDED;
    const char *key = world_rank == 2 ? "other" : "mpi_hw_resource_type";
    MPI_Comm comm = split(MPI_COMM_WORLD, type, key, "Package");
    if (world_rank < 3)
        CHECK(comm == MPI_COMM_NULL);
    else
        check_block(comm, world_rank == 3 ? 1 : 4);
}

static void unguided(void) {
    take_a_core();
    const char *levels[] = {ranks_on_node() == 8 ? "hwloc://Package" : "hwloc://Machine",
                            "hwloc://L2Cache", "hwloc://Core"};
    MPI_Comm comms[5] = {MPI_COMM_WORLD};
    MPI_Info info;
    OK(MPI_Info_create(&info));
    for (int i = 0; i < 4; i++) {
        OK(MPI_Comm_split_type(comms[i], MPI_COMM_TYPE_HW_UNGUIDED, -world_rank, info,
                               &comms[i + 1]));
        char level[32];
        int length = sizeof level, is_set = 0;
        OK(MPI_Info_get_string(info, "mpi_hw_resource_type", &length, level, &is_set));
        CHECK(i == 3 || (is_set && strcmp(level, levels[i]) == 0));
    }
    OK(MPI_Info_free(&info));
    CHECK(comms[4] == MPI_COMM_NULL);
    for (int i = 1; i < 4; i++) check_block(comms[i], 8 >> i);
}

static void process_sets(void) {
    int type = MPI_COMM_TYPE_RESOURCE_GUIDED;
    check_block(split(MPI_COMM_WORLD, type, "mpi_pset_name", "mpi://WORLD"), 8);
    check_block(split(MPI_COMM_WORLD, type, "mpi_pset_name", "mpi://SELF"), 1);
    CHECK(split(MPI_COMM_WORLD, type, "mpi_pset_name", "mine") == MPI_COMM_NULL);
    CHECK(split(MPI_COMM_WORLD, MPI_COMM_TYPE_HW_GUIDED, "mpi_pset_name", "mpi://WORLD") ==
          MPI_COMM_NULL);

    MPI_Info info;
    MPI_Comm comm;
    OK(MPI_Info_create(&info));
    OK(MPI_Info_set(info, "mpi_pset_name", "mpi://WORLD"));
    OK(MPI_Info_set(info, "mpi_hw_resource_type", "Core"));
    FAILS(MPI_Comm_split_type(MPI_COMM_WORLD, type, 0, info, &comm), MPI_ERR_INFO, "has both");
    OK(MPI_Info_free(&info));
}

static void intercommunicator(void) {
    take_a_core();
    MPI_Comm half, inter;
    OK(MPI_Comm_split(MPI_COMM_WORLD, world_rank % 2, 0, &half));
    OK(MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - world_rank % 2, 0, &inter));
    MPI_Comm pair = split(inter, MPI_COMM_TYPE_HW_GUIDED, "mpi_hw_resource_type", "L2");
    int other = -1;
    OK(MPI_Allreduce(&world_rank, &other, 1, MPI_INT, MPI_SUM, pair));
    CHECK_EQUAL(other, world_rank ^ 1);
    CHECK(split(inter, MPI_COMM_TYPE_HW_GUIDED, "mpi_hw_resource_type", "Core") == MPI_COMM_NULL);
    OK(MPI_Comm_free(&pair));
    OK(MPI_Comm_free(&inter));
    OK(MPI_Comm_free(&half));
}

static void resource_info(void) {
    static const char *const expected[][2] = {
        {"hwloc://Machine", "true"}, {"hwloc://Package", "true"}, {"hwloc://NUMANode", "true"},
        {"hwloc://L2Cache", "true"}, {"hwloc://Core", "false"},   {"hwloc://PU", "false"}};
    pretend_machine(machine, 4, 7);
    MPI_Info info;
    int count = 0;
    OK(MPI_Get_hw_resource_info(&info));
    OK(MPI_Info_get_nkeys(info, &count));
    CHECK_EQUAL(count, 6);
    for (int i = 0; i < count; i++) {
        char value[8];
        int length = sizeof value, is_set = 0;
        OK(MPI_Info_get_string(info, expected[i][0], &length, value, &is_set));
        CHECK(is_set && strcmp(value, expected[i][1]) == 0);
    }
    OK(MPI_Info_free(&info));
}

int main(int argc, char **argv) {
    static const struct mpi_case cases[] = {{"guided", guided},
                                            {"some_ranks_stay_out", some_ranks_stay_out},
                                            {"unguided", unguided},
                                            {"process_sets", process_sets},
                                            {"intercommunicator", intercommunicator},
                                            {"resource_info", resource_info},
                                            {0}};
    return run_mpi_cases(argc, argv, (const struct mpi_case *const[]){cases, NULL},
                         MPI_THREAD_SINGLE);
}
