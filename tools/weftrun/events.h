/* The event loop of the head and of an agent: descriptors, signals and time. */
#ifndef WEFTRUN_EVENTS_H
#define WEFTRUN_EVENTS_H

#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NO_DEADLINE UINT64_MAX

enum { MILLISECONDS_PER_SECOND = 1000 };

struct event_handler {
    void (*ready)(void *context);
    void *context;
};

struct events {
    struct pollfd *watched;
    struct event_handler *handlers;
    size_t count;
    size_t capacity;
    /* Milliseconds in which this process could run. Time that it spent stopped or frozen is left
     * out, so that it does not blame others for its own absence. */
    uint64_t now;
    uint64_t last_clock;
};

/* Asks the next events_wait to call `ready` for this descriptor. A negative one is skipped. */
void events_watch(struct events *events, int fd, short what, void (*ready)(void *), void *context);

/* Waits for an event, the deadline or a second, runs the handlers and forgets the descriptors. */
void events_wait(struct events *events, uint64_t deadline);
void events_free(struct events *events);

/* Blocks the signals of a list that ends with 0, and SIGPIPE. Returns a descriptor for them. */
int signals_open(const int *signals);

/* The next signal that has arrived, or 0. */
int signals_next(int fd);

/* Sleeps until a child changes state or weft_clock_ns() passes the deadline; false for that. */
bool signals_await_child(uint64_t deadline_ns);

/* Undoes signals_open in a child that is about to run another program. */
void signals_release(void);

void make_non_blocking(int fd);

/* Closes the descriptor, if it is open, and sets it to -1. */
void close_descriptor(int *fd);

#endif
