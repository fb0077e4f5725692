/* Counters and timers of this rank. They can be read at any time, from any thread. */
#ifndef WEFT_COUNTERS_H
#define WEFT_COUNTERS_H

#include "common.h"

#ifdef __cplusplus
extern "C" {
#endif

WEFT_API size_t weft_counter_count(void);

/* Null past the last counter. Names stay the same between releases; indices may not. */
WEFT_API const char *weft_counter_name(size_t index);
WEFT_API const char *weft_counter_description(size_t index);

/* Timers have names that end in "_ns", and high-water marks in "_peak". All others are sums. */
WEFT_API weft_status weft_counter_read(const char *name, uint64_t *value);

#ifdef __cplusplus
}
#endif

#endif
