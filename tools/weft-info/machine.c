/* The providers and the topology of this machine. */
#include "boot/topology.h"
#include "fabric/fabric.h"
#include "sections.h"

#include <hwloc.h>
#include <stdio.h>
#include <stdlib.h>

static void print_provider(const char *text, void *count) {
    printf("  %s\n", text);
    ++*(int *)count;
}

/* A machine without any can still run jobs of one node, so that is a finding, not a failure. */
void print_providers(void) {
    int count = 0;
    puts("\nProviders");
    if (weft_fabric_list(print_provider, &count) != WEFT_OK) {
        printf("  none: %s\n", weft_error_detail());
    } else if (count == 0) {
        puts("  none");
    }
}

static void print_cpus(hwloc_const_cpuset_t cpus) {
    char *list = NULL;
    printf("CPUs %s\n", hwloc_bitmap_list_asprintf(&list, cpus) > 0 ? list : "none");
    free(list);
}

static void print_machine(hwloc_topology_t topology) {
    const char *model = hwloc_obj_get_info_by_name(hwloc_get_root_obj(topology), "CPUModel");
    hwloc_obj_t package = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 0);
    if (!model && package) model = hwloc_obj_get_info_by_name(package, "CPUModel");
    if (model) printf("  processor: %s\n", model);
    printf("  packages: %d, cores: %d, hardware threads: %d\n",
           hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PACKAGE),
           hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE),
           hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PU));
    for (hwloc_obj_t node = NULL;
         (node = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_NUMANODE, node));) {
        printf("  NUMA node %u: %llu MiB, ", node->os_index,
               (unsigned long long)node->attr->numanode.local_memory >> 20);
        print_cpus(node->cpuset);
    }
}

static void print_devices(hwloc_topology_t topology) {
    for (hwloc_obj_t device = NULL; (device = hwloc_get_next_osdev(topology, device));) {
        hwloc_obj_osdev_type_t type = device->attr->osdev.type;
        if (type != HWLOC_OBJ_OSDEV_NETWORK && type != HWLOC_OBJ_OSDEV_OPENFABRICS) continue;
        printf("  network device %s: near ", device->name);
        print_cpus(hwloc_get_non_io_ancestor_obj(topology, device)->cpuset);
    }
}

static void print_binding(hwloc_topology_t topology) {
    hwloc_cpuset_t cpus = hwloc_bitmap_alloc();
    if (cpus && hwloc_get_cpubind(topology, cpus, HWLOC_CPUBIND_THREAD) == 0) {
        printf("  this process may use ");
        print_cpus(cpus);
    }
    hwloc_bitmap_free(cpus);
}

void print_topology(void) {
    hwloc_topology_t topology;
    puts("\nTopology");
    if (weft_topology_init(&topology) != 0) {
        puts("  unknown: hwloc cannot start");
        return;
    }
    hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
    if (hwloc_topology_load(topology) == 0) {
        print_machine(topology);
        print_devices(topology);
        print_binding(topology);
    } else {
        puts("  unknown: hwloc cannot discover it");
    }
    hwloc_topology_destroy(topology);
}
