/* discover weft|plain: lists the network devices that the library finds, or that hwloc finds with
 * all its plug-ins. */
#include "boot/topology.h"

#include <dirent.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static hwloc_topology_t plain;

static int distance(const char *device) {
    if (!plain) return weft_device_distance(device);
    return weft_device_distance_in(plain, hwloc_topology_get_topology_cpuset(plain), device);
}

static bool load_plain(void) {
    return hwloc_topology_init(&plain) == 0 &&
           hwloc_topology_set_io_types_filter(plain, HWLOC_TYPE_FILTER_KEEP_IMPORTANT) == 0 &&
           hwloc_topology_load(plain) == 0;
}

int main(int argc, char **argv) {
    if (argc != 2 || (strcmp(argv[1], "plain") == 0 && !load_plain())) return 1;
    int unknown = distance("no such device");
    /* The library answers 0 for everything if it has not looked. */
    if (unknown == 0) return 1;
    DIR *devices = opendir("/sys/class/net");
    if (!devices) return 1;
    for (const struct dirent *device; (device = readdir(devices));)
        if (distance(device->d_name) < unknown) puts(device->d_name);
    closedir(devices);
    return 0;
}
