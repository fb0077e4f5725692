/* Failing, memory and statistics for all of weft-perf. */
#ifndef PERF_SUPPORT_H
#define PERF_SUPPORT_H

#include <weft.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Prints the message and ends the job, or the process outside a job, with status 1. */
__attribute__((noreturn, format(printf, 1, 2))) void die(const char *format, ...);

static inline void must(weft_status status) {
    if (status != WEFT_OK) die("%s", weft_error_detail());
}

/* Zeroed, touched and aligned to a page. */
void *allocate(size_t bytes);

/* Sorts the values, of which there is at least one, and returns the one at this fraction. */
double quantile(double *values, size_t count, double fraction);

/* The file that this process runs. */
const char *own_path(void);

#endif
