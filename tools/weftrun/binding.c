#include "binding.h"

#include "boot/topology.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Binding needs no I/O devices and no caches. No plug-in runs in any case; hiding them also saves
 * loading their libraries, which would take as long as all the rest of a launch. */
static bool load_topology(hwloc_topology_t *topology) {
    bool hide_plugins = !getenv("HWLOC_PLUGINS_PATH");
    if (hide_plugins) setenv("HWLOC_PLUGINS_PATH", "", 1);
    int failed = weft_topology_init(topology);
    if (hide_plugins) unsetenv("HWLOC_PLUGINS_PATH");
    if (failed) return false;
    hwloc_topology_set_all_types_filter(*topology, HWLOC_TYPE_FILTER_KEEP_NONE);
    hwloc_topology_set_type_filter(*topology, HWLOC_OBJ_PACKAGE, HWLOC_TYPE_FILTER_KEEP_ALL);
    hwloc_topology_set_type_filter(*topology, HWLOC_OBJ_CORE, HWLOC_TYPE_FILTER_KEEP_ALL);
    hwloc_topology_set_type_filter(*topology, HWLOC_OBJ_GROUP, HWLOC_TYPE_FILTER_KEEP_STRUCTURE);
    if (hwloc_topology_load(*topology) != 0) return false;

    hwloc_cpuset_t inherited = hwloc_bitmap_alloc();
    failed = hwloc_get_cpubind(*topology, inherited, HWLOC_CPUBIND_THREAD) ||
             hwloc_topology_restrict(*topology, inherited, HWLOC_RESTRICT_FLAG_REMOVE_CPULESS);
    hwloc_bitmap_free(inherited);
    return !failed;
}

static int core_depth(hwloc_topology_t topology) {
    return hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
}

/* The processors of the package or NUMA node that holds a core; all, if there is none. */
static hwloc_const_cpuset_t domain_of(hwloc_topology_t topology, hwloc_obj_type_t type,
                                      hwloc_obj_t core) {
    hwloc_obj_t domain =
        hwloc_get_next_obj_covering_cpuset_by_type(topology, core->cpuset, type, NULL);
    return domain ? domain->cpuset : hwloc_topology_get_topology_cpuset(topology);
}

/* Hands out cores. Ranks take them from each domain (the machine, or each package or NUMA node)
 * in turn, and once all are taken they are handed out again. */
struct dealer {
    hwloc_topology_t topology;
    hwloc_obj_type_t domain_type;
    hwloc_obj_t domain;
    hwloc_cpuset_t free;
};

static hwloc_obj_t free_core(const struct dealer *dealer, hwloc_const_cpuset_t within,
                             hwloc_obj_t after) {
    hwloc_obj_t core = after;
    do
        core = hwloc_get_next_obj_inside_cpuset_by_depth(dealer->topology, within,
                                                         core_depth(dealer->topology), core);
    while (core && !hwloc_bitmap_intersects(core->cpuset, dealer->free));
    return core;
}

/* The next domain with this many free cores, or else the whole machine. */
static hwloc_const_cpuset_t next_domain(struct dealer *dealer, int cores) {
    hwloc_topology_t topology = dealer->topology;
    for (int left = hwloc_get_nbobjs_by_type(topology, dealer->domain_type); left > 0; left--) {
        dealer->domain = dealer->domain && dealer->domain->next_cousin
                             ? dealer->domain->next_cousin
                             : hwloc_get_obj_by_type(topology, dealer->domain_type, 0);
        int found = 0;
        hwloc_obj_t core = NULL;
        while (found < cores && (core = free_core(dealer, dealer->domain->cpuset, core))) found++;
        if (found == cores) return dealer->domain->cpuset;
    }
    return hwloc_topology_get_topology_cpuset(topology);
}

