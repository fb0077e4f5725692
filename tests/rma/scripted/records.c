/* Records of pulls, early fragments and revocations, on either side of each limit. */
#include "data/kernels.h"
#include "rma/access/pull.h"
#include "script.h"

enum { NEIGHBOUR = 1 };

static bool serves_pull(struct weft_pull_request request) {
    request.window = window->number;
    return rank_deliver((int)request.origin, WEFT_KIND_PULL, &request, sizeof request) ==
           WEFT_HANDLED;
}

static void a_pull_keeps_to_its_part_and_type(void **state) {
    (void)state;
    wire.has_direct = false;
    wire.node.can.copies_directly = true;
    struct weft_pull_request good = {.origin = NEIGHBOUR,
                                     .type = WEFT_INT64,
                                     .op = WEFT_SUM,
                                     .offset = sizeof buffers - 16,
                                     .bytes = 16};
    struct weft_pull_request bad[] = {good, good, good, good, good, good, good};
    bad[0].offset++;
    bad[1].offset = UINT64_MAX - 7;
    bad[2].bytes = 12;
    bad[3].type = WEFT_TYPES;
    bad[4].op = WEFT_NO_OP;
    bad[5].origin = TARGET;
    bad[6].bytes = UINT64_MAX - 7;
    assert_true(serves_pull(good));
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) assert_false(serves_pull(bad[i]));
}

static void an_answer_needs_a_pull_of_its_size(void **state) {
    (void)state;
    struct weft_pull_answer answer = {window->number, NEIGHBOUR, 16};
    assert_int_equal(rank_deliver(NEIGHBOUR, WEFT_KIND_PULLED, &answer, sizeof answer),
                     WEFT_MALFORMED);
    struct weft_pull pull = {.bytes = 8};
    weft_worker_enter(window->worker);
    weft_channel(window, NEIGHBOUR)->pull = &pull;
    weft_worker_leave(window->worker);
    assert_int_equal(rank_deliver(NEIGHBOUR, WEFT_KIND_PULLED, &answer, sizeof answer),
                     WEFT_MALFORMED);
    answer.bytes = 8;
    assert_int_equal(rank_deliver(NEIGHBOUR, WEFT_KIND_PULLED, &answer, sizeof answer),
                     WEFT_HANDLED);
    assert_int_equal(rank_deliver(NEIGHBOUR, WEFT_KIND_PULLED, &answer, sizeof answer),
                     WEFT_MALFORMED);
}

static enum weft_verdict deliver_put(uint32_t flags) {
    struct {
        struct weft_fragment_header header;
        struct weft_op_header operation;
        uint64_t words[2];
    } fragment = {{.window = window->number, .flags = flags, .origin = TARGET},
                  {WEFT_CODE_PUT, .block = 8, .count = 1},
                  {0, 7}};
    return rank_deliver(TARGET, WEFT_KIND_FRAGMENT, &fragment, sizeof fragment);
}

static void one_early_fragment_is_kept_until_the_post(void **state) {
    (void)state;
    const uint32_t early = WEFT_FLAG_EARLY | WEFT_FLAG_COMPLETE;
    const uint64_t *word = (const uint64_t *)weft_own_part(window)->memory;
    assert_int_equal(deliver_put(WEFT_FLAG_EARLY), WEFT_MALFORMED);
    assert_int_equal(deliver_put(early | WEFT_FLAG_ANSWER), WEFT_MALFORMED);
    assert_int_equal(deliver_put(early), WEFT_HANDLED);
    assert_int_equal(deliver_put(early), WEFT_MALFORMED);
    assert_int_equal(*word, 0);
    OK(weft_post(window, &(int){TARGET}, 1, 0));
    OK(weft_post_wait(window));
    assert_int_equal(*word, 7);
}

static void a_revocation_is_answered_once_and_only_if_well_formed(void **state) {
    (void)state;
    wire.network.can.hardware_rdma = true;
    weft_window *dynamic = rank_make_window(WEFT_WINDOW_DYNAMIC, RANKS, 0, true);
    weft_worker_enter(window->worker);
    weft_channel(dynamic, TARGET);
    weft_channel(window, TARGET);
    weft_worker_leave(window->worker);
    struct weft_revocation good = {.window = dynamic->number, .target = TARGET};
    struct weft_revocation not_dynamic = {.window = window->number, .target = TARGET};
    assert_int_equal(rank_deliver(TARGET, WEFT_KIND_REVOKE, &good, 8), WEFT_MALFORMED);
    assert_int_equal(rank_deliver(OTHER, WEFT_KIND_REVOKE, &good, sizeof good), WEFT_MALFORMED);
    assert_int_equal(rank_deliver(TARGET, WEFT_KIND_REVOKE, &not_dynamic, sizeof good),
                     WEFT_MALFORMED);
    struct weft_revocation_answer unasked = {dynamic->number, TARGET};
    assert_int_equal(rank_deliver(TARGET, WEFT_KIND_REVOKED, &unasked, sizeof unasked),
                     WEFT_MALFORMED);
    assert_int_equal(rank_deliver(TARGET, WEFT_KIND_REVOKE, &good, sizeof good), WEFT_HANDLED);
    for (int i = 0; i < 3; i++) OK(weft_progress());
    assert_int_equal(wire.frames, 1);
    /* This rank has never used OTHER, but may share its mark with one that has. */
    good.target = OTHER;
    assert_int_equal(rank_deliver(OTHER, WEFT_KIND_REVOKE, &good, sizeof good), WEFT_HANDLED);
    OK(weft_progress());
    assert_int_equal(wire.frames, 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRIPT(a_pull_keeps_to_its_part_and_type),
        SCRIPT(an_answer_needs_a_pull_of_its_size),
        SCRIPT(one_early_fragment_is_kept_until_the_post),
        SCRIPT(a_revocation_is_answered_once_and_only_if_well_formed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
