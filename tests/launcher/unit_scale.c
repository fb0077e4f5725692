/* The parts of weftrun without I/O, at 782 hosts of 128 ranks and at the limits. */
#include "weftrun/fence.h"
#include "weftrun/pmi_agent.h"
#include "weftrun/process_mapping.h"
#include "weftrun/spawn.h"
#include "weftrun/tree.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { HOSTS = 782, EACH = 128, RANKS = HOSTS * EACH };

static struct job job;
static struct plan plan;
static int host_of_rank[MAX_RANKS];
static struct problem problem;

static int forget_job(void **state) {
    (void)state;
    plan_free(&plan);
    job_free(&job);
    job = (struct job){0};
    return 0;
}

static bool prepare(const char *nodes, char **arguments) {
    forget_job(NULL);
    clearenv();
    setenv("SLURM_JOB_NODELIST", nodes, 1);
    assert_true(options_parse(&job.options, arguments, &problem));
    if (!job_prepare(&job, &problem)) return false;
    job_plan(&job, "", &plan, host_of_rank);
    return true;
}

static void prepare_target(char *map_by) {
    assert_true(prepare("n[001-782]", (char *[]){"-ppn", "128", "--map-by", map_by, "p", NULL}));
    assert_int_equal(plan.job_size, RANKS);
}

/* Sends the part of a plan through its encoding, and returns the bytes that this takes. */
static size_t hand_down(const struct plan *from, int first, int end, struct plan *to) {
    struct plan slice = plan_slice(from, first, end);
    struct buffer wire = {0};
    plan_encode(&wire, &slice);
    size_t size = wire.size;
    assert_true(plan_decode(buffer_front(&wire), size, to));
    buffer_free(&wire);
    return size;
}

struct tally {
    int ranks;
    int most_links;
    int depth;
    size_t head_bytes;
};

/* Hands the plan down the whole tree, as the head and the agents do. */
static void descend(const struct plan *own, int depth, struct tally *tally) {
    for (int i = 0; i < own->rank_count; i++)
        assert_int_equal(host_of_rank[own->ranks[i]], own->first_host);
    tally->ranks += own->rank_count;
    int links = 0;
    for (int first = depth > 0, end; first < own->host_count; first = end) {
        struct plan below;
        end = tree_branch_end(own, first, links++);
        size_t size = hand_down(own, first, end, &below);
        if (depth == 0) tally->head_bytes += size;
        descend(&below, depth + 1, tally);
        plan_free(&below);
    }
    if (links > tally->most_links) tally->most_links = links;
    if (depth > tally->depth) tally->depth = depth;
}

static void every_rank_is_planned_once_in_a_shallow_tree(void **state) {
    (void)state;
    for (char **map_by = (char *[]){"core", "node", NULL}; *map_by; map_by++) {
        prepare_target(*map_by);
        struct tally tally = {0};
        descend(&plan, 0, &tally);
        print_message("by %s: %zu bytes of plans from the head\n", *map_by, tally.head_bytes);
        assert_int_equal(tally.ranks, RANKS);
        assert_int_equal(tally.most_links, DEFAULT_FAN_OUT);
        assert_int_equal(tally.depth, 2);
        assert_in_range(tally.head_bytes, 1, 64 * HOSTS);
    }
}

static void the_limits_are_reached_and_kept(void **state) {
    (void)state;
    assert_true(prepare("n[1-16384]", (char *[]){"-ppn", "64", "p", NULL}));
    struct tally tally = {0};
    descend(&plan, 0, &tally);
    assert_true(tally.ranks == MAX_RANKS && tally.most_links == 32 && tally.depth == 3);
    assert_false(prepare("n[1-16384]", (char *[]){"-ppn", "1048576", "p", NULL}));
    assert_non_null(strstr(problem.text, "17179869184 slots, but a job has at most 1048576"));
}

static void a_branch_has_one_user_and_never_this_machine(void **state) {
    (void)state;
    assert_true(prepare("", (char *[]){"--fan-out=1", "-H", "a,b,u@c,u@d,e,localhost", "p", NULL}));
    assert_int_equal(tree_branch_end(&plan, 0, 0), 2);
    assert_int_equal(tree_branch_end(&plan, 2, 1), 4);
    assert_int_equal(tree_branch_end(&plan, 4, 2), 5);
}

