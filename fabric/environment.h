/* Presetting environment variables for libfabric, which has no other way to be configured, while
 * other threads of the program may be using the environment. */
#ifndef WEFT_FABRIC_ENVIRONMENT_H
#define WEFT_FABRIC_ENVIRONMENT_H

#include <stddef.h>

enum { WEFT_MOST_PRESETS = 16 };

/* Each is "NAME=value", and is left out if NAME is set. Without memory, all are left out. */
void weft_environment_add_presets(const char *const *entries, size_t count);

/* Removes them again, except those that the program has since set itself. */
void weft_environment_remove_presets(void);

#endif
