/* For settings.sh: prints a digest of the bits of floating-point sums of every kind. */
#include "support/pattern.h"

#include <inttypes.h>
#include <stdio.h>

static uint64_t digest_of(weft_collective_kind kind, size_t count) {
    size_t inputs = kind == WEFT_REDUCE_SCATTER ? count * (size_t)weft_size() : count;
    double *input = zeroed(inputs * sizeof *input);
    uint64_t *output = zeroed(count * sizeof *output), digest = 0;
    for (size_t i = 0; i < inputs; i++)
        input[i] = (weft_rank() % 2 ? 1e3 : 1.0) / (3.0 + (double)(i % 97) + 7.0 * weft_rank());
    weft_collective sum = {.struct_size = sizeof sum,
                           .kind = kind,
                           .root = 1,
                           .input = input,
                           .input_blocks = {count, .layout = weft_layout_of(WEFT_DOUBLE)},
                           .output = output};
    OK(weft_collective_run(weft_world(), &sum));
    for (size_t i = 0; i < count; i++) digest = (digest + output[i]) * 0x9e3779b97f4a7c15u;
    free(input);
    free(output);
    return digest;
}

int main(void) {
    OK(weft_init(NULL));
    uint64_t digest = (uint64_t)weft_rank();
    for (weft_collective_kind kind = WEFT_REDUCE; kind <= WEFT_EXCLUSIVE_SCAN; kind++)
        for (size_t count = 20; count <= 200000; count *= 100)
            digest = digest * 31 + digest_of(kind, count);
    OK(weft_allreduce(weft_world(), &digest, &digest, 1, WEFT_UINT64, WEFT_SUM));
    if (weft_rank() == 0) printf("%016" PRIx64 "\n", digest);
    OK(weft_finalize());
    return 0;
}
