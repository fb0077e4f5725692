#define INSTRUCTIONS
#include "data/vector_template.h"

void weft_kernels_fill_baseline(void) { fill_vector_kernels(); }
