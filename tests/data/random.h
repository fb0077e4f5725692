/* Repeatable random numbers (SplitMix64). */
#ifndef TESTS_DATA_RANDOM_H
#define TESTS_DATA_RANDOM_H

#include <stddef.h>
#include <stdint.h>

static inline uint64_t random_next(uint64_t *state) {
    uint64_t bits = *state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

static inline size_t random_below(uint64_t *state, size_t limit) {
    return random_next(state) % limit;
}

static inline int64_t random_between(uint64_t *state, int64_t low, int64_t high) {
    return low + (int64_t)random_below(state, (size_t)(high - low + 1));
}

#endif
