/* The calls of weft/hardware.h. */
#include "weft/hardware.h"

#include "base/error.h"
#include "boot/topology.h"

#include <dirent.h>
#include <errno.h>
#include <hwloc/linux.h>
#include <stdlib.h>

static const hwloc_obj_type_t types[WEFT_HARDWARE_LEVELS] = {
    [WEFT_HARDWARE_MACHINE] = HWLOC_OBJ_MACHINE,  [WEFT_HARDWARE_PACKAGE] = HWLOC_OBJ_PACKAGE,
    [WEFT_HARDWARE_DIE] = HWLOC_OBJ_DIE,          [WEFT_HARDWARE_NUMA_NODE] = HWLOC_OBJ_NUMANODE,
    [WEFT_HARDWARE_L3_CACHE] = HWLOC_OBJ_L3CACHE, [WEFT_HARDWARE_L2_CACHE] = HWLOC_OBJ_L2CACHE,
    [WEFT_HARDWARE_L1_CACHE] = HWLOC_OBJ_L1CACHE, [WEFT_HARDWARE_CORE] = HWLOC_OBJ_CORE,
    [WEFT_HARDWARE_THREAD] = HWLOC_OBJ_PU,
};

const char *weft_hardware_name(weft_hardware_level level) {
    return (unsigned)level < WEFT_HARDWARE_LEVELS ? hwloc_obj_type_string(types[level]) : NULL;
}

weft_status weft_hardware_find(const char *name, weft_hardware_level *level) {
    if (!name || !level)
        return weft_fail(WEFT_ERR_ARGUMENT, "%s: the name or the level is null", __func__);
    hwloc_obj_type_t type;
    if (hwloc_type_sscanf(name, &type, NULL, 0) == 0) {
        for (*level = 0; *level < WEFT_HARDWARE_LEVELS; ++*level)
            if (types[*level] == type) return WEFT_OK;
    }
    return weft_fail(WEFT_ERR_ARGUMENT, "%s: there is no level \"%s\"", __func__, name);
}

static int instance_of(hwloc_topology_t topology, hwloc_obj_type_t type,
                       hwloc_const_cpuset_t cpus) {
    if (type == HWLOC_OBJ_MACHINE) return 0;
    if (hwloc_get_nbobjs_by_type(topology, type) == 0) return WEFT_HARDWARE_ABSENT;
    if (type == HWLOC_OBJ_NUMANODE) {
        int node = hwloc_bitmap_iszero(cpus) ? -1 : weft_numa_node_in(topology, cpus);
        return node < 0 ? WEFT_HARDWARE_SEVERAL : node;
    }
    hwloc_obj_t object = hwloc_get_obj_covering_cpuset(topology, cpus);
    while (object && object->type != type) object = object->parent;
    return object ? (int)object->logical_index : WEFT_HARDWARE_SEVERAL;
}

/* Asks for each thread, since hwloc_get_cpubind does not ask on behalf of a topology from a file.
 */
static bool read_binding(hwloc_topology_t topology, hwloc_cpuset_t cpus) {
    DIR *threads = opendir("/proc/self/task");
    if (!threads) return false;
    hwloc_cpuset_t one = hwloc_bitmap_alloc();
    for (const struct dirent *entry; one && (entry = readdir(threads));) {
        pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
        if (thread > 0 && hwloc_linux_get_tid_cpubind(topology, thread, one) == 0)
            hwloc_bitmap_or(cpus, cpus, one);
    }
    hwloc_bitmap_free(one);
    closedir(threads);
    return true;
}

/* Ranks in different control groups must see the whole machine to number it alike. */
static bool examine(hwloc_topology_t topology, hwloc_cpuset_t cpus) {
    return hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED) == 0 &&
           hwloc_topology_load(topology) == 0 && read_binding(topology, cpus);
}

weft_status weft_hardware_locate(int *instances, size_t count) {
    if (!instances || count > WEFT_HARDWARE_LEVELS)
        return weft_fail(WEFT_ERR_ARGUMENT, "%s: the array is null, or has more than %d levels",
                         __func__, WEFT_HARDWARE_LEVELS);
    hwloc_topology_t topology;
    if (weft_topology_init(&topology) != 0)
        return weft_fail_errno(errno, "%s: cannot start hwloc", __func__);
    hwloc_cpuset_t cpus = hwloc_bitmap_alloc();
    weft_status status = cpus && examine(topology, cpus)
                             ? WEFT_OK
                             : weft_fail_errno(errno, "%s: cannot examine the machine", __func__);
    for (size_t level = 0; status == WEFT_OK && level < count; level++)
        instances[level] = instance_of(topology, types[level], cpus);
    hwloc_bitmap_free(cpus);
    hwloc_topology_destroy(topology);
    return status;
}
