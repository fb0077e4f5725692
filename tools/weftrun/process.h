/* Starting an agent's ranks, and making sure that nothing of them stays behind. */
#ifndef WEFTRUN_PROCESS_H
#define WEFTRUN_PROCESS_H

#include "plan.h"

/* The agent's ends of a rank's descriptors. */
struct process {
    pid_t pid; /* also its process group; 0 before it starts and once it is reaped */
    int pmi_fd;
    int input_fd; /* -1 except for rank 0 */
    int output_fds[2];
};

struct launch {
    struct process *processes; /* one for each rank of the plan, of which `started` were */
    int started;
    struct words notes; /* the report of bindings */
    int status;         /* for the job: 0, or else `problem` says what went wrong */
    struct problem problem;
};

/* Enters the plan's directory and environment, and starts its ranks. */
void launch_ranks(const struct plan *plan, struct launch *launch);
void launch_free(struct launch *launch);

/* Kills and reaps all descendants, also those that left their process group. */
void kill_descendants(void);

/* The path of this program, and of a file relative to its folder. The caller frees them. */
char *own_path(void);
char *path_beside_me(const char *relative);

#endif
