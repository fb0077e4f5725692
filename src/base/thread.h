/* The library's own threads. */
#ifndef WEFT_BASE_THREAD_H
#define WEFT_BASE_THREAD_H

#include <pthread.h>

/* pthread_create, with all signals blocked in the new thread: they are the program's. */
int weft_thread_create(pthread_t *thread, void *(*run)(void *), void *argument);

/* Tells the running threads apart. Unlike pthread_self it is no call, and unlike the address of an
 * initial-exec variable it needs no static TLS, which a library loaded late may not get. */
static inline const void *weft_thread_id(void) { return __builtin_thread_pointer(); }

#endif
