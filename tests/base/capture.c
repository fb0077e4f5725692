#include "base/capture.h"

#include <sys/mman.h>
#include <unistd.h>

static int original;

void capture_start(void) {
    original = dup(STDERR_FILENO);
    int file = memfd_create("captured", 0);
    dup2(file, STDERR_FILENO);
    close(file);
}

const char *capture_end(void) {
    static char text[8192];
    ssize_t length = pread(STDERR_FILENO, text, sizeof text - 1, 0);
    text[length > 0 ? length : 0] = '\0';
    dup2(original, STDERR_FILENO);
    close(original);
    return text;
}
