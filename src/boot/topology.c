#include "boot/topology.h"

#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FARTHEST = 1000 };

static struct {
    hwloc_topology_t topology;
    hwloc_cpuset_t cpus;
    bool has_devices;
} found;

int weft_numa_node_in(hwloc_topology_t topology, hwloc_const_cpuset_t cpus) {
    hwloc_obj_t best = NULL;
    hwloc_obj_t node = NULL;
    while ((node = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_NUMANODE, node))) {
        if (!hwloc_bitmap_isincluded(cpus, node->cpuset)) continue;
        /* Memory that serves fewer cores is nearer; among equals the first is ordinary DRAM. */
        if (!best || hwloc_bitmap_weight(node->cpuset) < hwloc_bitmap_weight(best->cpuset))
            best = node;
    }
    return best ? (int)best->os_index : -1;
}

static hwloc_obj_t find_device(hwloc_topology_t topology, const char *name) {
    hwloc_obj_t device = NULL;
    while ((device = hwloc_get_next_osdev(topology, device)))
        if (device->name && strcmp(device->name, name) == 0) break;
    return device;
}

int weft_device_distance_in(hwloc_topology_t topology, hwloc_const_cpuset_t cpus,
                            const char *device) {
    hwloc_obj_t object = find_device(topology, device);
    if (!object) return FARTHEST;
    object = hwloc_get_non_io_ancestor_obj(topology, object);
    int steps = 0;
    for (; object->parent && !hwloc_bitmap_isincluded(cpus, object->cpuset); steps++)
        object = object->parent;
    return steps;
}

static bool is_worth_discovering(void) {
    if (getenv("HWLOC_XMLFILE") || getenv("HWLOC_SYNTHETIC")) return true;
    char nodes[64] = "";
    FILE *file = fopen("/sys/devices/system/node/online", "re");
    if (!file) return false;
    bool several = fgets(nodes, sizeof nodes, file) && strpbrk(nodes, "-,");
    fclose(file);
    return several;
}

static void read_binding(hwloc_cpuset_t cpus) {
    cpu_set_t set;
    if (sched_getaffinity(0, sizeof set, &set) != 0) {
        hwloc_get_cpubind(found.topology, cpus, HWLOC_CPUBIND_THREAD);
        return;
    }
    /* Asked directly, since hwloc does not ask on behalf of a topology read from a file. */
    for (unsigned cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &set)) hwloc_bitmap_set(cpus, cpu);
}

static bool discover(bool devices) {
    if (found.topology && (found.has_devices || !devices)) return true;
    weft_topology_forget();
    if (!is_worth_discovering() || hwloc_topology_init(&found.topology) != 0) return false;
    hwloc_topology_set_cache_types_filter(found.topology, HWLOC_TYPE_FILTER_KEEP_NONE);
    if (devices)
        hwloc_topology_set_io_types_filter(found.topology, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
    found.has_devices = devices;
    found.cpus = hwloc_bitmap_alloc();
    if (!found.cpus || hwloc_topology_load(found.topology) != 0) {
        weft_topology_forget();
        return false;
    }
    read_binding(found.cpus);
    return true;
}

int weft_numa_node(void) {
    return discover(false) ? weft_numa_node_in(found.topology, found.cpus) : -1;
}

int weft_device_distance(const char *device) {
    return discover(true) ? weft_device_distance_in(found.topology, found.cpus, device) : 0;
}

void weft_topology_forget(void) {
    if (found.topology) hwloc_topology_destroy(found.topology);
    hwloc_bitmap_free(found.cpus);
    memset(&found, 0, sizeof found);
}
