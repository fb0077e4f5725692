#include "fabric/environment.h"
#include "suites.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const presets[] = {"TEST_A=preset", "TEST_B=preset", "TEST_C=preset"};

static size_t count_variables(void) {
    size_t count = 0;
    while (environ && environ[count]) count++;
    return count;
}

static void presets_yield_to_the_program_and_leave_no_trace(void **state) {
    (void)state;
    setenv("TEST_A", "before", 1);
    setenv("TEST_GONE", "before", 1);
    size_t count = count_variables();
    weft_environment_add_presets(presets, 3);
    assert_string_equal(getenv("TEST_A"), "before");
    assert_string_equal(getenv("TEST_B"), "preset");
    setenv("TEST_B", "meanwhile", 1);
    setenv("TEST_NEW", "meanwhile", 1);
    unsetenv("TEST_GONE");
    assert_string_equal(getenv("TEST_C"), "preset");
    weft_environment_remove_presets();

    assert_string_equal(getenv("TEST_A"), "before");
    assert_string_equal(getenv("TEST_B"), "meanwhile");
    assert_string_equal(getenv("TEST_NEW"), "meanwhile");
    assert_null(getenv("TEST_C"));
    assert_null(getenv("TEST_GONE"));
    assert_int_equal(count_variables(), count + 1);
    unsetenv("TEST_A");
    unsetenv("TEST_B");
}

/* A getenv in another thread may be anywhere in the array that it began with. */
static void an_array_that_is_being_read_keeps_the_programs_entries(void **state) {
    (void)state;
    setenv("TEST_FIRST", "1", 1); /* from now on the array is libc's, and it may free it */
    for (int step = 0; step < 2; step++) {
        char **array = environ;
        size_t count = count_variables();
        char **copy = test_malloc((count + 1) * sizeof *copy);
        memcpy(copy, array, (count + 1) * sizeof *copy);
        if (step == 0) weft_environment_add_presets(presets, 3);
        if (step == 1) weft_environment_remove_presets();
        assert_memory_equal(array, copy, (count + 1) * sizeof *copy);
        test_free(copy);
        if (step == 0) setenv("TEST_LAST", "1", 1); /* which then follows the presets */
    }
    assert_null(getenv("TEST_A"));
    assert_non_null(getenv("TEST_LAST"));
}

static atomic_bool stop;
static atomic_uint rounds;

/* Returns null unless it missed the variable. */
static void *read_variable(void *name) {
    for (; !atomic_load(&stop); atomic_fetch_add(&rounds, 1))
        if (!getenv(name)) return name;
    return NULL;
}

static void readers_in_other_threads_miss_nothing(void **state) {
    (void)state;
#ifdef __SANITIZE_THREAD__
    skip(); /* it cannot see that libc's plain load of `environ` orders what follows */
#endif
    setenv("TEST_READ", "1", 1);
    pthread_t reader;
    assert_int_equal(pthread_create(&reader, NULL, read_variable, "TEST_READ"), 0);
    while (!atomic_load(&rounds)) usleep(100);
    for (int round = 0; round < 5000; round++) {
        weft_environment_add_presets(presets, 3);
        assert_non_null(getenv("TEST_C"));
        weft_environment_remove_presets();
    }
    atomic_store(&stop, true);
    void *missed;
    pthread_join(reader, &missed);
    assert_null(missed);
}

enum { VARIABLES = 200 };

static const char *variable_name(int number, char name[32]) {
    snprintf(name, 32, "TEST_VARIABLE_%d", number);
    return name;
}

static void *set_variables(void *value) {
    char name[32];
    for (int i = 0; i < VARIABLES; i++) setenv(variable_name(i, name), value, 1);
    atomic_store(&stop, true);
    return NULL;
}

static void values_that_another_thread_sets_are_kept(void **state) {
    (void)state;
#ifdef __SANITIZE_THREAD__
    skip(); /* as above */
#endif
    set_variables("first");
    for (int round = 0; round < 200; round++) {
        char *value = round % 2 ? "odd" : "even";
        pthread_t writer;
        atomic_store(&stop, false);
        assert_int_equal(pthread_create(&writer, NULL, set_variables, value), 0);
        /* Each turn keeps an array for ever, so their number is limited. */
        for (int turns = 0; turns < 50 && !atomic_load(&stop); turns++) {
            weft_environment_add_presets(presets, 3);
            weft_environment_remove_presets();
        }
        pthread_join(writer, NULL);
        char name[32];
        for (int i = 0; i < VARIABLES; i++)
            assert_string_equal(getenv(variable_name(i, name)), value);
    }
}

static void presets_work_in_an_empty_environment(void **state) {
    (void)state;
    char **before = environ;
    environ = NULL;
    weft_environment_add_presets(presets, 3);
    assert_int_equal(count_variables(), 3);
    weft_environment_remove_presets();
    assert_int_equal(count_variables(), 0);
    environ = before;
}

int test_environment(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(presets_yield_to_the_program_and_leave_no_trace),
        cmocka_unit_test(an_array_that_is_being_read_keeps_the_programs_entries),
        cmocka_unit_test(readers_in_other_threads_miss_nothing),
        cmocka_unit_test(values_that_another_thread_sets_are_kept),
        cmocka_unit_test(presets_work_in_an_empty_environment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
