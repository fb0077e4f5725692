/* Everything that an agent must know to start its host's ranks. It travels in a message, so no
 * shell ever sees the user's arguments or variables. */
#ifndef WEFTRUN_PLAN_H
#define WEFTRUN_PLAN_H

#include "buffer.h"
#include "placement.h"
#include "program.h"

struct plan {
    int job_size;
    int virtual_nodes; /* 0 for none */
    int host_timeout;  /* milliseconds; 0 for no heartbeats */
    bool report_bindings;
    bool interactive; /* a person reads the output, so rank 0's prompts must not wait */
    struct placement placement;
    int rank_count;
    int *ranks;               /* rising */
    char *host;               /* the name that the user knows it by */
    char *directory;          /* "" for the agent's own */
    struct programs programs; /* at least one */
    struct words variables;   /* NAME=VALUE */
};

void plan_encode(struct buffer *out, const struct plan *plan);

/* Call plan_free afterwards, whatever it returns. */
bool plan_decode(const char *bytes, size_t size, struct plan *plan);
void plan_free(struct plan *plan);

#endif
