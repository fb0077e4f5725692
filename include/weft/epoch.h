/* Epochs: when operations on a window may start, and when they are complete. */
#ifndef WEFT_EPOCH_H
#define WEFT_EPOCH_H

#include "common.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum weft_lock_mode { WEFT_LOCK_SHARED, WEFT_LOCK_EXCLUSIVE } weft_lock_mode;

/* The first five are promises, with the meaning of MPI's assertions. */
enum {
    WEFT_NO_CHECK = 1,    /* nobody holds a conflicting lock; or, the matching post has happened */
    WEFT_NO_STORE = 2,    /* the window was not stored to locally since the last synchronization */
    WEFT_NO_PUT = 4,      /* it will not be updated until the next one */
    WEFT_NO_PRECEDE = 8,  /* this fence completes no operation */
    WEFT_NO_SUCCEED = 16, /* this fence starts no epoch */
    WEFT_LOCK_NOW = 32    /* hold the lock on return; for lock-all, take all in rank order */
};

/* A lock on another node's rank is asked for with the epoch's first operations. It is held after
 * a flush, after the thread's next lock call, or on return with WEFT_LOCK_NOW. */
WEFT_API weft_status weft_lock(weft_window *window, int target, weft_lock_mode mode,
                               unsigned flags);
WEFT_API weft_status weft_unlock(weft_window *window, int target);

/* A shared lock on every rank, each taken when that rank is first touched. Unless WEFT_NO_CHECK is
 * given, such epochs take turns with the window's exclusive locks, so this may wait for those. */
WEFT_API weft_status weft_lock_all(weft_window *window, unsigned flags);
WEFT_API weft_status weft_unlock_all(weft_window *window);

/* Under a lock: return once any rank would see the effect of the operations issued so far. */
WEFT_API weft_status weft_flush(weft_window *window, int target);
WEFT_API weft_status weft_flush_all(weft_window *window);

/* Under a lock: return once their sources may be reused and their results have arrived. */
WEFT_API weft_status weft_flush_local(weft_window *window, int target);
WEFT_API weft_status weft_flush_local_all(weft_window *window);

/* Orders this rank's loads and stores on window memory against other ranks' operations. */
WEFT_API weft_status weft_sync(weft_window *window);

/* Collective. Completes all operations on the window, and opens an epoch to every rank. Operations
 * on a rank's part are in its memory when its own call returns, and before any later operation. */
WEFT_API weft_status weft_fence(weft_window *window, unsigned flags);

/* A target posts its window to some origins, which each start, operate and complete. The
 * target's wait returns once all of them have, and their operations are in its memory. */
WEFT_API weft_status weft_post(weft_window *window, const int *origins, size_t count,
                               unsigned flags);
WEFT_API weft_status weft_start(weft_window *window, const int *targets, size_t count,
                                unsigned flags);
WEFT_API weft_status weft_complete(weft_window *window);
WEFT_API weft_status weft_post_wait(weft_window *window);
WEFT_API weft_status weft_post_test(weft_window *window, bool *done);

#ifdef __cplusplus
}
#endif

#endif
