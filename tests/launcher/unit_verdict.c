/* Which event is blamed for a job's end, in orders that real jobs produce only now and then. */
#include "weftrun/message.h"
#include "weftrun/verdict.h"

#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include <cmocka.h>

static const struct culprit zero = {0, "a"};
static const struct culprit one = {1, "b"};

static void expect(struct verdict *verdict, enum ending ending, int status, const char *cause) {
    assert_int_equal(verdict->ending, ending);
    assert_int_equal(verdict->status, status);
    assert_string_equal(verdict->cause ? verdict->cause : "", cause);
    free(verdict->cause);
    *verdict = (struct verdict){0};
}

static void the_first_failure_stands(void **state) {
    (void)state;
    struct verdict verdict = {0};
    verdict_rank_ended(&verdict, one, W_EXITCODE(3, 0), STARTED);
    verdict_abort(&verdict, zero, 1);
    verdict_job_exit(&verdict, zero, 0);
    verdict_rank_ended(&verdict, zero, SIGABRT, STARTED);
    verdict_fail(&verdict, 130, strdup("Ctrl-C"));
    expect(&verdict, ENDING_BY_FORCE, 3, "rank 1 on b exited with status 3 without finalizing");
}

static void a_death_explains_an_earlier_complaint(void **state) {
    (void)state;
    struct verdict verdict = {0};
    verdict_abort(&verdict, zero, 1);
    verdict_rank_ended(&verdict, zero, W_EXITCODE(1, 0), ABORTED);
    verdict_rank_ended(&verdict, one, SIGKILL | ENDED_AFTER_STOP, STARTED);
    expect(&verdict, ENDING_BY_FORCE, 137, "rank 1 on b was killed by signal 9 (SIGKILL, Killed)");
}

static void a_kill_explains_an_earlier_exit(void **state) {
    (void)state;
    struct verdict verdict = {0};
    verdict_rank_ended(&verdict, zero, W_EXITCODE(1, 0), STARTED);
    verdict_rank_ended(&verdict, one, SIGKILL | ENDED_AFTER_STOP, STARTED);
    verdict_rank_ended(&verdict, (struct culprit){2, "c"}, SIGSEGV, STARTED);
    expect(&verdict, ENDING_BY_FORCE, 137, "rank 1 on b was killed by signal 9 (SIGKILL, Killed)");
}

static void what_follows_a_complaint_does_not_explain_it(void **state) {
    (void)state;
    struct verdict verdict = {0};
    verdict_abort(&verdict, zero, 5);
    verdict_rank_ended(&verdict, one, SIGTERM | ENDED_AFTER_STOP, STARTED);
    expect(&verdict, ENDING_BY_FORCE, 5, "rank 0 on a aborted the job with status 5");

    verdict_abort(&verdict, zero, 5);
    verdict_abort(&verdict, one, 6);
    verdict_rank_ended(&verdict, one, W_EXITCODE(6, 0), ABORTED);
    expect(&verdict, ENDING_BY_FORCE, 5, "rank 0 on a aborted the job with status 5");
}

static void a_failure_after_finalizing_lets_the_others_finish(void **state) {
    (void)state;
    struct verdict verdict = {0};
    verdict_rank_ended(&verdict, one, W_EXITCODE(4, 0), FINALIZED);
    verdict_rank_ended(&verdict, zero, 0, FINALIZED);
    expect(&verdict, ENDING_NONE, 4, "rank 1 on b exited with status 4");
}

static void a_job_exit_keeps_its_status(void **state) {
    (void)state;
    struct verdict verdict = {0};
    verdict_job_exit(&verdict, one, 0);
    verdict_job_exit(&verdict, zero, 9);
    verdict_abort(&verdict, zero, 1);
    verdict_rank_ended(&verdict, zero, W_EXITCODE(9, 0), STARTED);
    expect(&verdict, ENDING_IN_ORDER, 0, "");

    verdict_job_exit(&verdict, one, 0);
    verdict_fail(&verdict, 1, strdup("disk full"));
    expect(&verdict, ENDING_BY_FORCE, 1, "disk full");
}

static void a_crash_during_a_job_exit_is_no_success(void **state) {
    (void)state;
    struct verdict verdict = {0};
    verdict_job_exit(&verdict, zero, 0);
    verdict_rank_ended(&verdict, one, SIGKILL, STARTED);
    expect(&verdict, ENDING_IN_ORDER, 137, "rank 1 on b was killed by signal 9 (SIGKILL, Killed)");

    verdict_job_exit(&verdict, zero, 2);
    verdict_rank_ended(&verdict, one, SIGKILL, STARTED);
    expect(&verdict, ENDING_IN_ORDER, 2, "rank 0 on a ended the job with status 2");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_failure_stands),
        cmocka_unit_test(a_death_explains_an_earlier_complaint),
        cmocka_unit_test(a_kill_explains_an_earlier_exit),
        cmocka_unit_test(what_follows_a_complaint_does_not_explain_it),
        cmocka_unit_test(a_failure_after_finalizing_lets_the_others_finish),
        cmocka_unit_test(a_job_exit_keeps_its_status),
        cmocka_unit_test(a_crash_during_a_job_exit_is_no_success),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
