#include "boot/topology.h"

#include "base/thread.h"

#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FARTHEST = 1000 };

/* What discovery looks for beside cores and memory. Each takes longer than the one before. */
enum detail { NO_DETAIL, CACHES, CACHES_AND_DEVICES };

/* What discovery has learnt, kept only during start-up. */
static struct {
    hwloc_topology_t topology;
    hwloc_cpuset_t cpus;
    enum detail detail;
    bool is_loaded;
    bool has_loader; /* a thread that has not been joined, and until then owns the topology */
    pthread_t loader;
} machine;

int weft_topology_init(hwloc_topology_t *topology) {
    /* The plug-ins act on the host process: "gl" connects to ports 6000 to 6009 and waits there for
     * an X server, and others start GPU drivers. "x86" moves the calling thread from core to core.
     * The "linux" component finds cores, memory and network devices without any of them. */
    static const char *const unwanted[] = {"gl",   "opencl",    "cuda", "nvml",
                                           "rsmi", "levelzero", "pci",  "x86"};
    if (hwloc_topology_init(topology) != 0) return -1;
    /* This fails for a component that is not installed, which is as good. */
    for (size_t i = 0; i < sizeof unwanted / sizeof *unwanted; i++)
        hwloc_topology_set_components(*topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST,
                                      unwanted[i]);
    return 0;
}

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

int weft_cache_in(hwloc_topology_t topology, hwloc_const_cpuset_t cpus) {
    int last_level = -1;
    for (hwloc_obj_t object = hwloc_get_obj_covering_cpuset(topology, cpus); object;
         object = object->parent)
        if (hwloc_obj_type_is_dcache(object->type)) last_level = hwloc_bitmap_first(object->cpuset);
    return last_level;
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
        hwloc_get_cpubind(machine.topology, cpus, HWLOC_CPUBIND_THREAD);
        return;
    }
    /* Asked directly, since hwloc does not ask on behalf of a topology read from a file. */
    for (unsigned cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &set)) hwloc_bitmap_set(cpus, cpu);
}

static void *load(void *unused) {
    (void)unused;
    machine.is_loaded = hwloc_topology_load(machine.topology) == 0;
    return NULL;
}

static void await_loader(void) {
    if (machine.has_loader) pthread_join(machine.loader, NULL);
    machine.has_loader = false;
}

static bool prepare(enum detail detail) {
    weft_topology_forget();
    if (weft_topology_init(&machine.topology) != 0) return false;
    if (detail == NO_DETAIL)
        hwloc_topology_set_cache_types_filter(machine.topology, HWLOC_TYPE_FILTER_KEEP_NONE);
    if (detail == CACHES_AND_DEVICES)
        hwloc_topology_set_io_types_filter(machine.topology, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
    machine.detail = detail;
    machine.cpus = hwloc_bitmap_alloc();
    return machine.cpus != NULL;
}

static bool discover(enum detail detail) {
    await_loader();
    if ((!machine.is_loaded || machine.detail < detail) && prepare(detail)) load(NULL);
    if (machine.is_loaded && hwloc_bitmap_iszero(machine.cpus)) read_binding(machine.cpus);
    return machine.is_loaded;
}

/* The plug-ins are opened by this thread, which may hold the dynamic loader's lock. */
void weft_topology_discover_early(void) {
    if (is_worth_discovering() && prepare(CACHES_AND_DEVICES))
        machine.has_loader = weft_thread_create(&machine.loader, load, NULL) == 0;
}

int weft_numa_node(void) {
    if (!is_worth_discovering() || !discover(NO_DETAIL)) return -1;
    return weft_numa_node_in(machine.topology, machine.cpus);
}

/* Discovery takes milliseconds, and tells nothing about a rank that may run on any core. */
static bool is_bound(void) {
    cpu_set_t set;
    return sched_getaffinity(0, sizeof set, &set) != 0 ||
           CPU_COUNT(&set) < sysconf(_SC_NPROCESSORS_ONLN);
}

int weft_cache(void) {
    return is_bound() && discover(CACHES) ? weft_cache_in(machine.topology, machine.cpus) : -1;
}

int weft_device_distance(const char *device) {
    if (!is_worth_discovering() || !discover(CACHES_AND_DEVICES)) return 0;
    return weft_device_distance_in(machine.topology, machine.cpus, device);
}

void weft_topology_forget(void) {
    await_loader();
    if (machine.topology) hwloc_topology_destroy(machine.topology);
    hwloc_bitmap_free(machine.cpus);
    memset(&machine, 0, sizeof machine);
}
