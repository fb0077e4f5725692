#include "support.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void die(const char *format, ...) {
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "weft-perf: %s\n", message);
    if (weft_is_running()) weft_exit(1);
    exit(1);
}

void *allocate(size_t bytes) {
    void *memory = NULL;
    if (posix_memalign(&memory, 4096, bytes ? bytes : 1) != 0)
        die("no memory for %zu bytes", bytes);
    return memset(memory, 0, bytes);
}

static int ascending(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

double quantile(double *values, size_t count, double fraction) {
    qsort(values, count, sizeof *values, ascending);
    size_t place = (size_t)ceil(fraction * (double)count);
    return values[place ? place - 1 : 0];
}

const char *own_path(void) {
    static char path[PATH_MAX];
    if (!realpath("/proc/self/exe", path)) die("cannot find its own file: %s", strerror(errno));
    return path;
}
