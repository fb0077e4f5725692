/* Making windows, asking about them, and their epochs. */
#include <stddef.h>
#include <string.h>

#include "mpi/cases.h"

static void *attribute(MPI_Win window, int key) {
    void *value = NULL;
    int flag = 0;
    OK(MPI_Win_get_attr(window, key, &value, &flag));
    CHECK(flag);
    return value;
}

static bool has_hint(MPI_Win window, const char *key, const char *expected) {
    MPI_Info info;
    char value[32] = "";
    int flag = 0;
    OK(MPI_Win_get_info(window, &info));
    OK(MPI_Info_get(info, key, sizeof value - 1, value, &flag));
    OK(MPI_Info_free(&info));
    return flag && strcmp(value, expected) == 0;
}

static void window_facts(void) {
    MPI_Info info;
    MPI_Win window;
    void *base = NULL;
    OK(MPI_Info_create(&info));
    OK(MPI_Info_set(info, "accumulate_ordering", "none"));
    OK(MPI_Info_set(info, "weft_unordered", "true"));
    OK(MPI_Win_allocate(8 * world_rank, 1 + world_rank, info, MPI_COMM_WORLD, &base, &window));
    OK(MPI_Info_free(&info));
    CHECK(attribute(window, MPI_WIN_BASE) == base);
    CHECK_EQUAL(*(MPI_Aint *)attribute(window, MPI_WIN_SIZE), 8 * world_rank);
    CHECK_EQUAL(*(int *)attribute(window, MPI_WIN_DISP_UNIT), 1 + world_rank);
    CHECK_EQUAL(*(int *)attribute(window, MPI_WIN_CREATE_FLAVOR), MPI_WIN_FLAVOR_ALLOCATE);
    CHECK_EQUAL(*(int *)attribute(window, MPI_WIN_MODEL), MPI_WIN_UNIFIED);
    CHECK(has_hint(window, "accumulate_ordering", "none") && has_hint(window, "no_locks", "false"));
    CHECK(has_hint(window, "weft_unordered", "true"));
    OK(MPI_Win_free(&window));
    CHECK_EQUAL(window, MPI_WIN_NULL);
    FAILS(MPI_Win_create(&base, -1, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window), MPI_ERR_SIZE, "-1");
    FAILS(MPI_Win_create(&base, 8, 0, MPI_INFO_NULL, MPI_COMM_WORLD, &window), MPI_ERR_DISP,
          "unit");
}

static void shared_windows(void) {
    MPI_Comm node;
    MPI_Win window;
    int rank = 0;
    int size = 0;
    int *mine = NULL;
    OK(MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
    OK(MPI_Comm_rank(node, &rank));
    OK(MPI_Comm_size(node, &size));
    if (size < world_size)
        FAILS(MPI_Win_allocate_shared(4, 4, MPI_INFO_NULL, MPI_COMM_WORLD, &mine, &window),
              MPI_ERR_RMA_SHARED, "another node");
    OK(MPI_Win_allocate_shared(rank ? 4 : 0, 4, MPI_INFO_NULL, node, &mine, &window));
    OK(MPI_Win_fence(0, window));
    if (rank) *mine = 100 + rank;
    OK(MPI_Win_fence(0, window));
    MPI_Aint bytes = -1;
    int unit = 0;
    int *all = NULL;
    OK(MPI_Win_shared_query(window, MPI_PROC_NULL, &bytes, &unit, &all));
    CHECK_EQUAL(bytes, size > 1 ? 4 : 0);
    for (int i = 1; i < size; i++) CHECK_EQUAL(all[i - 1], 100 + i);
    OK(MPI_Win_free(&window));

    /* A part of another kind of window is empty if it is out of reach. */
    OK(MPI_Win_create(&rank, sizeof rank, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window));
    OK(MPI_Win_shared_query(window, next_rank(), &bytes, &unit, &all));
    CHECK(bytes == 0 && !all);
    /* Only the lowest rank with memory counts, even if a later one is within reach. */
    OK(MPI_Win_shared_query(window, MPI_PROC_NULL, &bytes, &unit, &all));
    CHECK(world_rank == 0 ? all == &rank : bytes == 0 && !all);
    OK(MPI_Win_free(&window));
    OK(MPI_Comm_free(&node));
}

static void spread_windows(void) {
    MPI_Comm node;
    MPI_Info info;
    MPI_Win window;
    int rank = 0;
    void *base = NULL;
    OK(MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
    OK(MPI_Comm_rank(node, &rank));
    OK(MPI_Info_create(&info));
    OK(MPI_Info_set(info, "alloc_shared_noncontig", "true"));
    OK(MPI_Win_allocate_shared(rank ? 4 : 0, 4, info, node, &base, &window));
    CHECK(rank == 0 || (uintptr_t)base % 4096 == 0);
    MPI_Aint bytes = -1;
    int unit = 0;
    OK(MPI_Win_shared_query(window, 0, &bytes, &unit, &base));
    CHECK(bytes == 0 && !base);
    OK(MPI_Win_free(&window));
    OK(MPI_Info_free(&info));
    OK(MPI_Comm_free(&node));
}

static void dynamic_windows(void) {
    MPI_Win window;
    long cell = 0;
    MPI_Aint addresses[4];
    OK(MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &window));
    OK(MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN));
    OK(MPI_Win_attach(window, &cell, sizeof cell));
    FAILS(MPI_Win_attach(window, &cell, sizeof cell), MPI_ERR_RMA_ATTACH, "");
    OK(MPI_Get_address(&cell, &addresses[world_rank]));
    OK(MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, addresses, 1, MPI_AINT, MPI_COMM_WORLD));
    long value = 50 + world_rank;
    OK(MPI_Win_fence(MPI_MODE_NOPRECEDE, window));
    OK(MPI_Put(&value, 1, MPI_LONG, next_rank(), addresses[next_rank()], 1, MPI_LONG, window));
    OK(MPI_Win_fence(MPI_MODE_NOSUCCEED, window));
    CHECK_EQUAL(cell, 50 + previous_rank());
    OK(MPI_Win_detach(window, &cell));
    OK(MPI_Win_free(&window));
}

