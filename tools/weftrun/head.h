/* The head: the weftrun that the user started. It runs the user's job and those that are spawned,
 * passes on input, output and signals, and stays until the last has ended. */
#ifndef WEFTRUN_HEAD_H
#define WEFTRUN_HEAD_H

#include "names.h"
#include "output.h"
#include "run.h"

enum { STOP_GRACE = 1000 }; /* milliseconds between asking the ranks to stop and killing them */

struct head {
    struct events events;
    int signal_fd;
    struct output output;
    struct names names;

    struct run *runs; /* the user's job, also when it has ended, and then those spawned */
    int jobs_started;
    int spawned_status; /* of the first spawned job that failed, if the user's had not */

    int input_credit; /* none until rank 0 has started */
    bool input_ended;

    int interrupt; /* the signal that told weftrun to end the jobs, or 0 */
    uint64_t interrupted_at;
};

/* Runs the job and returns its status. */
int head_run(struct job *job);

#endif
