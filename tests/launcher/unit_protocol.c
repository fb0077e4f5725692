/* The messages between head and agent, and the PMI server. */
#include "weftrun/message.h"
#include "weftrun/plan.h"
#include "weftrun/pmi_server.h"
#include "weftrun/step_lines.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static void a_message_is_decoded_only_when_whole(void **state) {
    (void)state;
    struct buffer wire = {0};
    struct message got;
    message_encode(&wire, &(struct message){MESSAGE_PAIRS, EVERY_HOST, 2, 7, "a\0b", 3});
    assert_memory_equal(buffer_front(&wire), "\0\0\0\1\xff\xff\xff\xff\0\0\0\2\0\0\0\7\0\0\0\3a\0b",
                        23);
    for (size_t size = 0; size < wire.size; size++)
        assert_int_equal(message_decode(buffer_front(&wire), size, &got), DECODE_NEEDS_MORE);
    assert_int_equal(message_decode(buffer_front(&wire), wire.size, &got), DECODED);
    assert_true(got.type == MESSAGE_PAIRS && got.host == EVERY_HOST && got.rank == 2 &&
                got.value == 7);
    assert_int_equal(got.size, 3);
    assert_memory_equal(got.bytes, "a\0b", 3);
    buffer_free(&wire);
}

static void each_field_of_a_header_is_checked(void **state) {
    (void)state;
    for (int field = 0; field < 5; field++) {
        char header[MESSAGE_HEADER_SIZE] = {0};
        header[4 * field] = (char)0x80;
        struct message got;
        assert_int_equal(message_decode(header, sizeof header, &got), DECODE_MALFORMED);
    }
}

static void the_greeting_is_found_behind_noise(void **state) {
    (void)state;
    const char noisy[] = "Welcome\nno newline" AGENT_GREETING "rest";
    const char newer[] = AGENT_GREETING_START "12\n";
    size_t end;
    assert_int_equal(greeting_decode(noisy, strlen(noisy) - 5, &end), DECODE_NEEDS_MORE);
    assert_int_equal(greeting_decode(noisy, strlen(noisy), &end), DECODED);
    assert_string_equal(noisy + end, "rest");
    assert_int_equal(greeting_decode(newer, strlen(newer), &end), DECODE_MALFORMED);
}

static bool survives(const struct plan *plan, size_t cut) {
    struct buffer wire = {0};
    struct buffer again = {0};
    struct plan got;
    plan_encode(&wire, plan);
    bool good = plan_decode(buffer_front(&wire), cut < wire.size ? wire.size - cut : 0, &got);
    if (good) {
        plan_encode(&again, &got);
        assert_int_equal(again.size, wire.size);
        assert_memory_equal(buffer_front(&again), buffer_front(&wire), wire.size);
    }
    plan_free(&got);
    buffer_free(&wire);
    buffer_free(&again);
    return good;
}

static void a_plan_survives_whole_or_not_at_all(void **state) {
    (void)state;
    struct rank_range ranges[] = {{0, 1, 1}, {1, 2, 2}};
    struct plan_host hosts[] = {{"h", 3, 2, ranges}, {"i", 1, 1, &(struct rank_range){2, 1, 1}}};
    struct program programs[] = {{3, "", {(char *[]){"p", "", "\n"}, 3}, {0}},
                                 {1, "d", {(char *[]){"q"}, 1}, {(char *[]){"B="}, 1}}};
    struct plan plan = {.job_size = 4,
                        .virtual_nodes = 2,
                        .host_timeout = 15000,
                        .interactive = true,
                        .placement = {MAP_BY_NUMA, BIND_TO_PACKAGE, 3},
                        .universe_size = 9,
                        .space = "s",
                        .mapping = "(vector,(0,1,4))",
                        .parent_port = "",
                        .fan_out = 2,
                        .ssh = {(char *[]){"rsh"}, 1},
                        .parent = "g",
                        .first_host = 5,
                        .host_count = 2,
                        .hosts = hosts,
                        .directory = "/a b",
                        .programs = {programs, 2},
                        .variables = {(char *[]){"A=\xff"}, 1}};
    assert_true(survives(&plan, 0));
    for (size_t cut = 1; cut < 200; cut++) assert_false(survives(&plan, cut));
    ranges[1].count = 3;
    assert_false(survives(&plan, 0));
    ranges[1] = (struct rank_range){0, 1, 1};
    assert_false(survives(&plan, 0));
    ranges[1].first = 1;
    plan.parent_port = "two\nlines";
    assert_false(survives(&plan, 0));
    plan.parent_port = "";
    assert_true(survives(&plan, 0));
    programs[1].command.count = 0;
    assert_false(survives(&plan, 0));
}

