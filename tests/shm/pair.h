/* Two connected transports in one process, as ranks 1 and 3 of a job of four. */
#ifndef TESTS_SHM_PAIR_H
#define TESTS_SHM_PAIR_H

#include "shm/shm.h"

enum { LEFT = 1, RIGHT = 3, JOB_SIZE = 4 };

extern struct weft_transport *left;
extern struct weft_transport *right; /* a test that closes it sets it to null */
extern struct weft_shm_address pair_addresses[2];

/* cmocka's set-up and tear-down. */
int open_pair(void **state);
int close_pair(void **state);

#define PAIR_TEST(test) cmocka_unit_test_setup_teardown(test, open_pair, close_pair)

#endif
