/* Data that shows who sent it and when, so that stale or misplaced words are noticed. */
#ifndef TESTS_STRESS_PATTERN_H
#define TESTS_STRESS_PATTERN_H

#include "support/ranks.h"

static inline uint64_t pattern_word(int rank, uint64_t serial, size_t index) {
    return ((uint64_t)rank << 56) ^ (serial << 24) ^ index;
}

static inline void pattern_fill(uint64_t *words, size_t count, int rank, uint64_t serial) {
    for (size_t i = 0; i < count; i++) words[i] = pattern_word(rank, serial, i);
}

static inline void pattern_check(const uint64_t *words, size_t count, int rank, uint64_t serial) {
    for (size_t i = 0; i < count; i++)
        if (words[i] != pattern_word(rank, serial, i))
            CHECK_EQUAL(words[i], pattern_word(rank, serial, i));
}

#endif
