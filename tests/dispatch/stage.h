/* A worker with real progress threads over idle transports. WEFT_HELPER_DELAY is an hour, and no
 * park or sleep of those threads ever times out, so they make no look of their own. */
#ifndef TESTS_DISPATCH_STAGE_H
#define TESTS_DISPATCH_STAGE_H

#include "dispatch/internal.h"

enum { NEIGHBOUR = 1, REMOTE, RANKS };

extern struct weft_worker worker;
extern struct weft_transport network;
extern _Atomic uint32_t activity;

/* What the transports have been asked, and what a test has them answer. */
extern struct stage {
    atomic_bool is_parked, is_unparked, is_watched, is_woken, is_busy, peers_overlap;
    atomic_uint network_polls, events, neighbour_unparks, own_unparks, program_sleeps;
    _Atomic uint64_t park_timeout, sleep_timeout; /* the last of the node's thread */
} stage;

void nap(void);

/* Returns with the lock held. */
void start(bool oversubscribed);

/* Returns once the node's thread has parked. */
void start_threads(void);

/* For cmocka. */
int stop(void **state);

void wait_for_rounds(int rounds);

#endif
