#include "io/coverage.h"

#include <string.h>

enum { BITS = 64 };

void weft_mpi_coverage_reset(struct weft_mpi_coverage *coverage, int64_t begin, int64_t end) {
    coverage->begin = begin;
    coverage->end = end;
    memset(coverage->words, 0, weft_mpi_coverage_size((size_t)(end - begin)));
}

static inline void set_bits(uint64_t *words, size_t first, size_t count) {
    size_t last = first + count - 1;
    uint64_t mask = UINT64_MAX << first % BITS;
    size_t word = first / BITS;
    for (; word < last / BITS; word++, mask = UINT64_MAX) words[word] |= mask;
    words[word] |= mask & UINT64_MAX >> (BITS - 1 - last % BITS);
}

static void set_blocks(uint64_t *words, size_t first, const weft_run *run, size_t count) {
    size_t block = run->block;
    size_t stride = (size_t)run->stride;
    for (size_t i = 0; i < count; i++) set_bits(words, first + i * stride, block);
}

/* Every BITS blocks of a run set the same bits, in `stride` words and perhaps one more. Repeating
 * those is faster if several blocks share a word. Returns how many blocks it has set. */
static size_t set_periods(uint64_t *words, size_t first, const weft_run *run) {
    size_t stride = (size_t)run->stride;
    if (run->count < 4 * BITS || stride > BITS / 2) return 0;
    uint64_t period[BITS / 2 + 1] = {0};
    set_blocks(period, first % BITS, run, BITS);
    size_t periods = run->count / BITS;
    uint64_t *word = words + first / BITS;
    for (size_t i = 0; i < periods; i++, word += stride) {
        for (size_t k = 0; k < stride; k++) word[k] |= period[k];
        if (period[stride]) word[stride] |= period[stride];
    }
    return periods * BITS;
}

void weft_mpi_coverage_add(struct weft_mpi_coverage *coverage, const weft_run *runs, size_t count) {
    for (const weft_run *run = runs; run < runs + count; run++) {
        size_t first = (size_t)(run->offset - coverage->begin);
        size_t done = set_periods(coverage->words, first, run);
        set_blocks(coverage->words, first + done * (size_t)run->stride, run, run->count - done);
    }
}

int64_t weft_mpi_coverage_find(const struct weft_mpi_coverage *coverage, int64_t offset,
                               bool is_covered) {
    size_t count = (size_t)(coverage->end - coverage->begin);
    size_t bit = (size_t)(offset - coverage->begin);
    uint64_t flip = is_covered ? 0 : UINT64_MAX;
    for (; bit < count; bit += BITS - bit % BITS) {
        uint64_t wanted = (coverage->words[bit / BITS] ^ flip) >> bit % BITS;
        if (!wanted) continue;
        bit += (size_t)__builtin_ctzll(wanted);
        break;
    }
    return bit < count ? coverage->begin + (int64_t)bit : coverage->end;
}
