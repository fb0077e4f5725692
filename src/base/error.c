#include "base/error.h"

#include "base/bytes.h"
#include "base/log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

/* No option struct will ever be this large; such a size was left uninitialised. */
enum { MAX_OPTIONS_SIZE = 4096 };

static _Thread_local char thread_detail[WEFT_DETAIL_SIZE];
static void (*_Atomic fatal_hook)(void);
static _Atomic bool fatal_is_muted;

const char *weft_error_detail(void) { return thread_detail; }

/* Formats into a buffer of its own, as an argument may be the detail that it replaces. */
__attribute__((format(printf, 1, 0))) static void set_detail(const char *format,
                                                             va_list arguments) {
    char text[WEFT_DETAIL_SIZE];
    int rank = weft_log_rank();
    size_t length = rank < 0 ? 0 : (size_t)snprintf(text, sizeof text, "rank %d: ", rank);
    vsnprintf(text + length, sizeof text - length, format, arguments);
    memcpy(thread_detail, text, strlen(text) + 1);
}

__attribute__((format(printf, 1, 2))) static void append_detail(const char *format, ...) {
    size_t length = strlen(thread_detail);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(thread_detail + length, sizeof thread_detail - length, format, arguments);
    va_end(arguments);
}

weft_status weft_fail(weft_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    set_detail(format, arguments);
    va_end(arguments);
    return status;
}

static weft_status name_limit(int error) {
    struct rlimit limit = {0};
    switch (error) {
    case EMFILE:
    case ETOOMANYREFS:
        getrlimit(RLIMIT_NOFILE, &limit);
        append_detail("; the limit of %llu open descriptors is reached: raise `ulimit -n`",
                      (unsigned long long)limit.rlim_cur);
        return WEFT_ERR_LIMIT;
    case ENFILE:
        append_detail("; the system is out of descriptors: raise fs.file-max");
        return WEFT_ERR_LIMIT;
    case EFBIG:
        append_detail("; raise the file size limit, `ulimit -f`");
        return WEFT_ERR_LIMIT;
    case EAGAIN:
        append_detail("; check the limits on threads and memory, `ulimit -u` and `ulimit -v`");
        return WEFT_ERR_LIMIT;
    case ENOMEM:
        append_detail("; check the free memory, `ulimit -v` and vm.max_map_count");
        return WEFT_ERR_NO_MEMORY;
    default:
        return WEFT_ERR_SYSTEM;
    }
}

weft_status weft_fail_errno(int error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    set_detail(format, arguments);
    va_end(arguments);
    char reason[128];
    append_detail(": %s", strerror_r(error, reason, sizeof reason));
    return name_limit(error);
}

weft_status weft_fail_as(weft_status status, const char *detail) {
    size_t length = strnlen(detail, sizeof thread_detail - 1);
    memmove(thread_detail, detail, length);
    thread_detail[length] = '\0';
    return status;
}

void weft_set_fatal_hook(void (*hook)(void)) { fatal_hook = hook; }

void weft_mute_fatal(void) { fatal_is_muted = true; }

void weft_fatal(const char *format, ...) {
    char text[2 * WEFT_DETAIL_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (!fatal_is_muted) weft_report("fatal: %s", text);
    void (*hook)(void) = fatal_hook;
    if (hook) hook();
    _exit(1);
}

weft_status weft_copy_options(void *options, size_t size, const void *given, const char *what) {
    memset(options, 0, size);
    if (!given) return WEFT_OK;
    size_t given_size;
    memcpy(&given_size, given, sizeof given_size);
    if (given_size < sizeof given_size || given_size > MAX_OPTIONS_SIZE)
        return weft_fail(WEFT_ERR_ARGUMENT, "%s: struct_size is %zu; set it to the struct's sizeof",
                         what, given_size);
    for (size_t i = size; i < given_size; i++)
        if (((const unsigned char *)given)[i])
            return weft_fail(WEFT_ERR_UNSUPPORTED,
                             "%s: an option is set that Weft %s does not have", what,
                             weft_version());
    memcpy(options, given, weft_min(size, given_size));
    return WEFT_OK;
}
