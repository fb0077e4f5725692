/* The agent: one per host, the parent of that host's ranks. It decides nothing while it hears the
 * head, and kills all that it started once it does not. */
#ifndef WEFTRUN_AGENT_H
#define WEFTRUN_AGENT_H

/* Serves the head on standard input and output, and returns an exit status. If its plan has other
 * hosts too, it becomes a branch. */
int agent_main(void);

#endif
