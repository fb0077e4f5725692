/* Ranks forked from a test, with the fabric transport between them and nothing above it. */
#ifndef TESTS_FABRIC_CREW_H
#define TESTS_FABRIC_CREW_H

#include "fabric/fabric.h"

#include <stdatomic.h>
#include <sys/types.h>

enum { CREW_MOST = 8, CREW_RECORD = 1024 };

/* Ends the rank, and with it the test. */
#define REQUIRE(condition) crew_require((condition), #condition, __FILE__, __LINE__)
void crew_require(bool holds, const char *text, const char *file, int line);

/* Memory that the ranks share, for steps that must not use the transport. */
struct crew_board {
    atomic_int arrivals;
    atomic_int flag;
    pid_t pids[CREW_MOST];
    struct weft_remote_memory memory[CREW_MOST];
    char records[CREW_MOST][CREW_RECORD];
};

struct crew {
    int rank;
    int size;
    struct weft_transport *transport;
    struct crew_board *board;
};

/* This rank. */
extern struct crew crew;

struct crew_job {
    int size;
    void (*configure)(struct weft_fabric_config *config); /* optional, before opening */
    void (*deliver)(void *owner, int source, const void *frame, size_t size);
    void (*run)(void);
};

/* Returns the first failing rank's exit status, or 0; the others are then killed. A rank that
 * cannot open the transport prints why and exits with CREW_NOT_OPENED. */
int crew_run(const struct crew_job *job);
enum { CREW_NOT_OPENED = 3 };

/* What the ranks of the last job wrote to standard error. */
const char *crew_errors(void);

/* Loads libfabric once, so that the ranks need not. A cmocka group set-up. */
int crew_set_up(void **state);

/* Polls once, and gives way if nothing happened. */
void crew_poll(void);

/* Polls while it waits. */
void crew_barrier(void);

/* Sends a frame, polling until there is room. */
void crew_send(int peer, const void *frame, size_t size);

#endif
