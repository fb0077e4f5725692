#include "fabric/descriptors.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Only an epoll instance has "tfd:" lines, one for each member. The kernel limits their nesting. */
void weft_descriptors_close_on_exec(int fd) {
    if (fd < 0) return;
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    char text[256];
    snprintf(text, sizeof text, "/proc/self/fdinfo/%d", fd);
    FILE *info = fopen(text, "re");
    if (!info) return;
    while (fgets(text, sizeof text, info)) {
        if (strncmp(text, "tfd:", 4) == 0)
            weft_descriptors_close_on_exec((int)strtol(text + 4, NULL, 10));
    }
    fclose(info);
}
