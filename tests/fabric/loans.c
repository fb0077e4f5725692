/* Frames that take their data from where they are. Rank 0 lends, and spoils each loan's data as
 * soon as it has them back. */
#include "base/counters.h"
#include "base/settings.h"
#include "fabric/state.h"
#include "harness.h"
#include "suites.h"

#include <stdlib.h>

enum { LOANS = 200, HEAD = 24, LEAST = 16 * 1024, STEP = 1201 };

static struct weft_loan loans[LOANS];
static unsigned lent, returned, received;
static bool is_connected, is_lost, was_lost_at_return;

static size_t bytes_of(unsigned number) { return LEAST + (size_t)number * STEP; }

/* Some frames end with their loan, and others go on. */
static size_t size_of(unsigned number) { return HEAD + bytes_of(number) + number % 8; }

static uint8_t byte_of(unsigned number, size_t at) { return (uint8_t)(1 + (number + at) % 251); }

static void check_frame(void *owner, int source, const void *frame, size_t size) {
    (void)owner, (void)source;
    is_connected = true;
    if (size == 1) return;
    unsigned number = received++;
    REQUIRE(size == size_of(number));
    for (size_t at = 0; at < size; at++)
        REQUIRE(((const uint8_t *)frame)[at] == byte_of(number, at));
}

static void note_loss(void *owner, int peer, const char *message) {
    (void)owner, (void)peer, (void)message;
    is_lost = true;
}

static void spoil(struct weft_loan *loan) {
    REQUIRE(loan->data);
    memset((void *)loan->data, 0, loan->bytes);
    loan->data = NULL;
    returned++;
    was_lost_at_return = is_lost;
}

/* Returns false if there is no room. */
static bool lend_next(void) {
    static uint8_t memory[LOANS][LEAST + LOANS * STEP];
    const struct weft_transport_ops *ops = self.transport->ops;
    REQUIRE(lent < LOANS);
    size_t size = size_of(lent), bytes = bytes_of(lent);
    uint8_t *frame = ops->reserve(self.transport, 1, size);
    if (!frame) return false;
    for (size_t at = 0; at < size; at++) {
        bool is_lent = at >= HEAD && at < HEAD + bytes;
        *(is_lent ? &memory[lent][at - HEAD] : &frame[at]) = byte_of(lent, at);
    }
    loans[lent] = (struct weft_loan){memory[lent], bytes, frame + HEAD, spoil};
    unsigned returned_before = returned;
    REQUIRE(ops->lend(self.transport, 1, &loans[lent++]));
    ops->commit(self.transport, 1, size, true);
    REQUIRE(returned == returned_before);
    return true;
}

static struct weft_fabric *fabric(void) { return weft_fabric_of(self.transport); }

/* Afterwards rank 1 does not read until the flag is 2. Returns whether this is rank 0. */
static bool connect_and_stop_the_reader(void) {
    weft_settings.connect_timeout = 60 * 1000000000ULL;
    if (self.rank == 0) harness_send(1, "", 1);
    while (self.rank == 1 && !is_connected) harness_poll();
    harness_barrier();
    harness_shrink_sockets();
    if (self.rank == 1) atomic_store(&self.shared->flag, 1);
    harness_idle_until_flag(1 + self.rank);
    return self.rank == 0;
}

static void lend_until_the_connection_is_full(void) {
    for (int refusals = 0; refusals < 200; refusals++) {
        while (lend_next()) refusals = 0;
        harness_poll();
    }
    REQUIRE(returned < lent);
}

static void run(void (*body)(void)) {
    if (weft_settings.strict_registration || strstr(weft_settings.provider, "rxm") ||
        strstr(weft_settings.provider, "verbs"))
        skip(); /* they take no loans */
    struct harness_job job = {.size = 2,
                              .configure = harness_shorten_timeout,
                              .deliver = check_frame,
                              .lose = note_loss,
                              .run = body};
    assert_int_equal(harness_run(&job), 0);
}

static void lend_to_a_late_reader(void) {
    if (connect_and_stop_the_reader()) {
        lend_until_the_connection_is_full();
        REQUIRE(self.transport->ops->busy(self.transport));
        atomic_store(&self.shared->flag, 2);
        while (lent < LOANS)
            if (!lend_next()) harness_poll();
    }
    while ((self.rank == 0 ? returned : received) < LOANS) harness_poll();
    REQUIRE(!is_lost);
}

