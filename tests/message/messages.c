/* Tagged messages. Most cases send round a ring, so that every route is used. */
#include "support/pattern.h"

#include <string.h>

enum { LARGE = 300000 };

static int next(void) { return (weft_rank() + 1) % weft_size(); }
static int previous(void) { return (weft_rank() + weft_size() - 1) % weft_size(); }

static weft_request *start_send(int tag, const void *data, size_t bytes, unsigned flags) {
    weft_request *request;
    OK(weft_send_start(weft_world(), next(), tag, data, bytes, NULL, flags, &request));
    return request;
}

static weft_request *start_receive(int source, int tag, void *data, size_t bytes) {
    weft_request *request;
    OK(weft_receive_start(weft_world(), source, tag, data, bytes, NULL, &request));
    return request;
}

static void pass_round(size_t bytes, size_t room, bool posted_first, unsigned flags) {
    unsigned char *out = new_pattern(bytes, weft_rank()), *in = zeroed(room);
    weft_request *receive = posted_first ? start_receive(previous(), 5, in, room) : NULL;
    OK(weft_barrier(weft_world()));
    weft_request *send = start_send(5, out, bytes, flags);
    weft_request_info info;
    if (!posted_first) {
        OK(weft_probe(weft_world(), previous(), 5, NULL, NULL, &info));
        CHECK_EQUAL(info.bytes, bytes);
    }
    FAILS(posted_first ? weft_wait(&receive, &info)
                       : weft_receive(weft_world(), previous(), 5, in, room, &info),
          room < bytes ? WEFT_ERR_TRUNCATED : WEFT_OK, room < bytes ? "but the buffer holds" : "");
    CHECK_EQUAL(info.bytes, room < bytes ? room : bytes);
    CHECK(info.source == previous() && info.tag == 5);
    CHECK(has_pattern(in, info.bytes, previous()) && in[info.bytes] == 0);
    OK(weft_wait(&send, NULL));
    free(out);
    free(in);
}

static void sizes(void) {
    static const size_t list[] = {0, 1, 8, 7900, 8192, 16384, 32768, 32769, 65536, LARGE, 2000003};
    for (size_t i = 0; i < sizeof list / sizeof *list; i++)
        for (unsigned way = 0; way < 4; way++)
            pass_round(list[i], list[i] + way, way & 1, way & 2 ? WEFT_SEND_SYNCHRONOUS : 0);
}

static void truncation(void) {
    for (int posted_first = 0; posted_first < 2; posted_first++) {
        pass_round(100, 99, posted_first, 0);
        pass_round(100, 0, posted_first, WEFT_SEND_SYNCHRONOUS);
        pass_round(LARGE, LARGE / 2, posted_first, 0);
        pass_round(LARGE, 0, posted_first, 0);
    }
}

static void a_large_message_is_not_buffered(void) {
    pass_round(8 << 20, 8 << 20, false, 0);
    CHECK(counter("unmatched_memory_peak") < 1 << 20);
}

/* Nothing has been posted, so a send that is done has left without a handshake. */
static void the_eager_limit_suits_the_transport(void) {
    enum { BYTES = 40000 };
    const char *provider = getenv("WEFT_PROVIDER");
    unsigned char *out = new_pattern(BYTES, 1), *in = zeroed(BYTES);
    weft_request *request = start_send(6, out, BYTES, 0);
    bool done = false;
    if (is_on_my_node(next())) {
        OK(weft_test(&request, &done, NULL));
        CHECK(!done);
    } else if (provider && strcmp(provider, "tcp") == 0) {
        OK(weft_wait(&request, NULL));
    }
    OK(weft_barrier(weft_world()));
    OK(weft_receive(weft_world(), previous(), 6, in, BYTES, NULL));
    OK(weft_wait(&request, NULL));
    CHECK(has_pattern(in, BYTES, 1));
    free(out);
    free(in);
}

