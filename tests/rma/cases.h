/* The cases of the one-sided tests, by file. Each list ends with a null name. */
#ifndef TESTS_RMA_CASES_H
#define TESTS_RMA_CASES_H

#include "support/ranks.h"

#define CASE(function)                                                                             \
    { #function, function }

extern const struct rank_case window_cases[];
extern const struct rank_case transfer_cases[];
extern const struct rank_case layout_cases[];
extern const struct rank_case atomic_cases[];
extern const struct rank_case interrupted_cases[];
extern const struct rank_case epoch_cases[];
extern const struct rank_case lock_cases[];
extern const struct rank_case callback_cases[];
extern const struct rank_case misuse_cases[];
extern const struct rank_case refusal_cases[];
extern const struct rank_case order_cases[];

#endif
