/* Ranks forked from a test, with the fabric transport between them and nothing above it. */
#ifndef TESTS_FABRIC_HARNESS_H
#define TESTS_FABRIC_HARNESS_H

#include "fabric/fabric.h"

#include <stdatomic.h>
#include <sys/types.h>

enum { MOST_RANKS = 48 };

/* Ends the rank, and with it the test. */
#define REQUIRE(condition) harness_require((condition), #condition, __FILE__, __LINE__)
void harness_require(bool holds, const char *text, const char *file, int line);

/* Memory that the ranks share, for steps that must not use the transport. */
struct harness_shared {
    atomic_int arrivals;
    atomic_int flag;
    pid_t pids[MOST_RANKS];
    struct weft_remote_memory memory[MOST_RANKS];
    struct weft_address addresses[MOST_RANKS];
    struct weft_rank_failure failures[MOST_RANKS];
    char records[MOST_RANKS][WEFT_LONGEST_RECORD];
};

struct harness_rank {
    int rank; /* among all the processes of the test */
    int size;
    struct weft_transport *transport;
    struct harness_shared *shared;
};

/* This rank. */
extern struct harness_rank self;

struct harness_job {
    int size;
    int jobs; /* if not 0, the processes form this many separate jobs of equal size */
    void (*configure)(struct weft_fabric_config *config); /* optional, before opening */
    void (*deliver)(void *owner, int source, const void *frame, size_t size);
    /* Optional. By default the rank prints the message and fails. */
    void (*lose)(void *owner, int peer, const char *message);
    void (*run)(void);
};

/* Returns the first failing rank's exit status, or 0; the others are then killed. A rank that
 * cannot open the transport prints why and exits with HARNESS_NOT_OPENED. */
int harness_run(const struct harness_job *job);
enum { HARNESS_NOT_OPENED = 3 };

/* What the ranks of the last job wrote to standard error. */
const char *harness_errors(void);

/* Loads libfabric once, so that the ranks need not. A cmocka group set-up. */
int harness_set_up(void **state);

/* Polls once, and gives way if nothing happened. */
void harness_poll(void);

/* Polls while it waits. */
void harness_barrier(void);

/* Sends a frame, polling until there is room. */
void harness_send(int peer, const void *frame, size_t size);

/* Sends frames until there has been no room for a long while, and returns how many. */
unsigned harness_flood(int peer, size_t size);

/* Waits until the shared flag is at least this, with and without polling. */
void harness_poll_until_flag(int value);
void harness_idle_until_flag(int value);

/* Makes this rank's open sockets fill up after a few frames. */
void harness_shrink_sockets(void);

/* For `configure`: a WEFT_CONNECT_TIMEOUT of HARNESS_TIMEOUT_NS, which also shortens the ticks. */
void harness_shorten_timeout(struct weft_fabric_config *config);
enum { HARNESS_TIMEOUT_NS = 100 * 1000 * 1000 };

#endif
