/* Frames, wake-ups and direct transfers. A sleep without a time limit hangs if its wake-up is lost.
 */
#include "base/clock.h"
#include "base/settings.h"
#include "base/unit.h"
#include "shm/node.h"
#include "shm/pair.h"
#include "shm/single_copy.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROUNDS = 2000, NAP_NS = 2000000 };

static _Thread_local struct {
    int source;
    size_t size;
    unsigned char last_byte;
} received;

static void receive(void *owner, int source, const void *frame, size_t size) {
    (void)owner;
    received.source = source;
    received.size = size;
    received.last_byte = ((const unsigned char *)frame)[size - 1];
}

static bool send_frame(struct weft_transport *from, int to, size_t size, bool urgent) {
    void *frame = from->ops->reserve(from, to, size);
    if (!frame) return false;
    memset(frame, 0xa5, size);
    from->ops->commit(from, to, size, urgent);
    return true;
}

static uint32_t arm_right(enum weft_sleeper who) {
    uint32_t ticket;
    assert_true(right->ops->arm(right, who, &ticket));
    return ticket;
}

static bool was_rung(enum weft_sleeper who, uint32_t ticket) {
    return weft_shm_of(right)->queue->doorbell.rings[who] != ticket;
}

static void frames_name_their_source(void **state) {
    (void)state;
    right->deliver = receive;
    assert_int_equal(left->can.max_frame, 65528);
    assert_true(send_frame(left, RIGHT, left->can.max_frame, false));
    assert_int_equal(right->ops->poll(right), 1);
    assert_true(received.source == LEFT && received.size == 65528 && received.last_byte == 0xa5);
    assert_true(send_frame(right, RIGHT, 8, false));
    assert_int_equal(right->ops->poll(right), 1);
    assert_int_equal(received.source, RIGHT);
    assert_int_equal(right->ops->poll(right), 0);
}

static void receive_and_refill(void *owner, int source, const void *frame, size_t size) {
    receive(owner, source, frame, size);
    if (size > 8) assert_true(send_frame(left, RIGHT, 8, false));
}

static void a_poll_leaves_what_arrives_during_a_long_frame(void **state) {
    (void)state;
    right->deliver = receive_and_refill;
    assert_true(send_frame(left, RIGHT, 8000, false));
    assert_int_equal(right->ops->poll(right), 1);
    assert_int_equal(right->ops->poll(right), 1);
    /* What was there before, or comes during a short one, is taken. */
    assert_true(send_frame(left, RIGHT, 8000, false) && send_frame(left, RIGHT, 64, false));
    assert_int_equal(right->ops->poll(right), 4);
}

static void only_an_urgent_frame_wakes_the_progress_thread(void **state) {
    (void)state;
    uint32_t program = arm_right(WEFT_SLEEPER_PROGRAM);
    uint32_t progress = arm_right(WEFT_SLEEPER_PROGRESS);
    send_frame(left, RIGHT, 8, false);
    right->ops->sleep(right, WEFT_SLEEPER_PROGRAM, program, WEFT_FOREVER);
    assert_false(was_rung(WEFT_SLEEPER_PROGRESS, progress));
    send_frame(left, RIGHT, 8, true);
    right->ops->sleep(right, WEFT_SLEEPER_PROGRESS, progress, WEFT_FOREVER);
    /* The first frame disarmed the program, so the second did not ring for it. */
    assert_false(was_rung(WEFT_SLEEPER_PROGRAM, program + 1));
}

static void a_full_queue_wakes_the_progress_thread(void **state) {
    (void)state;
    uint32_t progress = arm_right(WEFT_SLEEPER_PROGRESS);
    while (send_frame(left, RIGHT, 4000, false))
        assert_false(was_rung(WEFT_SLEEPER_PROGRESS, progress));
    assert_true(was_rung(WEFT_SLEEPER_PROGRESS, progress));
}

static void arming_sees_a_frame_that_is_being_written(void **state) {
    (void)state;
    uint32_t ticket;
    assert_non_null(left->ops->reserve(left, RIGHT, 8));
    assert_false(right->ops->arm(right, WEFT_SLEEPER_PROGRAM, &ticket));
}

