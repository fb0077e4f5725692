/* Host lists, hostfiles, Slurm's lists, and which host each rank gets. */
#include "weftrun/hosts.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

static struct hosts hosts;
static struct problem problem;

/* The hosts as "a:4 b", or the problem. */
static const char *outcome(bool good) {
    static char text[1024];
    size_t length = 0;
    for (int i = 0; good && i < hosts.count; i++) {
        const struct host *host = &hosts.items[i];
        length += (size_t)sprintf(text + length, "%s%s", i ? " " : "", host->name);
        if (host->slots) length += (size_t)sprintf(text + length, ":%d", host->slots);
    }
    hosts_free(&hosts);
    return good ? text : problem.text;
}

static const char *list(const char *text) {
    return outcome(hosts_parse_list(&hosts, text, &problem));
}

#define FILE_OF(literal)                                                                           \
    outcome(hosts_parse_file(&hosts, "F", literal, sizeof(literal) - 1, &problem))

static const char *slurm(const char *nodes, const char *counts) {
    return outcome(hosts_parse_slurm(&hosts, nodes, counts, &problem));
}

static void assert_has(const char *text, const char *part) {
    if (!strstr(text, part)) fail_msg("'%s' lacks '%s'", text, part);
}

static void lists(void **state) {
    (void)state;
    assert_string_equal(list("a,b:4"), "a b:4");
    assert_string_equal(list("a, me@b.example:2 ,"), "a me@b.example:2");
    assert_string_equal(list("a,b,A"), "a:2 b");
    assert_string_equal(list("fe80::1,[fe80::2]:3,[::3]"), "fe80::1 fe80::2:3 ::3");
    assert_string_equal(list(","), "no host is named");
    assert_string_equal(list(":4"), "a host name is missing");
    assert_has(list("a:0"), "slot count '0'");
    assert_has(list("a:"), "slot count ''");
    assert_has(list("a:4:2"), "slot count '4:2'");
    assert_has(list("a:99999999999999999999"), "slot count");
    assert_has(list("a:1048576,a"), "more than 1048576 slots");
    char name[MAX_HOST_NAME + 2] = "";
    assert_string_equal(list(memset(name, 'a', MAX_HOST_NAME)), name);
    assert_has(list(memset(name, 'a', MAX_HOST_NAME + 1)), "longer than 255");
}

static void names_cannot_be_options_or_commands(void **state) {
    (void)state;
    assert_has(list("-oProxyCommand=x"), "starts with '-'");
    assert_has(list("me@-x"), "starts with '-'");
    assert_has(list("a;b"), "it has ';'");
    assert_has(list("$(a)"), "it has '$'");
    assert_has(list("a\x1b"), "byte 0x1b");
}

static void hostfile_dialects(void **state) {
    (void)state;
    assert_string_equal(FILE_OF("# rack 1\na slots=4 max_slots=8\n\n\tb\tslots = 2 # new\nc"),
                        "a:4 b:2 c");
    assert_string_equal(FILE_OF("a max-slots=3\nb cpu=2\nc SLOTS=5\nd 6\n"), "a:3 b:2 c:5 d:6");
    assert_string_equal(FILE_OF("a:4\nb : 2 user=me\n"), "a:4 me@b:2");
    assert_string_equal(FILE_OF("a\na\nb\nb\na\n"), "a:3 b:2");
}

static void hostfiles_from_other_editors(void **state) {
    (void)state;
    assert_string_equal(FILE_OF("\xef\xbb\xbfx:2\r\ny\r\n"), "x:2 y");
    assert_string_equal(FILE_OF("x:2\ry\r"), "x:2 y");
    assert_string_equal(FILE_OF("\xff\xfex\0\r\0\n\0y\0"), "x y");
    assert_string_equal(FILE_OF("\xfe\xff\0x\0\n\0y"), "x y");
    assert_string_equal(FILE_OF("x # caf\xe9\n"), "x");
    assert_has(FILE_OF("x\0\n\0"), "not a text file");
    assert_has(FILE_OF("\xff\xfex\0y"), "not a text file");
}

