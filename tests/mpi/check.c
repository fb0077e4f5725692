#include "mpi/check.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

int world_rank, world_size;

static const char *current_case = "start-up";

void check_equal(long actual, long expected, const char *text, const char *file, int line) {
    if (actual == expected) return;
    fprintf(stderr, "%s:%d: rank %d, %s: %s is %ld, not %ld\n", file, line, world_rank,
            current_case, text, actual, expected);
    _exit(1);
}

void check_class(int code, int expected, const char *words, const char *text, const char *file,
                 int line) {
    if (code == MPI_SUCCESS && expected == MPI_SUCCESS) return;
    char string[MPI_MAX_ERROR_STRING];
    int length = 0;
    int actual = 0;
    MPI_Error_class(code, &actual);
    MPI_Error_string(code, string, &length);
    if (actual == expected && strstr(string, words)) return;
    fprintf(stderr, "%s:%d: rank %d, %s: %s gave class %d \"%s\", not %d \"%s\"\n", file, line,
            world_rank, current_case, text, actual, string, expected, words);
    _exit(1);
}

/* Runs the cases of this name, or all for null, and counts them. */
static int run_cases(const struct mpi_case *const *lists, const char *name) {
    int count = 0;
    for (; *lists; lists++) {
        for (const struct mpi_case *one = *lists; one->name; one++) {
            if (name && strcmp(one->name, name) != 0) continue;
            current_case = one->name;
            one->run();
            OK(MPI_Barrier(MPI_COMM_WORLD));
            count++;
        }
    }
    return count;
}

int run_mpi_cases(int argc, char **argv, const struct mpi_case *const *lists, int thread_level) {
    int provided = -1;
    OK(MPI_Init_thread(&argc, &argv, thread_level, &provided));
    CHECK(provided >= thread_level);
    OK(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
    OK(MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN));
    OK(MPI_Comm_rank(MPI_COMM_WORLD, &world_rank));
    OK(MPI_Comm_size(MPI_COMM_WORLD, &world_size));
    if (argc == 1) CHECK(run_cases(lists, NULL) > 0);
    for (int i = 1; i < argc; i++) CHECK(run_cases(lists, argv[i]) > 0);
    current_case = "finalize";
    OK(MPI_Finalize());
    return 0;
}