static MPI_Group group_of_one(int rank) {
    MPI_Group world;
    MPI_Group group;
    OK(MPI_Comm_group(MPI_COMM_WORLD, &world));
    OK(MPI_Group_incl(world, 1, &rank, &group));
    OK(MPI_Group_free(&world));
    return group;
}

/* The window's ranks run against the world's, so the groups' members must be translated. */
static void post_and_start(void) {
    MPI_Comm reversed;
    MPI_Win window;
    int cell = -1;
    OK(MPI_Comm_split(MPI_COMM_WORLD, 0, -world_rank, &reversed));
    OK(MPI_Win_create(&cell, sizeof cell, 1, MPI_INFO_NULL, reversed, &window));
    OK(MPI_Comm_free(&reversed));
    MPI_Group origin = group_of_one(previous_rank());
    MPI_Group target = group_of_one(next_rank());
    OK(MPI_Win_post(origin, 0, window));
    OK(MPI_Win_start(target, 0, window));
    OK(MPI_Put(&world_rank, 1, MPI_INT, world_size - 1 - next_rank(), 0, 1, MPI_INT, window));
    OK(MPI_Win_complete(window));
    for (int is_done = 0; !is_done;) OK(MPI_Win_test(window, &is_done));
    CHECK_EQUAL(cell, previous_rank());
    OK(MPI_Win_post(MPI_GROUP_EMPTY, 0, window));
    OK(MPI_Win_wait(window));
    OK(MPI_Win_free(&window));

    OK(MPI_Win_create(&cell, sizeof cell, 1, MPI_INFO_NULL, MPI_COMM_SELF, &window));
    OK(MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN));
    FAILS(MPI_Win_start(target, 0, window), MPI_ERR_GROUP, "no part");
    OK(MPI_Win_free(&window));
    OK(MPI_Group_free(&origin));
    OK(MPI_Group_free(&target));
}

static void bad_epochs(void) {
    MPI_Win window;
    int *base = NULL;
    OK(MPI_Win_allocate(4, 4, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window));
    OK(MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN));
    OK(MPI_Win_set_name(window, "ledger"));
    FAILS(MPI_Put(&world_rank, 1, MPI_INT, 0, 0, 1, MPI_INT, window), MPI_ERR_RMA_SYNC, "ledger");
    FAILS(MPI_Win_flush(0, window), MPI_ERR_RMA_SYNC, "MPI_Win_flush");
    FAILS(MPI_Win_complete(window), MPI_ERR_RMA_SYNC, "");
    FAILS(MPI_Win_lock(0, 0, 0, window), MPI_ERR_LOCKTYPE, "");
    FAILS(MPI_Win_lock(MPI_LOCK_SHARED, 4, 0, window), MPI_ERR_RANK, "4");
    FAILS(MPI_Win_lock(MPI_LOCK_SHARED, 0, MPI_MODE_NOPUT, window), MPI_ERR_ASSERT, "");
    FAILS(MPI_Win_fence(MPI_MODE_NOCHECK, window), MPI_ERR_ASSERT, "");
    FAILS(MPI_Win_attach(window, &window, 4), MPI_ERR_RMA_FLAVOR, "");
    OK(MPI_Win_lock_all(0, window));
    FAILS(MPI_Win_free(&window), MPI_ERR_RMA_SYNC, "");
    OK(MPI_Win_unlock_all(window));
    OK(MPI_Win_free(&window));
}

const struct mpi_case window_cases[] = {{"window_facts", window_facts},
                                        {"shared_windows", shared_windows},
                                        {"spread_windows", spread_windows},
                                        {"dynamic_windows", dynamic_windows},
                                        {"post_and_start", post_and_start},
                                        {"bad_epochs", bad_epochs},
                                        {NULL, NULL}};