static void to_itself(void) {
    unsigned char *out = new_pattern(LARGE, 1), *in = zeroed(LARGE);
    weft_request *request;
    OK(weft_receive_start(weft_self(), 0, 1, in, LARGE, NULL, &request));
    OK(weft_send(weft_self(), 0, 1, out, LARGE));
    OK(weft_wait(&request, NULL));
    CHECK(has_pattern(in, LARGE, 1));
    free(out);
    free(in);
}

static void the_first_posted_receive_wins(void) {
    enum { COUNT = 8 };
    int got[COUNT];
    weft_request *requests[COUNT];
    for (int i = 0; i < COUNT; i++)
        requests[i] = start_receive(i & 1 ? previous() : WEFT_ANY_SOURCE, i & 2 ? WEFT_ANY_TAG : 3,
                                    &got[i], sizeof(int));
    OK(weft_barrier(weft_world()));
    for (int i = 0; i < COUNT; i++) OK(weft_send(weft_world(), next(), 3, &i, sizeof i));
    weft_request_info infos[COUNT];
    OK(weft_wait_all(COUNT, requests, infos));
    for (int i = 0; i < COUNT; i++)
        CHECK(got[i] == i && infos[i].source == previous() && infos[i].tag == 3);
}

static int receive_int(int source, int tag) {
    int value;
    OK(weft_receive(weft_world(), source, tag, &value, sizeof value, NULL));
    return value;
}

/* The first message passes two receives, which must still come before the later ones. */
static void a_receive_that_was_passed_keeps_its_turn(void) {
    enum { COUNT = 6 };
    static const int tags[COUNT] = {1, 2, 3, 2, WEFT_ANY_TAG, 1}, order[COUNT] = {2, 1, 3, 0, 4, 5};
    int got[COUNT];
    weft_request *requests[COUNT];
    for (int i = 0; i < COUNT; i++)
        requests[i] =
            start_receive(i ? previous() : WEFT_ANY_SOURCE, tags[i], &got[i], sizeof(int));
    OK(weft_barrier(weft_world()));
    for (int i = 0; i < COUNT; i++)
        OK(weft_send(weft_world(), next(), order[i] == 4 ? 1 : tags[order[i]], &order[i],
                     sizeof i));
    OK(weft_wait_all(COUNT, requests, NULL));
    for (int i = 0; i < COUNT; i++) CHECK_EQUAL(got[i], i);
}

static void the_oldest_message_wins(void) {
    static const int tags[] = {-7, 1, 2, 1, 2, 3, 9};
    for (int i = 0; i < 7; i++) OK(weft_send(weft_world(), next(), tags[i], &i, sizeof i));
    CHECK_EQUAL(receive_int(previous(), 9), 6);
    CHECK_EQUAL(receive_int(WEFT_ANY_SOURCE, 2), 2);
    CHECK_EQUAL(receive_int(WEFT_ANY_SOURCE, WEFT_ANY_TAG), 1);
    CHECK_EQUAL(receive_int(previous(), 2), 4);
    CHECK_EQUAL(receive_int(previous(), WEFT_ANY_TAG), 3);
    CHECK_EQUAL(receive_int(WEFT_ANY_SOURCE, WEFT_ANY_TAG), 5);
    bool found;
    OK(weft_probe(weft_world(), WEFT_ANY_SOURCE, WEFT_ANY_TAG, &found, NULL, NULL));
    CHECK(!found);
    CHECK_EQUAL(receive_int(WEFT_ANY_SOURCE, -7), 0);
}

static void a_synchronous_send_waits_for_its_receive(void) {
    int value = 4;
    bool done;
    weft_request *send = start_send(1, &value, sizeof value, WEFT_SEND_SYNCHRONOUS);
    OK(weft_probe(weft_world(), previous(), 1, NULL, NULL, NULL));
    OK(weft_barrier(weft_world()));
    OK(weft_test(&send, &done, NULL));
    CHECK(!done);
    OK(weft_barrier(weft_world()));
    CHECK_EQUAL(receive_int(previous(), 1), 4);
    OK(weft_wait(&send, NULL));
}

