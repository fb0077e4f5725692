/* The memory monitor tells whether a range of addresses still has the pages that it had. */
#ifndef WEFT_FABRIC_MONITOR_H
#define WEFT_FABRIC_MONITOR_H

#include "base/list.h"
#include "fabric/mappings.h"

#include <stdatomic.h>

struct weft_monitored {
    struct weft_link link;
    struct weft_mappings pages; /* cut to the range's own pages */
    _Atomic bool has_changed;   /* may lag; for giving registrations up early */
};

/* The process has one monitor, which runs while it has users. Returns false, adding no user, if the
 * system cannot support it. */
bool weft_monitor_acquire(void);
void weft_monitor_release(void);

/* Returns false for memory whose changes could go unnoticed. */
bool weft_monitor_add(struct weft_monitored *range, const void *memory, size_t bytes);
void weft_monitor_remove(struct weft_monitored *range);

/* True only if nothing has happened to the pages since they were added. Takes a system call. */
bool weft_monitor_is_intact(struct weft_monitored *range);

/* Grows whenever a range's `has_changed` has been set. */
unsigned weft_monitor_changes(void);

#endif
