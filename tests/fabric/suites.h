/* Each runs one file's cmocka tests, and returns how many failed. */
#ifndef TESTS_FABRIC_SUITES_H
#define TESTS_FABRIC_SUITES_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

int test_addresses(void);
int test_plans(void);
int test_order(void);
int test_paths(void);
int test_environment(void);

int test_frames(void);
int test_loans(void);
int test_sleep(void);
int test_direct(void);
int test_failures(void);
int test_losses(void);
int test_slow_peers(void);
int test_outside_peers(void);

#endif
