/* A job of several workers in one process and one thread, each alone on its node, over a mock
 * network. Rank 0 is the process's worker, so weft.h acts as rank 0; whenever it polls, the other
 * ranks do too. One more worker is a job of its own. */
#ifndef TESTS_DISPATCH_MOCK_H
#define TESTS_DISPATCH_MOCK_H

#include "dispatch/dispatch.h"

enum { RANKS = 3, OUTSIDER = RANKS, PROCESSES, DIRECT_THRESHOLD = 100000 };

struct mock_process {
    struct weft_worker *worker;
    struct weft_transport node, network;
    _Atomic uint32_t activity;
    struct weft_list frames, own_frames; /* that have come over each transport */
    struct weft_direct *transfer;
    int process_of[PROCESSES]; /* by peer number */
    int known_as[PROCESSES];   /* by peer number: this process's number there */

    /* Set by a test */
    bool is_stopped; /* it does not poll */
    bool has_no_room;
    bool holds_frames;    /* what it commits has not left yet */
    bool holds_transfers; /* they do not complete */
    int peer_to_lose;     /* at its next poll; 0 for none */

    /* Counted */
    int registrations, deregistrations, losses;
};

extern struct mock_process mock[PROCESSES];

/* For cmocka. Between the two, the test has the lock of every worker but rank 0's. */
int mock_start(void **state);
int mock_stop(void **state);
#define MOCK_TEST(test) cmocka_unit_test_setup_teardown(test, mock_start, mock_stop)

/* Polls on every worker until none has anything to do. */
void mock_settle(void);

#endif
