/* Everything that an agent must know to start its host's ranks, and the agents below it. It travels
 * in a message, so no shell ever sees the user's arguments or variables. */
#ifndef WEFTRUN_PLAN_H
#define WEFTRUN_PLAN_H

#include "buffer.h"
#include "placement.h"
#include "program.h"

struct rank_range {
    int first;
    int stride;
    int count;
};

struct plan_host {
    char *name; /* that the user knows it by */
    int rank_count;
    int range_count;
    struct rank_range *ranges; /* rising */
};

struct plan {
    int job_size;
    int virtual_nodes; /* 0 for none */
    int host_timeout;  /* milliseconds; 0 for no heartbeats */
    bool report_bindings;
    bool interactive; /* a person reads the output, so rank 0's prompts must not wait */
    bool takes_input;
    bool in_allocation; /* of Slurm */
    struct placement placement;
    char *directory;          /* "" for the agent's own */
    struct programs programs; /* at least one */
    struct words variables;   /* NAME=VALUE */

    /* What PMI tells the ranks */
    int universe_size;
    bool has_several_hosts;
    char *space;
    char *mapping;     /* "" for none */
    char *parent_port; /* "" unless the job was spawned */

    /* The tree */
    int fan_out;
    struct words ssh; /* none for the default */
    char *parent;     /* who sent the plan */
    int first_host;   /* which of the job's hosts is hosts[0] */
    int host_count;
    struct plan_host *hosts; /* the agent's own, and then those below it */

    /* The ranges of hosts[0], which plan_decode spells out */
    int rank_count;
    int *ranks;
};

/* Ranks must be added in rising order. */
void plan_add_rank(struct plan_host *host, int rank);

/* The plan for the hosts from `first` up to `end`. It borrows all its memory. */
struct plan plan_slice(const struct plan *plan, int first, int end);

void plan_encode(struct buffer *out, const struct plan *plan);

/* Call plan_free afterwards, whatever it returns. */
bool plan_decode(const char *bytes, size_t size, struct plan *plan);
void plan_free(struct plan *plan);

#endif