static void a_wake_up_before_the_sleep_is_kept(void **state) {
    (void)state;
    uint32_t ticket = arm_right(WEFT_SLEEPER_PROGRAM);
    right->ops->wake(right, WEFT_SLEEPER_PROGRAM);
    right->ops->sleep(right, WEFT_SLEEPER_PROGRAM, ticket, WEFT_FOREVER);
    ticket = arm_right(WEFT_SLEEPER_PROGRESS);
    left->node_ops->wake_peer(left, RIGHT, WEFT_SLEEPER_PROGRESS);
    right->ops->sleep(right, WEFT_SLEEPER_PROGRESS, ticket, WEFT_FOREVER);
    assert_true(was_rung(WEFT_SLEEPER_PROGRESS, ticket));
}

static void an_unpark_ends_one_sleep_and_waits_to_be_reported(void **state) {
    (void)state;
    assert_false(right->node_ops->park(right, NAP_NS));
    left->node_ops->unpark(left, RIGHT);
    right->ops->sleep(right, WEFT_SLEEPER_PROGRESS, arm_right(WEFT_SLEEPER_PROGRESS), WEFT_FOREVER);
    uint64_t start = weft_clock_ns();
    right->ops->sleep(right, WEFT_SLEEPER_PROGRESS, arm_right(WEFT_SLEEPER_PROGRESS), NAP_NS);
    assert_true(weft_clock_ns() - start >= NAP_NS);
    assert_true(right->node_ops->park(right, WEFT_FOREVER));
    assert_false(right->node_ops->park(right, 0));
}

static void sleep_until_a_frame(struct weft_transport *transport) {
    uint32_t ticket;
    while (transport->ops->poll(transport) == 0)
        if (transport->ops->arm(transport, WEFT_SLEEPER_PROGRAM, &ticket))
            transport->ops->sleep(transport, WEFT_SLEEPER_PROGRAM, ticket, WEFT_FOREVER);
}

static void *answer_frames_and_unparks(void *unused) {
    for (int i = 0; i < ROUNDS; i++) {
        sleep_until_a_frame(right);
        send_frame(right, LEFT, received.size, false);
        while (!right->node_ops->park(right, WEFT_FOREVER)) continue;
        right->node_ops->unpark(right, LEFT);
    }
    return unused;
}

static void no_wake_up_is_lost_between_threads(void **state) {
    (void)state;
    left->deliver = right->deliver = receive;
    pthread_t thread;
    pthread_create(&thread, NULL, answer_frames_and_unparks, NULL);
    for (size_t i = 1; i <= ROUNDS; i++) {
        send_frame(left, RIGHT, i, false);
        sleep_until_a_frame(left);
        assert_int_equal(received.size, i);
        left->node_ops->unpark(left, RIGHT);
        while (!left->node_ops->park(left, WEFT_FOREVER)) continue;
    }
    pthread_join(thread, NULL);
}

static void peers_see_activity(void **state) {
    (void)state;
    assert_int_equal(left->node_ops->activity_of(left, RIGHT), WEFT_COMPUTING);
    *right->activity = WEFT_ASLEEP;
    assert_int_equal(left->node_ops->activity_of(left, RIGHT), WEFT_ASLEEP);
}

static void a_rank_that_has_ended_takes_frames_silently(void **state) {
    (void)state;
    right->ops->close(right);
    right = NULL;
    assert_true(send_frame(left, RIGHT, left->can.max_frame, true));
    left->node_ops->unpark(left, RIGHT);
    assert_int_equal(left->node_ops->activity_of(left, RIGHT), WEFT_COMPUTING);
}

static void count_loss(void *losses, int peer, const char *message) {
    assert_int_equal(peer, WEFT_EVERY_PEER);
    assert_contains(message, "corrupt");
    ++*(int *)losses;
}

static void a_corrupt_queue_is_reported_once_and_delivers_no_more(void **state) {
    (void)state;
    int losses = 0;
    right->owner = &losses;
    right->lose = count_loss;
    right->deliver = receive;
    send_frame(left, RIGHT, 8, false);
    _Atomic uint64_t *mark = weft_shm_of(left)->slot.mark;
    uint64_t sound = atomic_fetch_or(mark, UINT16_MAX);
    assert_int_equal(right->ops->poll(right), 0);
    assert_int_equal(losses, 1);
    *mark = sound;
    assert_int_equal(right->ops->poll(right), 0);
    assert_int_equal(losses, 1);
}

static int transfers_done;

static void count_done(struct weft_direct *direct, weft_status status) {
    assert_int_equal(status, WEFT_OK);
    (void)direct;
    transfers_done++;
}