static void a_taken_message_leaves_matching(void) {
    unsigned char *out = new_pattern(LARGE, 2), *in = zeroed(LARGE);
    int second = 2;
    weft_request *requests[2] = {start_send(1, out, LARGE, 0)};
    OK(weft_send(weft_world(), next(), 1, &second, sizeof second));
    weft_message *message;
    OK(weft_probe(weft_world(), WEFT_ANY_SOURCE, 1, NULL, &message, NULL));
    CHECK_EQUAL(receive_int(previous(), 1), 2);
    OK(weft_message_receive_start(&message, in, LARGE, NULL, &requests[1]));
    weft_request_info infos[2];
    OK(weft_wait_all(2, requests, infos));
    CHECK(!message && infos[1].source == previous() && has_pattern(in, LARGE, 2));
    free(out);
    free(in);
}

static bool was_cancelled(weft_request **request) {
    weft_request_info info;
    OK(weft_request_cancel(*request));
    OK(weft_wait(request, &info));
    return info.cancelled;
}

static void cancelling(void) {
    unsigned char *out = new_pattern(LARGE, 3), *in = zeroed(LARGE);
    weft_request *receive = start_receive(WEFT_ANY_SOURCE, 1, in, LARGE);
    CHECK(was_cancelled(&receive));
    OK(weft_barrier(weft_world()));
    weft_request *sends[] = {start_send(1, out, 8, WEFT_SEND_SYNCHRONOUS),
                             start_send(1, out, LARGE, 0), start_send(1, out, LARGE - 1, 0)};
    CHECK(was_cancelled(&sends[1]) && was_cancelled(&sends[0]));
    OK(weft_barrier(weft_world()));
    weft_request_info info;
    OK(weft_receive(weft_world(), previous(), 1, in, LARGE, &info));
    CHECK_EQUAL(info.bytes, LARGE - 1);
    OK(weft_barrier(weft_world()));
    CHECK(!was_cancelled(&sends[2]));
    free(out);
    free(in);
}

/* Every third int goes to every second, and the layouts are freed at once. */
static void layouts(void) {
    for (size_t count = 10; count <= 100000; count *= 100) {
        int *out = zeroed(3 * count * sizeof(int)), *in = zeroed(2 * count * sizeof(int));
        for (size_t i = 0; i < 3 * count; i++) out[i] = (int)i + 1;
        weft_layout *thirds, *halves;
        OK(weft_layout_strided(count, 1, 12, weft_layout_of(WEFT_INT32), &thirds));
        OK(weft_layout_strided(count, 1, 8, weft_layout_of(WEFT_INT32), &halves));
        weft_request *requests[2];
        OK(weft_receive_start(weft_world(), previous(), 0, in, 1, halves, &requests[0]));
        OK(weft_send_start(weft_world(), next(), 0, out, 1, thirds, 0, &requests[1]));
        OK(weft_layout_free(&thirds));
        OK(weft_layout_free(&halves));
        OK(weft_wait_all(2, requests, NULL));
        for (size_t i = 0; i < count; i++) CHECK(in[2 * i] == out[3 * i] && in[2 * i + 1] == 0);
        free(out);
        free(in);
    }
}

static void a_freed_team_finishes_its_requests_and_refuses_the_rest(void) {
    weft_team *team;
    OK(weft_team_duplicate(weft_world(), &team));
    int value = 6, got = 0;
    weft_request *receive, *refused;
    OK(weft_receive_start(team, previous(), 2, &got, sizeof got, NULL, &receive));
    OK(weft_send(team, next(), 1, &value, sizeof value));
    OK(weft_send_start(team, next(), 1, &value, sizeof value, NULL, WEFT_SEND_SYNCHRONOUS,
                       &refused));
    OK(weft_send(team, next(), 2, &value, sizeof value));
    OK(weft_team_free(&team));
    OK(weft_wait(&receive, NULL));
    CHECK_EQUAL(got, 6);
    FAILS(weft_wait(&refused, NULL), WEFT_ERR_STATE, "freed it without receiving");
}