static void any_bytes_pass_through_short_lines(void **state) {
    (void)state;
    char bytes[5000] = {0};
    for (size_t i = 0; i < 3000; i++) bytes[i] = (char)i;
    struct buffer lines = {0};
    struct buffer got = {0};
    step_lines_encode(&lines, 781, bytes, sizeof bytes);
    while (lines.size > 0) {
        const char *line = buffer_front(&lines);
        size_t length = strcspn(line, "\n");
        assert_true(length < LONGEST_STEP_LINE && line[length] == '\n');
        assert_int_equal(step_line_decode(line, length, &got), 781);
        buffer_drop(&lines, length + 1);
    }
    assert_int_equal(step_line_decode("a prolog prints", 15, &got), NO_TASK);
    assert_int_equal(step_line_decode("weft-agent 007", 14, &got), NO_TASK);
    assert_int_equal(got.size, sizeof bytes);
    assert_memory_equal(buffer_front(&got), bytes, sizeof bytes);
    assert_int_equal(step_line_decode("3: weft-agent 00007x", 20, &got), 7);
    buffer_free(&lines);
    buffer_free(&got);
}

static struct pmi_server server;
static struct pmi_outcome outcome;
static char reply[256];
static int replied_to;

static void keep_reply(void *context, int rank, const char *bytes, size_t size) {
    (void)context;
    memcpy(reply, bytes, size);
    reply[size] = '\0';
    replied_to = rank;
}

static const char *ask(int rank, const char *line) {
    reply[0] = '\0';
    pmi_serve(&server, rank, line, strlen(line), &outcome);
    return outcome.kind == PMI_REFUSED ? outcome.problem.text : reply;
}

static int open_server(void **state) {
    (void)state;
    pmi_server_open(&server, 2);
    server.reply = keep_reply;
    return 0;
}

static int close_server(void **state) {
    (void)state;
    pmi_server_close(&server);
    return 0;
}

static void pmi_keeps_pairs_and_counts_barriers(void **state) {
    (void)state;
    assert_string_equal(ask(1, "cmd=init pmi_version=1 pmi_subversion=1\n"),
                        "cmd=response_to_init pmi_version=1 pmi_subversion=1 rc=0 weftrun=1\n");
    assert_int_equal(replied_to, 1);
    assert_non_null(strstr(ask(0, "cmd=init pmi_version=2\n"), "rc=-1"));
    assert_string_equal(ask(0, "cmd=get_universe_size\n"), "cmd=universe_size size=2\n");
    assert_non_null(strstr(ask(1, "cmd=get key=k\n"), "rc=-1"));
    assert_non_null(strstr(ask(0, "cmd=put key=k\n"), "rc=-1"));
    ask(0, "cmd=put kvsname=s key=k value=old\n");
    ask(0, "cmd=put kvsname=s key=k value=new\n");
    assert_string_equal(ask(1, "cmd=get key=k\n"), "cmd=get_result rc=0 msg=success value=new\n");
    assert_int_equal(server.new_pairs.size, 12);
    assert_memory_equal(buffer_front(&server.new_pairs), "k\0old\0k\0new", 12);
    for (int round = 0; round < 2; round++) {
        assert_string_equal(ask(round, "cmd=barrier_in\n"), "");
        assert_int_equal(outcome.kind, PMI_FIRST_WAITS);
        assert_string_equal(ask(1 - round, "cmd=barrier_in\n"), "");
        assert_int_equal(outcome.kind, PMI_ALL_WAIT);
        pmi_release(&server, NULL, 0);
        assert_string_equal(reply, "cmd=barrier_out\n");
        assert_int_equal(replied_to, EVERY_RANK);
    }
}

