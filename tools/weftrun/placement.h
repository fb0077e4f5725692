/* What the user asked about where ranks run. */
#ifndef WEFTRUN_PLACEMENT_H
#define WEFTRUN_PLACEMENT_H

enum map_by { MAP_BY_CORE, MAP_BY_PACKAGE, MAP_BY_NUMA, MAP_BY_NODE, MAP_BY_COUNT };

enum bind_to {
    BIND_IF_THEY_FIT, /* to cores, unless ranks outnumber them */
    BIND_TO_CORE,
    BIND_TO_PACKAGE,
    BIND_TO_NUMA,
    BIND_TO_NONE,
    BIND_TO_COUNT
};

struct placement {
    enum map_by map_by;
    enum bind_to bind_to;
    int cores_per_rank; /* 0 if not given */
};

#endif
