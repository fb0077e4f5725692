/* The one Slurm step that starts all of a job's agents. srun gives its input to every task, so
 * each agent picks out its own messages; what they send comes back in the lines of step_lines.h. */
#ifndef WEFTRUN_STEP_H
#define WEFTRUN_STEP_H

#include "link.h"

#define STEP_AGENT_FLAG "--step-agent"

struct step {
    struct link *link;     /* to srun; null if there is no step */
    struct link **members; /* one for each host, in the order of the command's list */
    int count;
    int greeted;
};

struct words step_command(const struct words *hosts);

/* In the process that becomes srun: hides the variables that srun would take for options. */
void step_hide_variables(void);

/* In an agent: brings those variables back for the ranks, and finds its own place in the list of
 * hosts that it was given. The caller frees the name. */
int step_enter(const char *list, char **name);

/* Moves the lines that srun has printed to the channels of those who sent them. */
void step_distribute(struct step *step);

#endif
