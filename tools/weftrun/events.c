#include "events.h"

#include "base/bytes.h"
#include "base/clock.h"
#include "text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum { LONGEST_WAIT = 1000, SCHEDULING_SLACK = 100 };

static uint64_t clock_ms(void) { return weft_clock_ns() / 1000000; }

void events_watch(struct events *events, int fd, short what, void (*ready)(void *), void *context) {
    if (fd < 0) return;
    if (events->count == events->capacity) {
        events->capacity = 2 * events->capacity + 16;
        events->watched = reallocate(events->watched, events->capacity, sizeof *events->watched);
        events->handlers = reallocate(events->handlers, events->capacity, sizeof *events->handlers);
    }
    events->watched[events->count] = (struct pollfd){.fd = fd, .events = what};
    events->handlers[events->count++] = (struct event_handler){ready, context};
}

void events_wait(struct events *events, uint64_t deadline) {
    if (events->last_clock == 0) events->last_clock = clock_ms();
    uint64_t wait = deadline > events->now ? weft_min(deadline - events->now, LONGEST_WAIT) : 0;
    if (poll(events->watched, events->count, (int)wait) < 0 && errno != EINTR)
        die(STATUS_FAILED, "cannot wait for events: %s", describe_errno(errno));

    uint64_t clock = clock_ms();
    events->now += weft_min(clock - events->last_clock, wait + SCHEDULING_SLACK);
    events->last_clock = clock;
    for (size_t i = 0; i < events->count; i++)
        if (events->watched[i].revents) events->handlers[i].ready(events->handlers[i].context);
    events->count = 0;
}

void events_free(struct events *events) {
    free(events->watched);
    free(events->handlers);
}

int signals_open(const int *signals) {
    sigset_t set;
    sigemptyset(&set);
    for (; *signals; signals++) sigaddset(&set, *signals);
    int fd = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
    if (fd < 0) die(STATUS_FAILED, "cannot watch signals: %s", describe_errno(errno));
    sigaddset(&set, SIGPIPE);
    sigprocmask(SIG_BLOCK, &set, NULL);
    signal(SIGCHLD, SIG_DFL); /* were it ignored, children's statuses would be thrown away */
    return fd;
}

int signals_next(int fd) {
    struct signalfd_siginfo info;
    return read(fd, &info, sizeof info) == sizeof info ? (int)info.ssi_signo : 0;
}

bool signals_await_child(uint64_t deadline_ns) {
    uint64_t now = weft_clock_ns();
    if (now >= deadline_ns) return false;
    struct timespec wait = {.tv_sec = (time_t)((deadline_ns - now) / 1000000000),
                            .tv_nsec = (long)((deadline_ns - now) % 1000000000)};
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    sigtimedwait(&set, NULL, &wait);
    return true;
}

void signals_release(void) {
    /* A shell makes its background commands ignore the first two. */
    signal(SIGINT, SIG_DFL);
    signal(SIGQUIT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

void make_non_blocking(int fd) { fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK); }

void close_descriptor(int *fd) {
    if (*fd >= 0) close(*fd);
    *fd = -1;
}