static void a_spawn_fills_the_slots_and_then_spreads(void **state) {
    (void)state;
    prepare_target("core");
    static int load[HOSTS];
    struct job child;
    assert_true(
        spawn_prepare(&child, &job, (char *[]){"program=p", "ranks=200192", NULL}, load, &problem));
    for (int rank = 0; rank < 2 * RANKS; rank++)
        assert_int_equal(child.host_of_rank[rank], rank < RANKS ? rank / EACH : rank % HOSTS);
    job_free(&child);
}

static void assert_text(char *allocated, const char *expected) {
    assert_string_equal(allocated, expected);
    free(allocated);
}

static void mappings_and_node_lists_stay_short(void **state) {
    (void)state;
    assert_text(process_mapping((int[]){0, 0, 0}, 3, 99), "(vector,(0,1,3))");
    assert_text(process_mapping((int[]){0, 0, 1, 1, 2}, 5, 99), "(vector,(0,2,2),(2,1,1))");
    assert_text(process_mapping((int[]){0, 1, 0}, 3, 24), "(vector,(0,2,1),(0,1,1))");
    assert_text(process_mapping((int[]){0, 1, 0}, 3, 23), "(vector,(0,2,1))");
    prepare_target("core");
    assert_string_equal(plan.mapping, "(vector,(0,782,128))");
    prepare_target("node");
    assert_string_equal(plan.mapping, "(vector,(0,782,1))");
    for (int rank = 0; rank < RANKS; rank++) host_of_rank[rank] = rank * 2 / 255;
    assert_null(process_mapping(host_of_rank, RANKS, 1023));
    char *names[] = {"n08", "n09", "n10", "n12", "m13", "a9", "a10", "a11", "login", "login1"};
    assert_text(slurm_node_list(&(struct words){names, 10}),
                "n[08-10],n12,m13,a9,a[10-11],login,login1");
}

/* The head's fence, and one agent at a time, with counts of what passes between them. */
static struct fence fence;
static struct buffer broadcasts;
static struct {
    size_t messages;
    size_t bytes;
} heard;
static struct buffer last_reply;

static void keep_broadcast(void *context, struct message message) {
    (void)context;
    message_encode(&broadcasts, &message);
}

static void keep_reply(void *context, int client, const char *bytes, size_t size) {
    (void)context, (void)client;
    buffer_drop(&last_reply, last_reply.size);
    buffer_append(&last_reply, bytes, size);
}

static int open_fence(void **state) {
    (void)state;
    prepare_target("node");
    fence_open(&fence, &plan, host_of_rank);
    fence.broadcast = keep_broadcast;
    heard.messages = heard.bytes = 0;
    return 0;
}

static int close_fence(void **state) {
    fence_close(&fence);
    buffer_free(&broadcasts);
    buffer_free(&last_reply);
    return forget_job(state);
}

static void say(struct pmi_server *server, struct uplink *uplink, int index, char *line) {
    pmi_agent_serve(server, uplink, index, line, strlen(line));
    free(line);
}

static void play_host(int host, void (*speak)(struct pmi_server *, struct uplink *, int index)) {
    struct uplink uplink = {.channel.task = NO_TASK};
    struct pmi_server server;
    hand_down(&plan, host, host + 1, &uplink.plan);
    pmi_agent_open(&server, &uplink.plan);
    server.reply = keep_reply;
    for (int index = 0; index < EACH; index++) speak(&server, &uplink, index);
    uplink.channel.received = uplink.channel.unsent;
    heard.bytes += uplink.channel.unsent.size;
    for (struct message message; channel_take(&uplink.channel, &message) == DECODED;) {
        message.host = host;
        assert_int_equal(broadcasts.size, 0);
        assert_int_equal(fence_hear(&fence, &message, &problem), FENCE_FINE);
        heard.messages++;
    }
    buffer_free(&uplink.channel.received);
    pmi_server_close(&server);
    plan_free(&uplink.plan);
}

static struct message take_broadcast(void) {
    struct message message;
    assert_int_equal(message_decode(buffer_front(&broadcasts), broadcasts.size, &message), DECODED);
    buffer_drop(&broadcasts, MESSAGE_HEADER_SIZE + message.size);
    return message;
}

