/* The version of the running kernel, for behaviour that cannot be asked about. */
#ifndef WEFT_FABRIC_KERNEL_H
#define WEFT_FABRIC_KERNEL_H

#include <stdbool.h>
#include <stdlib.h>
#include <sys/utsname.h>

static inline bool weft_kernel_is_at_least(long major, long minor) {
    struct utsname system;
    if (uname(&system) != 0) return false;
    char *rest;
    long found = strtol(system.release, &rest, 10);
    return found > major || (found == major && *rest && strtol(rest + 1, NULL, 10) >= minor);
}

#endif
