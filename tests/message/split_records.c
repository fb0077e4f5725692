/* The checks of a split message's records, and which sends are left to their receivers. */
#include "fuzz/rank.h"
#include "fuzz/wire.h"
#include "message/route.h"
#include "message/state.h"
#include "support/unit.h"

#include <stdlib.h>

enum { NEIGHBOUR = 1, BYTES = 1 << 20 };

/* Returns the send, which stays announced. */
static struct weft_transfer *announce(int target) {
    static char data[BYTES];
    weft_request *request;
    assert_int_equal(weft_send_start(weft_world(), target, 0, data, BYTES, NULL, 0, &request),
                     WEFT_OK);
    const struct weft_handles *handles = &weft_call_worker()->messages->handles;
    for (uint32_t i = 0; i < handles->count; i++) {
        struct weft_transfer *send = handles->slots[i].transfer;
        if (send && send->data == data && send->entry.key.peer == target) return send;
    }
    abort();
}

/* The wire registers nothing, so the send is made to look registered meanwhile. */
static enum weft_verdict split(struct weft_transfer *send, int source, size_t bytes, size_t size) {
    struct weft_split record = {.part = {send->handle, 1, bytes}};
    send->send.registered.transport = send->endpoint->transport;
    enum weft_verdict verdict = rank_deliver(source, WEFT_KIND_SPLIT, &record, size);
    send->send.registered.transport = NULL;
    return verdict;
}

static void a_split_names_part_of_a_send_to_a_neighbour(void **state) {
    (void)state;
    struct weft_transfer *far = announce(REMOTE_RANK), *near = announce(NEIGHBOUR);
    size_t size = sizeof(struct weft_split);
    wire.has_direct = false;
    wire.node.can.copies_directly = true;
    assert_int_equal(split(far, REMOTE_RANK, 8, size), WEFT_MALFORMED);
    assert_int_equal(split(far, NEIGHBOUR, 8, size), WEFT_MALFORMED);
    assert_int_equal(split(near, NEIGHBOUR, BYTES + 1, size), WEFT_MALFORMED);
    assert_int_equal(split(near, NEIGHBOUR, BYTES, size - 8), WEFT_MALFORMED);
    assert_int_equal(split(near, NEIGHBOUR, BYTES, size), WEFT_HANDLED);
    struct weft_split_answer answer = {near->handle, true};
    assert_int_equal(rank_deliver(NEIGHBOUR, WEFT_KIND_SPLIT_ANSWER, &answer, sizeof answer),
                     WEFT_MALFORMED);
}

static void a_rank_that_only_sends_leaves_several_receivers_to_copy(void **state) {
    (void)state;
    struct weft_messages messages = {.last_announced_to = 1};
    struct weft_worker worker = {.messages = &messages};
    struct weft_endpoint endpoint = {.worker = &worker, .peer = 2};
    struct weft_transfer send = {.endpoint = &endpoint}, receive = {0};
    assert_false(weft_route_is_receivers(&send));
    messages.sends_announced = 1;
    assert_true(weft_route_is_receivers(&send));
    endpoint.peer = 1;
    assert_false(weft_route_is_receivers(&send));
    endpoint.peer = 2;
    weft_list_append(&messages.posted.recent, &receive.receive.link);
    assert_false(weft_route_is_receivers(&send));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_split_names_part_of_a_send_to_a_neighbour),
        cmocka_unit_test(a_rank_that_only_sends_leaves_several_receivers_to_copy),
    };
    rank_start_idle();
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    rank_stop();
    return failures;
}