static bool transfer(bool is_put, void *local, void *remote, size_t bytes) {
    struct weft_direct direct = {RIGHT,
                                 is_put ? WEFT_DIRECT_PUT : WEFT_DIRECT_GET,
                                 {.base = local, .bytes = bytes},
                                 {.address = (uintptr_t)remote},
                                 count_done};
    transfers_done = 0;
    bool started = left->ops->direct(left, &direct);
    assert_int_equal(transfers_done, started);
    return started;
}

static void single_copy_moves_bytes_or_declines(void **state) {
    (void)state;
    enum { BYTES = 700001 };
    static unsigned char source[BYTES], target[BYTES + 1], copy[BYTES];
    uint64_t word = 5;
    if (!weft_single_copy_probe(getpid(), (uintptr_t)&word, word)) skip();
    for (size_t i = 0; i < BYTES; i++) source[i] = (unsigned char)(i % 251 + 1);
    void *forbidden = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_false(transfer(true, source, forbidden, 4096));
    assert_true(transfer(true, source, target, BYTES));
    assert_true(transfer(false, copy, target, BYTES));
    assert_memory_equal(copy, source, BYTES);
    assert_int_equal(target[BYTES], 0);
    weft_settings.single_copy = false;
    assert_false(transfer(true, source, target, BYTES));
    weft_settings.single_copy = true;
}

static void a_flush_completes_at_once_even_without_single_copy(void **state) {
    (void)state;
    struct weft_direct flush = {.peer = RIGHT, .kind = WEFT_DIRECT_FLUSH, .done = count_done};
    transfers_done = 0;
    assert_true(left->ops->direct(left, &flush));
    weft_settings.single_copy = false;
    assert_true(left->ops->direct(left, &flush));
    weft_settings.single_copy = true;
    assert_int_equal(transfers_done, 2);
}

static void an_unknown_kind_of_memory_is_refused(void **state) {
    (void)state;
    uint64_t source = 1;
    uint64_t target = 0;
    struct weft_direct put = {LEFT,
                              WEFT_DIRECT_PUT,
                              {&source, sizeof source, WEFT_MEMORY_HOST + 1, false},
                              .done = count_done};
    struct weft_registration *registration;
    assert_false(left->ops->register_memory(left, put.local, &put.remote, &registration));
    put.remote.address = (uintptr_t)&target;
    assert_false(left->ops->direct(left, &put));
    assert_int_equal(target, 0);
}

static void a_process_without_the_secret_is_not_written_to(void **state) {
    (void)state;
    static uint64_t stranger;
    uint64_t value = 9;
    weft_shm_peer(weft_shm_of(left), RIGHT)->contact.secret_address = (uintptr_t)&stranger;
    assert_false(transfer(true, &value, &stranger, sizeof value));
    assert_int_equal(stranger, 0);
}

static void siblings_find_their_parent(void **state) {
    (void)state;
    pid_t children[2];
    for (size_t i = 0; i < 2; i++)
        if ((children[i] = fork()) == 0) _exit(0);
    assert_int_equal(weft_common_ancestor(children[0], children[1]), getpid());
    assert_int_equal(weft_common_ancestor(children[0], 1), 0);
    for (size_t i = 0; i < 2; i++) waitpid(children[i], NULL, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PAIR_TEST(frames_name_their_source),
        PAIR_TEST(a_poll_leaves_what_arrives_during_a_long_frame),
        PAIR_TEST(only_an_urgent_frame_wakes_the_progress_thread),
        PAIR_TEST(a_full_queue_wakes_the_progress_thread),
        PAIR_TEST(arming_sees_a_frame_that_is_being_written),
        PAIR_TEST(a_wake_up_before_the_sleep_is_kept),
        PAIR_TEST(an_unpark_ends_one_sleep_and_waits_to_be_reported),
        PAIR_TEST(no_wake_up_is_lost_between_threads),
        PAIR_TEST(peers_see_activity),
        PAIR_TEST(a_rank_that_has_ended_takes_frames_silently),
        PAIR_TEST(a_corrupt_queue_is_reported_once_and_delivers_no_more),
        PAIR_TEST(a_flush_completes_at_once_even_without_single_copy),
        PAIR_TEST(an_unknown_kind_of_memory_is_refused),
        PAIR_TEST(single_copy_moves_bytes_or_declines),
        PAIR_TEST(a_process_without_the_secret_is_not_written_to),
        PAIR_TEST(siblings_find_their_parent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