static void pmi_takes_only_whole_pairs_from_other_hosts(void **state) {
    (void)state;
    assert_true(pmi_server_store_all(&server, "a\0x\0b\0", 7));
    assert_string_equal(ask(0, "cmd=get key=a\n"), "cmd=get_result rc=0 msg=success value=x\n");
    assert_int_equal(server.new_pairs.size, 0);
    assert_false(pmi_server_store_all(&server, "a\0x", 3));
    assert_false(pmi_server_store_all(&server, "a", 2));
    assert_false(pmi_server_store_all(&server, "a\0x\ny", 6));
}

static void pmi_gathers_in_rank_order(void **state) {
    (void)state;
    assert_string_equal(ask(1, "cmd=weft_allgather value=63\n"), "");
    assert_string_equal(ask(0, "cmd=weft_allgather value=6162\n"), "");
    struct buffer shares = {0};
    pmi_take_shares(&server, &shares);
    assert_int_equal(shares.size, 11);
    assert_memory_equal(buffer_front(&shares), "\0\0\0\2ab\0\0\0\1c", 11);
    buffer_free(&shares);
    pmi_release(&server, "abcd", 4);
    assert_string_equal(reply, "cmd=weft_allgather_result bytes=4\nabcd");
}

static void pmi_statuses_fit_in_a_byte_and_stay_failures(void **state) {
    (void)state;
    ask(0, "cmd=weft_exit exitcode=0\n");
    assert_true(outcome.kind == PMI_EXIT && outcome.status == 0);
    ask(0, "cmd=weft_exit exitcode=-1\n");
    assert_int_equal(outcome.status, 255);
    ask(0, "cmd=abort exitcode=256\n");
    assert_true(outcome.kind == PMI_ABORT && outcome.status == 1);
}

static void pmi_refuses_nonsense(void **state) {
    (void)state;
    assert_non_null(strstr(ask(0, "hello\n"), "not of the form"));
    assert_non_null(strstr(ask(0, "cmd=spawn\n"), "cmd=spawn is not supported"));
    assert_non_null(strstr(ask(0, "cmd=abort exitcode=x\n"), "not a number"));
    assert_non_null(strstr(ask(0, "cmd=weft_allgather value=abc\n"), "hexadecimal"));
    char *too_much = text_format("cmd=weft_allgather value=%04098d\n", 0);
    assert_non_null(strstr(ask(0, too_much), "up to 2048 bytes"));
    free(too_much);
    too_much = text_format("cmd=put key=k value=%09000d\n", 0);
    assert_non_null(strstr(ask(0, too_much), "longer than"));
    free(too_much);
    ask(0, "cmd=barrier_in\n");
    assert_non_null(strstr(ask(0, "cmd=barrier_in\n"), "two processes"));
    assert_non_null(strstr(ask(1, "cmd=weft_allgather value=00\n"), "different versions of Weft"));
}

#define WITH_SERVER(test) cmocka_unit_test_setup_teardown(test, open_server, close_server)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_message_is_decoded_only_when_whole),
        cmocka_unit_test(each_field_of_a_header_is_checked),
        cmocka_unit_test(the_greeting_is_found_behind_noise),
        cmocka_unit_test(a_plan_survives_whole_or_not_at_all),
        cmocka_unit_test(any_bytes_pass_through_short_lines),
        WITH_SERVER(pmi_keeps_pairs_and_counts_barriers),
        WITH_SERVER(pmi_gathers_in_rank_order),
        WITH_SERVER(pmi_statuses_fit_in_a_byte_and_stay_failures),
        WITH_SERVER(pmi_takes_only_whole_pairs_from_other_hosts),
        WITH_SERVER(pmi_refuses_nonsense),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
