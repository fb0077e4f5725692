/* Which processors each of a host's ranks may use. */
#ifndef WEFTRUN_BINDING_H
#define WEFTRUN_BINDING_H

#include "placement.h"
#include "text.h"

#include <hwloc.h>

struct bindings {
    hwloc_topology_t topology; /* only what this process may run on */
    hwloc_cpuset_t *sets;      /* per rank of the host; null if they are not bound */
    int count;
};

/* Loads the topology, if the placement needs it, and chooses. Call bindings_free either way. */
bool bindings_choose(struct bindings *bindings, const struct placement *placement, int count,
                     struct problem *problem);
void bindings_free(struct bindings *bindings);

/* Binds the calling process as the host's rank `index`. Sets errno on failure. */
bool bindings_apply(const struct bindings *bindings, int index);

/* "package 0, core 1, CPUs 2-3" or "not bound", for the caller to free. */
char *bindings_describe(const struct bindings *bindings, int index);

#endif
