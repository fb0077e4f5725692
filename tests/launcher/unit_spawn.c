/* Where a spawned job's ranks go, and requests that make no sense. */
#include "support/unit.h"

#include "weftrun/spawn.h"

#include <string.h>

static struct problem problem;

/* Returns the first letter of each rank's host, or why there is no job. */
static const char *place(const char *hostfile, int *load, char *const *words) {
    static char letters[32];
    struct job first = {0}, job;
    assert_true(hosts_parse_file(&first.options.hosts, "f", hostfile, strlen(hostfile), &problem));
    bool good = spawn_prepare(&job, &first, words, load, &problem);
    memset(letters, 0, sizeof letters);
    for (int rank = 0; good && rank < job.options.size; rank++)
        letters[rank] = job.options.hosts.items[job.host_of_rank[rank]].name[0];
    job_free(&job);
    job_free(&first);
    return good ? letters : problem.text;
}

static void free_slots_come_first(void **state) {
    (void)state;
    char *const nine[] = {"program=p", "ranks=9", NULL};
    assert_string_equal(place("a:2\nb:4\n", (int[]){1, 2}, nine), "abbabbabb");
    assert_string_equal(place("a slots=1 max_slots=2\nb:1\n", (int[]){0, 0}, nine), "ababbbbbb");
    assert_non_null(strstr(place("a slots=1 max_slots=8\n", (int[]){0}, nine), "max_slots"));
}

static void each_program_may_name_its_hosts(void **state) {
    (void)state;
    char *const words[] = {"program=p", "hosts=c:2,b",      "ranks=3",
                           "program=q", "argument=hosts=d", NULL};
    assert_string_equal(place("a:2\nb:4\n", (int[]){0, 0}, words), "ccba");
}

static void bad_requests_are_refused(void **state) {
    (void)state;
    const struct {
        char *words[5];
        const char *reason;
    } requests[] = {{{NULL}, "no program"},
                    {{"program=p", "ranks=0"}, "not 0"},
                    {{"program=p", "ranks=1048576", "program=q"}, "at most 1048576"},
                    {{"program=p", "variable==x"}, "NAME=VALUE"},
                    {{"program=p", "color=red"}, "unknown word"},
                    {{"program=p", "hosts=-oOption"}, "starts with '-'"}};
    for (size_t i = 0; i < sizeof requests / sizeof *requests; i++)
        assert_non_null(strstr(place("a\n", (int[]){0}, requests[i].words), requests[i].reason));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(free_slots_come_first),
        cmocka_unit_test(each_program_may_name_its_hosts),
        cmocka_unit_test(bad_requests_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