static void bad_lines_are_located(void **state) {
    (void)state;
    assert_has(FILE_OF("a\r\n\r\nb slots=two\r\n"), "F:3: slots must be a number");
    assert_has(FILE_OF("a slot=2"), "F:1: unknown field 'slot'");
    assert_has(FILE_OF("a b"), "F:1: unexpected 'b'");
    assert_has(FILE_OF("a:2 slots=3"), "F:1: slots is given twice");
    assert_has(FILE_OF("a slots=3 max_slots=2"), "F:1: slots=3 is more than max_slots=2");
    assert_has(FILE_OF("a ifhn=b"), "WEFT_INTERFACE");
    assert_has(FILE_OF("slots=2"), "F:1: 'slots=2' is not a host name");
    assert_string_equal(FILE_OF("# nothing\n"), "F: no host is named");
    assert_string_equal(FILE_OF(""), "F: no host is named");
}

static void slurm_lists(void **state) {
    (void)state;
    assert_string_equal(slurm("n[08-10,3],login", "2(x3),1,4"), "n08:2 n09:2 n10:2 n3:1 login:4");
    assert_string_equal(slurm("r[1-2]n[9-10]-ib", NULL), "r1n9-ib r1n10-ib r2n9-ib r2n10-ib");
    assert_has(slurm("n[1-2", NULL), "not closed");
    assert_has(slurm("n[2-1]", NULL), "does not rise");
    assert_has(slurm("n[]", NULL), "number is missing");
    assert_has(slurm("n[1x]", NULL), "unexpected 'x'");
    assert_has(slurm("n[1-999999999]", NULL), "over 16384 hosts");
    assert_has(slurm("n[1,1]", NULL), "listed twice");
    assert_has(slurm("n[1-2]", "4"), "do not match its 2 nodes");
    assert_has(slurm("n[1-2]", "4(x3)"), "do not match");
}

/* Each rank's host, as a digit. */
static const char *map(const char *file, int size, bool in_turn) {
    static char text[32];
    int host_of_rank[sizeof text];
    assert_true(hosts_parse_file(&hosts, "F", file, strlen(file), &problem));
    bool good = hosts_map_ranks(&hosts, size, in_turn, host_of_rank, &problem);
    hosts_free(&hosts);
    for (int rank = 0; good && rank < size; rank++) text[rank] = (char)('0' + host_of_rank[rank]);
    text[size] = '\0';
    return good ? text : problem.text;
}

static void ranks_fill_slots_or_share_evenly(void **state) {
    (void)state;
    assert_string_equal(map("a\nb\nc", 7, false), "0001122");
    assert_string_equal(map("a\nb\nc", 2, false), "01");
    assert_string_equal(map("a:4\nb:4", 5, false), "00001");
    assert_string_equal(map("a\nb:4\nc", 7, false), "0011112");
    assert_string_equal(map("a:1\nb:3", 8, false), "00111111");
    assert_string_equal(map("a\na\nb", 6, false), "000011");
    assert_string_equal(map("a:1 max_slots=2\nb:1", 6, false), "001111");
    assert_has(map("a max_slots=2\nb max_slots=1", 4, false), "allow 3 ranks, not 4");
}

static void ranks_are_dealt_in_turn(void **state) {
    (void)state;
    assert_string_equal(map("a\nb\nc", 7, true), "0120120");
    assert_string_equal(map("a:1\nb:3", 6, true), "011101");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lists),
        cmocka_unit_test(names_cannot_be_options_or_commands),
        cmocka_unit_test(hostfile_dialects),
        cmocka_unit_test(hostfiles_from_other_editors),
        cmocka_unit_test(bad_lines_are_located),
        cmocka_unit_test(slurm_lists),
        cmocka_unit_test(ranks_fill_slots_or_share_evenly),
        cmocka_unit_test(ranks_are_dealt_in_turn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
