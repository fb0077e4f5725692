/* Version, statuses and the handles that the other headers share. */
#ifndef WEFT_COMMON_H
#define WEFT_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define WEFT_VERSION_MAJOR 1
#define WEFT_VERSION_MINOR 0
#define WEFT_VERSION_PATCH 0

#define WEFT_API __attribute__((visibility("default")))

/* Every option struct starts with struct_size, so that it can grow: set that to the struct's
 * sizeof and leave the rest zero for the defaults. A null pointer means all defaults. */

typedef enum weft_status {
    WEFT_OK = 0,
    WEFT_ERR_ARGUMENT,    /* a null pointer, an unknown flag, a freed handle */
    WEFT_ERR_RANK,        /* no such rank in the team */
    WEFT_ERR_RANGE,       /* outside the window, or not attached to it */
    WEFT_ERR_EPOCH,       /* the call does not fit the window's current epoch */
    WEFT_ERR_TYPE,        /* an unknown type, or layouts that do not match */
    WEFT_ERR_OPERATION,   /* an operation that does not fit its type */
    WEFT_ERR_STATE,       /* before start-up, after finalize, or inside a handler */
    WEFT_ERR_HANDLER,     /* no such active-message handler */
    WEFT_ERR_ATTACH,      /* overlapping attachments, or a detach of unknown memory */
    WEFT_ERR_KIND,        /* the call needs another kind of window */
    WEFT_ERR_TRUNCATED,   /* a message was longer than its receive buffer */
    WEFT_ERR_PENDING,     /* the request cannot be cancelled and is still pending */
    WEFT_ERR_CALLBACK,    /* a callback of the program failed */
    WEFT_ERR_SETTING,     /* a bad WEFT_* value */
    WEFT_ERR_NO_MEMORY,   /* memory ran out */
    WEFT_ERR_LIMIT,       /* a limit of the system or of Weft; the detail names it */
    WEFT_ERR_LAUNCHER,    /* the launcher is unknown or stopped answering */
    WEFT_ERR_NETWORK,     /* no provider, or a peer that cannot be reached */
    WEFT_ERR_MISMATCH,    /* ranks disagree on a version, a setting or an argument */
    WEFT_ERR_SYSTEM,      /* a system call failed */
    WEFT_ERR_UNSUPPORTED, /* not possible in this build or on this machine */
    WEFT_ERR_PORT,        /* no such port, or nobody came to it in time */
    WEFT_ERR_NAME,        /* a name that is not published, or is so already */
    WEFT_ERR_SPAWN        /* the new job did not start */
} weft_status;

typedef struct weft_team weft_team;
typedef struct weft_window weft_window;
typedef struct weft_layout weft_layout;
typedef struct weft_request weft_request;

/* The running library's version, as "1.0.0". */
WEFT_API const char *weft_version(void);

/* A status as its name, such as "WEFT_ERR_RANK". */
WEFT_API const char *weft_status_name(weft_status status);

/* Why this thread's last failed call failed. Valid until its next failure. */
WEFT_API const char *weft_error_detail(void);

/* Seconds on a monotonic clock. */
WEFT_API double weft_time(void);

#ifdef __cplusplus
}
#endif

#endif
