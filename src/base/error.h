/* Failures: a status for the caller, with a detail message kept per thread. */
#ifndef WEFT_BASE_ERROR_H
#define WEFT_BASE_ERROR_H

#include "weft/common.h"

enum { WEFT_DETAIL_SIZE = 512 };

/* Records "rank R: <message>" as this thread's detail and returns `status`. */
__attribute__((cold, format(printf, 2, 3))) weft_status weft_fail(weft_status status,
                                                                  const char *format, ...);

/* The same for a failed system call: adds the reason, and the limit to raise if one ran out. */
__attribute__((cold, format(printf, 2, 3))) weft_status weft_fail_errno(int error,
                                                                        const char *format, ...);

/* Makes another thread's or rank's detail this thread's, word for word. */
weft_status weft_fail_as(weft_status status, const char *detail);

/* Prints the message and ends a job that cannot go on. */
__attribute__((cold, noreturn, format(printf, 1, 2))) void weft_fatal(const char *format, ...);

/* What weft_fatal calls after printing. It must not return. */
void weft_set_fatal_hook(void (*hook)(void));

/* From now on weft_fatal prints nothing: in a job that is ending, peers vanish as they should. */
void weft_mute_fatal(void);

/* Copies a caller's option struct, which may be null, older or newer, over zeroed `options`. */
weft_status weft_copy_options(void *options, size_t size, const void *given, const char *what);

#endif
