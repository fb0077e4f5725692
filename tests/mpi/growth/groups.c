/* Groups of more ranks than a test can start. The front end asks weft.h for the size of the job and
 * for the members of a team, so this file answers in the library's place. */
#include <dlfcn.h>
#include <weft.h>

#include "mpi/growth/growth.h"

/* 0 while the library's own answers are passed on. */
static int pretended_size;

static void *library_function(const char *name) {
    void *function = dlsym(RTLD_NEXT, name);
    CHECK(function);
    return function;
}

int weft_size(void) {
    return pretended_size ? pretended_size : ((int (*)(void))library_function(__func__))();
}

int weft_team_size(const weft_team *team) {
    if (pretended_size) return pretended_size;
    return ((int (*)(const weft_team *))library_function(__func__))(team);
}

int weft_team_job_rank(const weft_team *team, int rank) {
    if (pretended_size) return rank;
    return ((int (*)(const weft_team *, int))library_function(__func__))(team, rank);
}

static MPI_Group begin_large_job(int size) {
    MPI_Comm comm;
    MPI_Group world;
    pretended_size = size;
    OK(MPI_Comm_dup(MPI_COMM_SELF, &comm));
    OK(MPI_Comm_group(comm, &world));
    OK(MPI_Comm_free(&comm));
    return world;
}

static void end_large_job(MPI_Group world) {
    OK(MPI_Group_free(&world));
    pretended_size = 0;
}

/* Frees the group. */
static void check_size(MPI_Group group, int expected) {
    int size = -1;
    OK(MPI_Group_size(group, &size));
    CHECK_EQUAL(size, expected);
    OK(MPI_Group_free(&group));
}

static void large_groups(int size) {
    MPI_Group world = begin_large_job(size);
    MPI_Group even;
    MPI_Group odd;
    MPI_Group made;
    OK(MPI_Group_range_incl(world, 1, (int[][3]){{size - 2, 0, -2}}, &even));
    OK(MPI_Group_range_excl(world, 1, (int[][3]){{0, size - 1, 2}}, &odd));
    OK(MPI_Group_union(even, odd, &made));
    int result = 0;
    OK(MPI_Group_compare(made, world, &result));
    CHECK_EQUAL(result, MPI_SIMILAR);
    note_memory();
    check_size(made, size);
    OK(MPI_Group_difference(world, odd, &made));
    check_size(made, size / 2);
    for (int rank = 0; rank < size; rank++) {
        OK(MPI_Group_translate_ranks(world, 1, &rank, even, &result));
        CHECK_EQUAL(result, rank % 2 ? MPI_UNDEFINED : (size - 2 - rank) / 2);
        OK(MPI_Group_rank(even, &result));
        CHECK_EQUAL(result, size / 2 - 1);
    }
    check_size(even, size / 2);
    check_size(odd, size / 2);
    end_large_job(world);
}

/* What a small group costs must not depend on the size of the job. */
static void small_groups(int size) {
    MPI_Group world = begin_large_job(size);
    MPI_Group *pairs = new_ints(size);
    for (int rank = 0; rank < size; rank++)
        OK(MPI_Group_incl(world, 2, (int[]){rank, (rank + 1) % size}, &pairs[rank]));
    note_memory();
    for (int rank = 1; rank < size; rank++) {
        MPI_Group made;
        OK(MPI_Group_union(pairs[rank - 1], pairs[rank], &made));
        check_size(made, 3);
        OK(MPI_Group_intersection(pairs[rank], world, &made));
        check_size(made, 2);
    }
    for (int rank = 0; rank < size; rank++) check_size(pairs[rank], 2);
    free(pairs);
    end_large_job(world);
}

const struct growth_case group_growth[] = {
    {"large_groups", large_groups, 5000}, {"small_groups", small_groups, 2000}, {NULL, NULL, 0}};
