/* What a window keeps for locks. */
#ifndef WEFT_RMA_LOCK_STATE_H
#define WEFT_RMA_LOCK_STATE_H

#include "base/list.h"
#include "rma/lock/protocol.h"

struct weft_window_locks {
    struct weft_locker *locker; /* the worker's */

    /* This rank's own lock, as it takes it for remote origins */
    struct weft_admission admission;
    struct weft_list queue;
    uint64_t remote_readers;
    bool has_remote_writer;
};

#endif
