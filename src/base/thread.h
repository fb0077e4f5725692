/* The library's own threads. */
#ifndef WEFT_BASE_THREAD_H
#define WEFT_BASE_THREAD_H

#include <pthread.h>

/* pthread_create, with all signals blocked in the new thread: they are the program's. */
int weft_thread_create(pthread_t *thread, void *(*run)(void *), void *argument);

#endif