static void loans_arrive_whole_and_return_once_they_have_left(void **state) {
    (void)state;
    run(lend_to_a_late_reader);
}

static void lend_before_connecting(void) {
    const struct weft_transport_ops *ops = self.transport->ops;
    if (self.rank == 0) {
        struct weft_loan loan = {"", 1, ops->reserve(self.transport, 1, LEAST), spoil};
        REQUIRE(loan.place && !ops->lend(self.transport, 1, &loan));
        ops->commit(self.transport, 1, 1, true);
    }
    while (self.rank == 1 && !is_connected) harness_poll();
}

static void loans_do_not_wait_for_a_connection(void **state) {
    (void)state;
    run(lend_before_connecting);
}

/* The reader goes on only after the loans are back, and must see no spoiled data. */
static void lose_a_late_reader(void) {
    if (connect_and_stop_the_reader()) {
        lend_until_the_connection_is_full();
        weft_fabric_fail_whole(fabric(), "write to", -FI_EIO);
        while (!is_lost) harness_poll();
        REQUIRE(returned < lent);
        while (returned < lent) harness_poll();
        atomic_store(&self.shared->flag, 2);
    }
    while (self.rank == 1 && !is_lost) {
        if (self.transport->ops->reserve(self.transport, 0, 1))
            self.transport->ops->commit(self.transport, 0, 1, true);
        harness_poll();
    }
}

static void loans_to_a_lost_peer_stay_while_the_provider_can_read_them(void **state) {
    (void)state;
    run(lose_a_late_reader);
}

static ssize_t send_result;

static ssize_t send_nothing(struct fid_ep *ep, const struct iovec *parts, void **descriptors,
                            size_t count, fi_addr_t to, void *context) {
    (void)ep, (void)parts, (void)descriptors, (void)count, (void)to, (void)context;
    return send_result;
}

static void lose_a_lent_frame(void) {
    if (!connect_and_stop_the_reader()) return;
    struct fi_ops_msg *real = fabric()->network.rails[0].ep->msg;
    struct fi_ops_msg operations = *real;
    operations.sendv = send_nothing;
    fabric()->network.rails[0].ep->msg = &operations;
    REQUIRE(lend_next());
    fabric()->network.rails[0].ep->msg = real;
    weft_fabric_fail_whole(fabric(), "write to", -FI_EIO);
    weft_fabric_report_failures(fabric()); /* before a poll can send the frame after all */
    unsigned events = 1;
    while (!returned) events = self.transport->ops->poll(self.transport);
    REQUIRE(events > 0 && was_lost_at_return && fabric()->unfinished == 0);
    atomic_store(&self.shared->flag, 2);
}

static void lose_a_frame_whose_loan_is_back(void) {
    if (connect_and_stop_the_reader()) {
        REQUIRE(lend_next());
        while (!returned) harness_poll();
        atomic_store(&self.shared->flag, 2);
        while (fabric()->next_tick) harness_poll();
        REQUIRE(weft_counters[WEFT_COUNT_FABRIC_RESETS] == 1);
    } else {
        fabric()->rails[0].wants_restart = true;
        weft_fabric_tend_rail(fabric(), 0);
        while (!received) harness_poll();
    }
}

static void loans_that_are_back_can_still_be_sent_again(void **state) {
    (void)state;
    run(lose_a_frame_whose_loan_is_back);
}

static void loan_of_a_frame_that_vanished_or_was_refused_returns_after_the_loss(void **state) {
    (void)state;
    send_result = 0;
    run(lose_a_lent_frame);
    send_result = -FI_EAGAIN;
    run(lose_a_lent_frame);
}

int test_loans(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loans_arrive_whole_and_return_once_they_have_left),
        cmocka_unit_test(loans_that_are_back_can_still_be_sent_again),
        cmocka_unit_test(loans_do_not_wait_for_a_connection),
        cmocka_unit_test(loans_to_a_lost_peer_stay_while_the_provider_can_read_them),
        cmocka_unit_test(loan_of_a_frame_that_vanished_or_was_refused_returns_after_the_loss),
    };
    return cmocka_run_group_tests(tests, harness_set_up, NULL);
}
