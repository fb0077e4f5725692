/* Where a rank sits in its machine. */
#ifndef WEFT_BOOT_TOPOLOGY_H
#define WEFT_BOOT_TOPOLOGY_H

#include <hwloc.h>

/* hwloc_topology_init, without the components that Weft has no use for. Call this instead. */
int weft_topology_init(hwloc_topology_t *topology);

/* The system's number for the one NUMA node that is local to all of `cpus`, or -1. */
int weft_numa_node_in(hwloc_topology_t topology, hwloc_const_cpuset_t cpus);

/* The first core of the one last-level cache that all of `cpus` share, or -1. */
int weft_cache_in(hwloc_topology_t topology, hwloc_const_cpuset_t cpus);

/* How far a network device is from `cpus`; lower is nearer, and an unknown device is farthest. */
int weft_device_distance_in(hwloc_topology_t topology, hwloc_const_cpuset_t cpus,
                            const char *device);

/* The same for this process on this machine. Discovery takes milliseconds, so the first two start
 * it only if the machine has several NUMA nodes. It is kept until weft_topology_forget. */
int weft_numa_node(void);
int weft_device_distance(const char *device);
int weft_cache(void); /* -1 if this rank is not bound */
void weft_topology_forget(void);

/* Starts the discovery that weft_device_distance needs in a thread, for which the others wait. */
void weft_topology_discover_early(void);

#endif
