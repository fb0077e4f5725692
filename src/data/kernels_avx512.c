#ifdef __x86_64__
#define INSTRUCTIONS __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl")))
#include "data/vector_template.h"

void weft_kernels_fill_avx512(void) { fill_vector_kernels(); }
#endif
