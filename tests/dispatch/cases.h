/* Each case has handlers of its own, since its messages may reach a rank that is still leaving the
 * case before. */
#ifndef TESTS_DISPATCH_CASES_H
#define TESTS_DISPATCH_CASES_H

#include "dispatch/traffic.h"

enum {
    ARGUMENTS,
    PAYLOADS,
    ORDER,
    LATE,
    AFTER_LATE,
    URGENT,
    URGENT_ANSWER,
    ORDINARY,
    FLOOD,
    SLEEP_QUERY,
    RELEASE,
    MISBEHAVING,
    NEVER_REGISTERED
};

void test_arguments(void);
void test_payloads(void);
void test_order(void);
void test_late_registration(void);
void test_any_thread(void);
void test_flood(void);
void test_sleeping(void);
void test_refusals(void);

#endif
