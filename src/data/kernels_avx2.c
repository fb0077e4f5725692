#ifdef __x86_64__
#define INSTRUCTIONS __attribute__((target("avx2")))
#include "data/vector_template.h"

void weft_kernels_fill_avx2(void) { fill_vector_kernels(); }
#endif