static void messages_may_arrive_while_their_team_is_made(void) {
    for (int round = 0; round < 50; round++) {
        weft_team *team;
        int got;
        OK(weft_team_duplicate(weft_world(), &team));
        OK(weft_send(team, next(), 0, &round, sizeof round));
        OK(weft_receive(team, WEFT_ANY_SOURCE, WEFT_ANY_TAG, &got, sizeof got, NULL));
        CHECK_EQUAL(got, round);
        OK(weft_send(team, next(), 0, &round, sizeof round)); /* must not reach a later team */
        OK(weft_team_free(&team));
    }
}

static void bad_arguments(void) {
    weft_team *world = weft_world();
    weft_request *request;
    weft_message *message = NULL;
    char byte = 0;
    FAILS(weft_send(NULL, 0, 0, &byte, 1), WEFT_ERR_ARGUMENT, "team is null");
    FAILS(weft_send(world, weft_size(), 0, &byte, 1), WEFT_ERR_RANK, "the target is rank");
    FAILS(weft_send(world, WEFT_ANY_SOURCE, 0, &byte, 1), WEFT_ERR_RANK, "rank -1");
    FAILS(weft_send(world, 0, WEFT_ANY_TAG, &byte, 1), WEFT_ERR_ARGUMENT, "WEFT_ANY_TAG");
    FAILS(weft_send(world, 0, 0, NULL, 1), WEFT_ERR_ARGUMENT, "data is null");
    FAILS(weft_send(world, 0, 0, &byte, SIZE_MAX), WEFT_ERR_LIMIT, "63 bits");
    FAILS(weft_receive(world, -2, 0, &byte, 1, NULL), WEFT_ERR_RANK, "the source is rank -2");
    FAILS(weft_send_start(world, 0, 0, &byte, 1, NULL, 8, &request), WEFT_ERR_ARGUMENT, "flags");
    FAILS(weft_receive_start(world, 0, 0, &byte, 1, NULL, NULL), WEFT_ERR_ARGUMENT, "request");
    FAILS(
        weft_receive_start(world, 0, 0, &byte, SIZE_MAX / 4, weft_layout_of(WEFT_INT64), &request),
        WEFT_ERR_LIMIT, "63 bits");
    FAILS(weft_message_receive_start(&message, &byte, 1, NULL, &request), WEFT_ERR_ARGUMENT,
          "message is null");
}

static unsigned char last_out[LARGE], last_in[LARGE];
static bool left_requests;

static void finalize_finishes_freed_requests(void) {
    memset(last_out, 7, LARGE);
    weft_request *receive = start_receive(previous(), 1, last_in, LARGE);
    weft_request *send = start_send(1, last_out, LARGE, 0);
    OK(weft_request_free(&receive));
    OK(weft_request_free(&send));
    start_send(2, last_out, LARGE, 0); /* never received */
    left_requests = true;
}

int main(int argc, char **argv) {
    static const struct rank_case cases[] = {
        {"sizes", sizes},
        {"truncation", truncation},
        {"a_large_message_is_not_buffered", a_large_message_is_not_buffered},
        {"the_eager_limit_suits_the_transport", the_eager_limit_suits_the_transport},
        {"to_itself", to_itself},
        {"the_first_posted_receive_wins", the_first_posted_receive_wins},
        {"a_receive_that_was_passed_keeps_its_turn", a_receive_that_was_passed_keeps_its_turn},
        {"the_oldest_message_wins", the_oldest_message_wins},
        {"a_synchronous_send_waits_for_its_receive", a_synchronous_send_waits_for_its_receive},
        {"a_taken_message_leaves_matching", a_taken_message_leaves_matching},
        {"cancelling", cancelling},
        {"layouts", layouts},
        {"a_freed_team_finishes_its_requests_and_refuses_the_rest",
         a_freed_team_finishes_its_requests_and_refuses_the_rest},
        {"messages_may_arrive_while_their_team_is_made",
         messages_may_arrive_while_their_team_is_made},
        {"bad_arguments", bad_arguments},
        {"finalize_finishes_freed_requests", finalize_finishes_freed_requests},
        {NULL, NULL},
    };
    run_rank_cases(argc, argv, cases, WEFT_THREAD_SINGLE);
    CHECK(!left_requests || memcmp(last_in, last_out, LARGE) == 0);
    return 0;
}
