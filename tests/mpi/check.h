/* Checks and a main loop for tests in plain MPI. A failed check ends the job. */
#ifndef TESTS_MPI_CHECK_H
#define TESTS_MPI_CHECK_H

#include <mpi.h>
#include <stdbool.h>

#define CHECK(condition) check_equal(!!(condition), true, #condition, __FILE__, __LINE__)
#define CHECK_EQUAL(actual, expected)                                                              \
    check_equal((long)(actual), (long)(expected), #actual, __FILE__, __LINE__)
#define OK(call) check_class((call), MPI_SUCCESS, "", #call, __FILE__, __LINE__)
/* The call returns an error of this class, with these words in its string. */
#define FAILS(call, class, words) check_class((call), class, words, #call, __FILE__, __LINE__)

void check_equal(long actual, long expected, const char *text, const char *file, int line);
void check_class(int code, int expected, const char *words, const char *text, const char *file,
                 int line);

struct mpi_case {
    const char *name;
    void (*run)(void);
};

/* Of MPI_COMM_WORLD. */
extern int world_rank, world_size;

/* Starts MPI, makes MPI_COMM_WORLD and MPI_COMM_SELF return errors, and runs the cases named in
 * argv, or all, with a barrier after each. Each list of cases ends with a null name, and the list
 * of lists with a null pointer. */
int run_mpi_cases(int argc, char **argv, const struct mpi_case *const *lists, int thread_level);

#endif