static hwloc_cpuset_t deal(struct dealer *dealer, int cores, enum bind_to bind_to) {
    hwloc_topology_t topology = dealer->topology;
    if (hwloc_bitmap_iszero(dealer->free))
        hwloc_bitmap_copy(dealer->free, hwloc_topology_get_topology_cpuset(topology));
    hwloc_const_cpuset_t domain = next_domain(dealer, cores);
    hwloc_cpuset_t set = hwloc_bitmap_alloc();
    for (hwloc_obj_t core = NULL; cores > 0 && (core = free_core(dealer, domain, core)); cores--) {
        hwloc_const_cpuset_t granted = core->cpuset;
        if (bind_to == BIND_TO_PACKAGE) granted = domain_of(topology, HWLOC_OBJ_PACKAGE, core);
        if (bind_to == BIND_TO_NUMA) granted = domain_of(topology, HWLOC_OBJ_NUMANODE, core);
        hwloc_bitmap_or(set, set, granted);
        hwloc_bitmap_andnot(dealer->free, dealer->free, core->cpuset);
    }
    return set;
}

bool bindings_choose(struct bindings *bindings, const struct placement *placement, int count,
                     struct problem *problem) {
    *bindings = (struct bindings){.count = count};
    if (placement->bind_to == BIND_TO_NONE) return true;
    if (!load_topology(&bindings->topology))
        return refuse(problem, "hwloc cannot read the topology (%s); try --bind-to none",
                      strerror(errno));

    hwloc_topology_t topology = bindings->topology;
    int cores = (int)hwloc_get_nbobjs_by_depth(topology, core_depth(topology));
    int each = placement->cores_per_rank ? placement->cores_per_rank : 1;
    bool fit = count <= cores / each;
    if (!fit && placement->cores_per_rank)
        return refuse(problem, "--cores-per-rank %d needs %lld cores here, but only %d can be used",
                      each, (long long)count * each, cores);
    if (!fit && placement->bind_to == BIND_IF_THEY_FIT) return true;

    struct dealer dealer = {topology, HWLOC_OBJ_MACHINE, NULL, hwloc_bitmap_alloc()};
    if (placement->map_by == MAP_BY_PACKAGE) dealer.domain_type = HWLOC_OBJ_PACKAGE;
    if (placement->map_by == MAP_BY_NUMA) dealer.domain_type = HWLOC_OBJ_NUMANODE;
    bindings->sets = allocate((size_t)count, sizeof *bindings->sets);
    for (int i = 0; i < count; i++) bindings->sets[i] = deal(&dealer, each, placement->bind_to);
    hwloc_bitmap_free(dealer.free);
    return true;
}

void bindings_free(struct bindings *bindings) {
    for (int i = 0; bindings->sets && i < bindings->count; i++)
        hwloc_bitmap_free(bindings->sets[i]);
    free(bindings->sets);
    if (bindings->topology) hwloc_topology_destroy(bindings->topology);
}

bool bindings_apply(const struct bindings *bindings, int index) {
    return !bindings->sets ||
           hwloc_set_cpubind(bindings->topology, bindings->sets[index], HWLOC_CPUBIND_THREAD) == 0;
}

/* Lists the objects of a type that the set touches, by hwloc's logical numbers. */
static void list_objects(hwloc_topology_t topology, hwloc_const_cpuset_t set, hwloc_obj_type_t type,
                         char *text, size_t size) {
    hwloc_bitmap_t numbers = hwloc_bitmap_alloc();
    hwloc_obj_t object = NULL;
    while ((object = hwloc_get_next_obj_covering_cpuset_by_type(topology, set, type, object)))
        hwloc_bitmap_set(numbers, object->logical_index);
    if (!hwloc_bitmap_iszero(numbers)) hwloc_bitmap_list_snprintf(text, size, numbers);
    hwloc_bitmap_free(numbers);
}

char *bindings_describe(const struct bindings *bindings, int index) {
    if (!bindings->sets) return text_format("not bound");
    char packages[128] = "unknown";
    char cores[1024] = "unknown";
    char cpus[2048];
    hwloc_const_cpuset_t set = bindings->sets[index];
    list_objects(bindings->topology, set, HWLOC_OBJ_PACKAGE, packages, sizeof packages);
    list_objects(bindings->topology, set, HWLOC_OBJ_CORE, cores, sizeof cores);
    hwloc_bitmap_list_snprintf(cpus, sizeof cpus, set);
    return text_format("package %s, core %s, CPU %s", packages, cores, cpus);
}
