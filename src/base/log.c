#include "base/log.h"

#include "base/bytes.h"
#include "base/settings.h"

#include <errno.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

/* Within PIPE_BUF, so that lines of several ranks do not mix. */
enum { LINE_SIZE = 2048 };

/* Relaxed throughout: it only labels messages. */
static atomic_int log_rank = -1;

void weft_log_set_rank(int rank) { atomic_store_explicit(&log_rank, rank, memory_order_relaxed); }

int weft_log_rank(void) { return atomic_load_explicit(&log_rank, memory_order_relaxed); }

/* Bypasses stdio, whose lock the program may hold. */
__attribute__((format(printf, 2, 0))) static void write_line(const char *label, const char *format,
                                                             va_list arguments) {
    int saved_errno = errno;
    char line[LINE_SIZE];
    int rank = weft_log_rank();
    size_t length =
        (size_t)(rank < 0 ? snprintf(line, sizeof line, "weft: %s", label)
                          : snprintf(line, sizeof line, "weft: rank %d: %s", rank, label));
    int added = vsnprintf(line + length, sizeof line - length, format, arguments);
    if (added > 0) length = weft_min(length + (size_t)added, sizeof line - 1);
    line[length++] = '\n';
    for (size_t written = 0; written < length;) {
        ssize_t count = write(STDERR_FILENO, line + written, length - written);
        if (count < 0 && errno == EINTR) continue;
        if (count <= 0) break;
        written += (size_t)count;
    }
    errno = saved_errno;
}

void weft_log(enum weft_log_level level, const char *format, ...) {
    static const char *const labels[] = {"error: ", "warning: ", "", "debug: "};
    if ((int)level > weft_settings.log_level) return;
    va_list arguments;
    va_start(arguments, format);
    write_line(labels[level], format, arguments);
    va_end(arguments);
}

void weft_report(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_line("", format, arguments);
    va_end(arguments);
}
