/* Checks and a main loop for tests that run on several ranks. A failed check ends the job. */
#ifndef TESTS_SUPPORT_RANKS_H
#define TESTS_SUPPORT_RANKS_H

#include <weft.h>

#define CHECK(condition) check_true((condition), #condition, __FILE__, __LINE__)
#define CHECK_EQUAL(actual, expected)                                                              \
    check_equal((int64_t)(actual), (int64_t)(expected), #actual, __FILE__, __LINE__)
#define OK(call) check_status((call), WEFT_OK, "", #call, __FILE__, __LINE__)
/* The call returns this status, with these words in its detail. */
#define FAILS(call, status, words) check_status((call), status, words, #call, __FILE__, __LINE__)

void check_true(bool holds, const char *text, const char *file, int line);
void check_equal(int64_t actual, int64_t expected, const char *text, const char *file, int line);
void check_status(weft_status actual, weft_status expected, const char *words, const char *text,
                  const char *file, int line);

struct rank_case {
    const char *name;
    void (*run)(void);
};

/* Starts Weft and runs the cases named in argv, or all, with a barrier after each. The list ends
 * with a null name. */
int run_rank_cases(int argc, char **argv, const struct rank_case *cases, weft_thread_level level);

uint64_t counter(const char *name);

/* Whether traffic to this rank of the job goes through shared memory. */
bool is_on_my_node(int rank);

#endif
