/* What the system knows about this host's network interfaces. */
#ifndef WEFT_FABRIC_INTERFACE_H
#define WEFT_FABRIC_INTERFACE_H

#include "fabric/address.h"

#include <net/if.h>

/* One address of an interface that is up. */
struct weft_interface {
    char name[IF_NAMESIZE];
    struct weft_ip ip;
    bool has_carrier; /* false for up to a second after a link has come up */
    bool has_default_route;
    unsigned megabits; /* per second; 0 if unknown */
};

/* The caller frees the list. */
weft_status weft_interfaces_list(struct weft_interface **interfaces, size_t *count);

/* Whether a value of WEFT_INTERFACE, a list of names and subnets, includes it. */
bool weft_interface_matches(const struct weft_interface *interface, const char *setting);

/* Equal in processes that see the same interfaces: one boot of one kernel, one namespace. */
uint64_t weft_network_stack_id(const char *host);

/* The first line of a file of /sys or /proc. Leaves `line` empty if the file cannot be read. */
void weft_read_line(const char *path, char *line, int size);

#endif
