#include "fabric/interface.h"

#include "base/error.h"

#include <errno.h>
#include <ifaddrs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void weft_read_line(const char *path, char *line, int size) {
    FILE *file = fopen(path, "re");
    if (!file || !fgets(line, size, file)) *line = '\0';
    if (file) fclose(file);
}

static unsigned speed_of(const char *name) {
    char path[64];
    char line[32];
    snprintf(path, sizeof path, "/sys/class/net/%s/speed", name);
    weft_read_line(path, line, sizeof line);
    long megabits = strtol(line, NULL, 10);
    return megabits > 0 ? (unsigned)megabits : 0;
}

static void find_default_route(char name[IF_NAMESIZE]) {
    *name = '\0';
    FILE *routes = fopen("/proc/net/route", "re");
    if (!routes) return;
    char line[256];
    while (!*name && fgets(line, sizeof line, routes)) {
        char destination[16];
        if (sscanf(line, "%15s %15s", name, destination) != 2 ||
            strcmp(destination, "00000000") != 0)
            *name = '\0';
    }
    fclose(routes);
}

static uint8_t prefix_length(const struct sockaddr *netmask) {
    struct weft_ip mask = weft_ip_from_socket(netmask);
    int bits = 0;
    for (size_t i = 0; i < sizeof mask.bytes; i++) bits += __builtin_popcount(mask.bytes[i]);
    return (uint8_t)bits;
}

weft_status weft_interfaces_list(struct weft_interface **interfaces, size_t *count) {
    struct ifaddrs *entries;
    if (getifaddrs(&entries) != 0) return weft_fail_errno(errno, "cannot list network interfaces");
    size_t capacity = 1;
    for (const struct ifaddrs *entry = entries; entry; entry = entry->ifa_next) capacity++;
    *interfaces = calloc(capacity, sizeof **interfaces);
    *count = 0;

    char default_route[IF_NAMESIZE];
    find_default_route(default_route);
    for (const struct ifaddrs *entry = entries; entry && *interfaces; entry = entry->ifa_next) {
        struct weft_ip ip = weft_ip_from_socket(entry->ifa_addr);
        if (!ip.version || weft_ip_needs_scope(&ip) || !(entry->ifa_flags & IFF_UP)) continue;
        struct weft_interface *interface = &(*interfaces)[(*count)++];
        snprintf(interface->name, sizeof interface->name, "%s", entry->ifa_name);
        interface->ip = ip;
        if (entry->ifa_netmask) interface->ip.prefix = prefix_length(entry->ifa_netmask);
        interface->has_carrier = entry->ifa_flags & IFF_RUNNING;
        interface->has_default_route = strcmp(interface->name, default_route) == 0;
        interface->megabits = speed_of(interface->name);
    }
    freeifaddrs(entries);
    return *interfaces ? WEFT_OK : weft_fail_errno(ENOMEM, "cannot list network interfaces");
}

/* FNV-1a */
static uint64_t hash_text(uint64_t hash, const char *text) {
    for (; *text; text++) hash = (hash ^ (uint8_t)*text) * 0x100000001b3U;
    return hash;
}

uint64_t weft_network_stack_id(const char *host) {
    char boot[64];
    char namespace[64] = "";
    weft_read_line("/proc/sys/kernel/random/boot_id", boot, sizeof boot);
    bool known = *boot && readlink("/proc/self/ns/net", namespace, sizeof namespace - 1) > 0;
    uint64_t hash = hash_text(0xcbf29ce484222325U, known ? boot : host);
    return hash_text(hash, namespace);
}
