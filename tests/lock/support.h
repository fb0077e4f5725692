/* What the tests of locks share. */
#ifndef TESTS_LOCK_SUPPORT_H
#define TESTS_LOCK_SUPPORT_H

#include "rma/cases.h"
#include "rma/fixture.h"

/* Stands for computing: makes no call of the library. */
void sleep_ms(int milliseconds);

/* An exclusive lock that is held on return. */
void lock_now(const struct fixture *f, int rank);

/* Under exclusive locks that it nests from the higher rank down, moves 1 between the first words of
 * two ranks. */
void transfer(const struct fixture *f, int from, int to);

/* Under a lock-all that touches the ranks in a ring from `first`, checks that their first words add
 * up to 0. */
void audit(const struct fixture *f, int first, unsigned flags);

#endif
