/* What a worker knows of the locks that its threads hold or have asked for, on all windows. */
#ifndef WEFT_RMA_LOCK_LOCKER_H
#define WEFT_RMA_LOCK_LOCKER_H

#include "dispatch/worker.h"

struct weft_locker {
    /* Channels whose deferred lock is not known to be held; see deferred.c. */
    struct weft_list unconfirmed;
    /* How many. A flush reads it without the worker's lock, relaxed, since a thread cares only
     * about its own. */
    atomic_size_t unconfirmed_count;
};

#endif
