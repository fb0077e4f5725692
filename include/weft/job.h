/* Starting and ending a job, and a rank's place in it. */
#ifndef WEFT_JOB_H
#define WEFT_JOB_H

#include "common.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum weft_thread_level {
    WEFT_THREAD_SINGLE,     /* the program has one thread */
    WEFT_THREAD_FUNNELED,   /* only the thread that started Weft calls it */
    WEFT_THREAD_SERIALIZED, /* any thread calls it, one at a time */
    WEFT_THREAD_MULTIPLE    /* any thread, at any time */
} weft_thread_level;

/* Start-up without a launcher's help, inside a program that already has its ranks. */
typedef struct weft_bootstrap {
    int rank;
    int size;
    /* Gathers `bytes` from every rank into `all`, in rank order, and returns 0 on success.
     * It is called only during weft_init. */
    int (*allgather)(const void *mine, void *all, size_t bytes, void *context);
    void *context;
} weft_bootstrap;

typedef struct weft_init_options {
    size_t struct_size;
    weft_thread_level thread_level; /* WEFT_THREAD_LEVEL overrides it */
    unsigned network_depth;         /* 0 for the default; WEFT_NETWORK_DEPTH overrides it */
    const weft_bootstrap *bootstrap;
} weft_init_options;

/* Collective over the job, once per process. Without a launcher the job has one rank. */
WEFT_API weft_status weft_init(const weft_init_options *options);

/* Collective. Delivers everything sent, then frees what the program left. */
WEFT_API weft_status weft_finalize(void);

/* True between weft_init and weft_finalize. */
WEFT_API bool weft_is_running(void);

/* Each is -1 while Weft is not running. */
WEFT_API int weft_rank(void);
WEFT_API int weft_size(void);
WEFT_API int weft_node(void);
WEFT_API int weft_node_count(void);
WEFT_API int weft_local_rank(void);
WEFT_API int weft_local_size(void);
WEFT_API int weft_node_of(int rank);

/* The same on all ranks of a job and different between jobs; 0 while Weft is not running. */
WEFT_API uint64_t weft_job_id(void);
WEFT_API weft_thread_level weft_provided_thread_level(void);

/* What carries traffic to a rank: "shm", or the libfabric provider. Null for a bad rank. */
WEFT_API const char *weft_transport_name(int rank);

/* Sends what waits in fragments, runs handlers and callbacks, and returns without waiting. */
WEFT_API weft_status weft_progress(void);

/* Makes progress, sleeping when idle, until `done` returns true. It is asked again after every
 * handler and callback, and must not block. */
WEFT_API weft_status weft_progress_until(bool (*done)(void *context), void *context);

/* Ends the whole job with this status. Any one rank may call it, from any thread or handler. If
 * several do at once, one of the statuses becomes that of all. */
WEFT_API __attribute__((noreturn)) void weft_exit(int status);

/* The callback runs once on every rank when the job is ended by weft_exit, possibly on a thread
 * of the library while the program's own still run. It cannot communicate. Set it before
 * weft_init, or before a barrier, so that no rank can end the job first. */
WEFT_API void weft_set_exit_callback(void (*callback)(int status, void *context), void *context);

/* Replaces the function through which a rank leaves after weft_exit. Null restores the default,
 * _exit, which runs no atexit handlers under the feet of other threads. */
WEFT_API void weft_set_exit_function(void (*leave)(int status));

#ifdef __cplusplus
}
#endif

#endif
