/* How a job ends: which of many events is the cause, and what status it gives. No I/O. */
#ifndef WEFTRUN_VERDICT_H
#define WEFTRUN_VERDICT_H

#include <stdbool.h>

/* In rising urgency. */
enum ending {
    ENDING_NONE,
    ENDING_IN_ORDER, /* a job exit: the ranks leave by themselves */
    ENDING_BY_FORCE
};

struct verdict {
    enum ending ending;
    int status;
    char *cause;  /* for the user; null if there is nothing to say */
    bool decided; /* the status stands */
    /* The kind of cause, if it may only echo another rank's death. */
    enum { NO_ECHO, ECHO_AS_ABORT, ECHO_AS_EXIT } echo;
};

struct culprit {
    int rank;
    const char *host;
};

/* How far a rank has come, as PMI shows it. */
enum progress { NEVER_STARTED, STARTED, FINALIZED, ABORTED };

/* Whether a rank that ends with this wait status can be no cause of anything. */
bool verdict_ignores(int status, enum progress progress);

/* `status` is a wait status, possibly with ENDED_AFTER_STOP. */
void verdict_rank_ended(struct verdict *verdict, struct culprit who, int status,
                        enum progress progress);
void verdict_job_exit(struct verdict *verdict, struct culprit who, int status);
void verdict_abort(struct verdict *verdict, struct culprit who, int status);

/* Any other reason to end the job. It takes over `cause`, which is allocated or null. */
void verdict_fail(struct verdict *verdict, int status, char *cause);

/* "exited with status 3" or "was killed by signal 9 (SIGKILL, Killed)", for the caller to free. */
char *describe_wait_status(int status);

#endif
