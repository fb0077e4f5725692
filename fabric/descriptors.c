#include "fabric/descriptors.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Only an epoll instance has "tfd:" lines, one for each member. The kernel limits their nesting. */
static void walk(int fd, void (*act)(int fd)) {
    if (fd < 0) return;
    act(fd);
    char text[256];
    snprintf(text, sizeof text, "/proc/self/fdinfo/%d", fd);
    FILE *info = fopen(text, "re");
    if (!info) return;
    while (fgets(text, sizeof text, info)) {
        if (strncmp(text, "tfd:", 4) == 0) walk((int)strtol(text + 4, NULL, 10), act);
    }
    fclose(info);
}

static void close_on_exec(int fd) { fcntl(fd, F_SETFD, FD_CLOEXEC); }

void weft_descriptors_close_on_exec(int fd) { walk(fd, close_on_exec); }

static void shut_down(int fd) {
    int protocol = 0;
    socklen_t size = sizeof protocol;
    if (getsockopt(fd, SOL_SOCKET, SO_PROTOCOL, &protocol, &size) == 0 && protocol == IPPROTO_TCP)
        shutdown(fd, SHUT_RDWR);
}

void weft_descriptors_shut_down(int fd) { walk(fd, shut_down); }
