/* The messages between head and agent, and the PMI server. */
#include "weftrun/message.h"
#include "weftrun/plan.h"
#include "weftrun/pmi_server.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static void a_message_is_decoded_only_when_whole(void **state) {
    (void)state;
    struct buffer wire = {0};
    struct message got;
    message_encode(&wire, &(struct message){MESSAGE_PMI, EVERY_RANK, 7, "a\0b", 3});
    assert_memory_equal(buffer_front(&wire), "\0\0\0\1\xff\xff\xff\xff\0\0\0\7\0\0\0\3a\0b", 19);
    for (size_t size = 0; size < wire.size; size++)
        assert_int_equal(message_decode(buffer_front(&wire), size, &got), DECODE_NEEDS_MORE);
    assert_int_equal(message_decode(buffer_front(&wire), wire.size, &got), DECODED);
    assert_true(got.type == MESSAGE_PMI && got.rank == EVERY_RANK && got.value == 7);
    assert_int_equal(got.size, 3);
    assert_memory_equal(got.bytes, "a\0b", 3);
    buffer_free(&wire);
}

static void each_field_of_a_header_is_checked(void **state) {
    (void)state;
    for (int field = 0; field < 4; field++) {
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
    int ranks[] = {1, 3};
    struct program programs[] = {{3, "", {(char *[]){"p", "", "\n"}, 3}, {0}},
                                 {1, "d", {(char *[]){"q"}, 1}, {(char *[]){"B="}, 1}}};
    struct plan plan = {.job_size = 4,
                        .virtual_nodes = 2,
                        .host_timeout = 15000,
                        .interactive = true,
                        .placement = {MAP_BY_NUMA, BIND_TO_PACKAGE, 3},
                        .rank_count = 2,
                        .ranks = ranks,
                        .host = "h",
                        .directory = "/a b",
                        .programs = {programs, 2},
                        .variables = {(char *[]){"A=\xff"}, 1}};
    assert_true(survives(&plan, 0));
    for (size_t cut = 1; cut < 100; cut++) assert_false(survives(&plan, cut));
    ranks[1] = 4;
    assert_false(survives(&plan, 0));
    ranks[1] = 1;
    assert_false(survives(&plan, 0));
    ranks[1] = 3;
    programs[1].command.count = 0;
    assert_false(survives(&plan, 0));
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
    for (int round = 0; round < 2; round++) {
        assert_string_equal(ask(round, "cmd=barrier_in\n"), "");
        assert_string_equal(ask(1 - round, "cmd=barrier_in\n"), "cmd=barrier_out\n");
        assert_int_equal(replied_to, EVERY_RANK);
    }
}

static void pmi_gathers_in_rank_order(void **state) {
    (void)state;
    assert_string_equal(ask(1, "cmd=weft_allgather value=6364\n"), "");
    assert_string_equal(ask(0, "cmd=weft_allgather value=6162\n"),
                        "cmd=weft_allgather_result bytes=4\nabcd");
    assert_string_equal(ask(0, "cmd=weft_allgather value=78\n"), "");
    assert_string_equal(ask(1, "cmd=weft_allgather value=79\n"),
                        "cmd=weft_allgather_result bytes=2\nxy");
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
    assert_non_null(strstr(ask(1, "cmd=weft_allgather value=00\n"), "another way"));
}

static const char *mapping_of(const int *host_of_rank, int size) {
    pmi_server_close(&server);
    pmi_server_open(&server, size);
    server.reply = keep_reply;
    pmi_server_map(&server, host_of_rank);
    return strstr(ask(0, "cmd=get kvsname=s key=PMI_process_mapping\n"), "value=") + 6;
}

static void pmi_tells_which_ranks_share_a_host(void **state) {
    (void)state;
    assert_string_equal(mapping_of((int[]){0, 0, 0}, 3), "(vector,(0,1,3))\n");
    assert_string_equal(mapping_of((int[]){0, 0, 1, 1, 2}, 5), "(vector,(0,2,2),(2,1,1))\n");
    assert_string_equal(mapping_of((int[]){7, 2, 7}, 3), "(vector,(0,2,1),(0,1,1))\n");
    enum { HOSTS = 782, RANKS = HOSTS * 128 };
    static int hosts[RANKS];
    for (int rank = 0; rank < RANKS; rank++) hosts[rank] = rank / 128;
    assert_string_equal(mapping_of(hosts, RANKS), "(vector,(0,782,128))\n");
    for (int rank = 0; rank < RANKS; rank++) hosts[rank] = rank % HOSTS;
    assert_string_equal(mapping_of(hosts, RANKS - 5), "(vector,(0,782,1))\n");
    for (int rank = 0; rank < RANKS; rank++) hosts[rank] = rank * 2 / 255;
    assert_string_equal(mapping_of(hosts, RANKS), "unknown\n");
    assert_non_null(strstr(reply, "rc=-1"));
}

#define WITH_SERVER(test) cmocka_unit_test_setup_teardown(test, open_server, close_server)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_message_is_decoded_only_when_whole),
        cmocka_unit_test(each_field_of_a_header_is_checked),
        cmocka_unit_test(the_greeting_is_found_behind_noise),
        cmocka_unit_test(a_plan_survives_whole_or_not_at_all),
        WITH_SERVER(pmi_keeps_pairs_and_counts_barriers),
        WITH_SERVER(pmi_gathers_in_rank_order),
        WITH_SERVER(pmi_statuses_fit_in_a_byte_and_stay_failures),
        WITH_SERVER(pmi_tells_which_ranks_share_a_host),
        WITH_SERVER(pmi_refuses_nonsense),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
