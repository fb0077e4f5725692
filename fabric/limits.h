/* The process's limits on descriptors and locked memory, as far as a network needs them. */
#ifndef WEFT_FABRIC_LIMITS_H
#define WEFT_FABRIC_LIMITS_H

#include <stdbool.h>
#include <stddef.h>

/* Raises the soft limit if it leaves no room for these connections and the provider's own needs. */
void weft_limits_allow_descriptors(size_t connections);

/* EMFILE or ENFILE if hardly a descriptor is left, and otherwise 0. */
int weft_limits_descriptor_error(void);

/* In bytes, or SIZE_MAX. */
size_t weft_limits_locked_memory(void);

/* Whether the limit leaves room to pin this much more. */
bool weft_limits_can_lock(size_t bytes);

#endif