static void put_and_wait(struct pmi_server *server, struct uplink *uplink, int index) {
    int rank = server->ranks[index];
    say(server, uplink, index, text_format("cmd=init pmi_version=1\n"));
    say(server, uplink, index, text_format("cmd=put key=%06d value=%08d\n", rank, 7 * rank));
    say(server, uplink, index, text_format("cmd=get key=absent\n"));
    say(server, uplink, index, text_format("cmd=barrier_in\n"));
}

static void a_barrier_takes_three_messages_a_host_and_brings_every_pair(void **state) {
    (void)state;
    for (int host = 0; host < HOSTS; host++) play_host(host, put_and_wait);
    assert_int_equal(heard.messages, 3 * HOSTS);
    assert_int_equal(heard.bytes, 3 * HOSTS * MESSAGE_HEADER_SIZE + 16 * RANKS);
    assert_int_equal(broadcasts.size, 3 * MESSAGE_HEADER_SIZE + 16 * RANKS);

    struct pmi_server server;
    struct uplink uplink = {.channel.task = NO_TASK};
    pmi_server_open(&server, 1);
    server.reply = keep_reply;
    server.ranks = (int[]){0};
    for (struct message message; (message = take_broadcast()).type != MESSAGE_RELEASE;)
        assert_true(pmi_server_store_all(&server, message.bytes, message.size));
    for (int rank = 0; rank < RANKS; rank++) {
        say(&server, &uplink, 0, text_format("cmd=get key=%06d\n", rank));
        assert_int_equal(strtol(buffer_front(&last_reply) + last_reply.size - 9, NULL, 10),
                         7 * rank);
    }
    assert_int_equal(uplink.channel.unsent.size, 0);
    pmi_server_close(&server);
}

static void give_rank(struct pmi_server *server, struct uplink *uplink, int index) {
    say(server, uplink, index,
        text_format("cmd=weft_allgather value=%08x\n", server->ranks[index]));
}

static void an_allgather_comes_in_rank_order(void **state) {
    (void)state;
    for (int host = HOSTS - 1; host >= 0; host--) play_host(host, give_rank);
    assert_int_equal(heard.messages, 2 * HOSTS);
    struct message release = take_broadcast();
    assert_int_equal(release.size, 4 * RANKS);
    for (int rank = 0; rank < RANKS; rank++)
        assert_int_equal(number_decode(release.bytes + 4 * rank), rank);
}

static enum fence_result hear(enum message_type type, int value, const char *bytes, size_t size) {
    return fence_hear(&fence, &(struct message){type, 0, 0, value, bytes, size}, &problem);
}

static void the_fence_refuses_nonsense(void **state) {
    (void)state;
    assert_int_equal(hear(MESSAGE_PAIRS, 0, "k\0v", 3), FENCE_DAMAGED);
    assert_int_equal(hear(MESSAGE_ARRIVED, 1, "\0\0\0\1x", 5), FENCE_DAMAGED);
    assert_int_equal(hear(MESSAGE_WAITING, 0, "", 0), FENCE_REFUSED);
    static const char empty_shares[4 * EACH];
    assert_int_equal(hear(MESSAGE_ARRIVED, 1, empty_shares, sizeof empty_shares), FENCE_FINE);
    assert_int_equal(hear(MESSAGE_ARRIVED, 1, empty_shares, sizeof empty_shares), FENCE_DAMAGED);
}

#define WITH_FENCE(test) cmocka_unit_test_setup_teardown(test, open_fence, close_fence)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_rank_is_planned_once_in_a_shallow_tree),
        cmocka_unit_test(the_limits_are_reached_and_kept),
        cmocka_unit_test(a_branch_has_one_user_and_never_this_machine),
        cmocka_unit_test(a_spawn_fills_the_slots_and_then_spreads),
        cmocka_unit_test(mappings_and_node_lists_stay_short),
        WITH_FENCE(a_barrier_takes_three_messages_a_host_and_brings_every_pair),
        WITH_FENCE(an_allgather_comes_in_rank_order),
        WITH_FENCE(the_fence_refuses_nonsense),
    };
    return cmocka_run_group_tests(tests, NULL, forget_job);
}
