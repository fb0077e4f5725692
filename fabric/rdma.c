#include "fabric/rdma.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DEVICES "/sys/class/infiniband/"

bool weft_rdma_has_devices(void) {
    glob_t found;
    bool has_any = glob(DEVICES "*", 0, NULL, &found) == 0;
    globfree(&found);
    return has_any;
}

/* libibverbs' struct ibv_device_attr, which is part of its binary interface. */
struct device_attributes {
    char firmware[64];
    uint64_t guids_and_sizes[4];
    uint32_t vendor_id_to_max_cq[9];
    uint32_t max_cqe;
    uint64_t later_fields[32]; /* more than there are */
};

struct verbs {
    void **(*list)(int *count);
    void (*free_list)(void **devices);
    void *(*open)(void *device);
    int (*query)(void *context, struct device_attributes *attributes);
    int (*close)(void *context);
};

static size_t most_completions(const struct verbs *verbs) {
    int count = 0;
    void **devices = verbs->list(&count);
    if (!devices) return 0;
    size_t most = 0;
    for (int i = 0; i < count; i++) {
        struct device_attributes attributes = {0};
        void *context = verbs->open(devices[i]);
        if (!context) continue;
        size_t entries = verbs->query(context, &attributes) == 0 ? attributes.max_cqe : 0;
        if (entries > 0 && (most == 0 || entries < most)) most = entries;
        verbs->close(context);
    }
    verbs->free_list(devices);
    return most;
}

/* This finds the copy that libfabric has brought with it, if any. Like that, it stays loaded. */
size_t weft_rdma_most_completions(void) {
    void *library = weft_rdma_has_devices() ? dlopen("libibverbs.so.1", RTLD_NOW) : NULL;
    if (!library) return 0;
    struct verbs verbs;
    *(void **)&verbs.list = dlvsym(library, "ibv_get_device_list", "IBVERBS_1.1");
    *(void **)&verbs.free_list = dlvsym(library, "ibv_free_device_list", "IBVERBS_1.1");
    *(void **)&verbs.open = dlvsym(library, "ibv_open_device", "IBVERBS_1.1");
    *(void **)&verbs.query = dlvsym(library, "ibv_query_device", "IBVERBS_1.1");
    *(void **)&verbs.close = dlvsym(library, "ibv_close_device", "IBVERBS_1.1");
    bool is_complete = verbs.list && verbs.free_list && verbs.open && verbs.query && verbs.close;
    return is_complete ? most_completions(&verbs) : 0;
}

enum { VALUE_SIZE = 64 };

static const char *value_of(const char *port, const char *name, char value[VALUE_SIZE]) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", port, name);
    weft_read_line(path, value, VALUE_SIZE);
    return value;
}

size_t weft_rdma_infiniband_ports(struct weft_device *ports, size_t room) {
    glob_t found;
    size_t count = 0;
    bool has_any = glob(DEVICES "*/ports/*", 0, NULL, &found) == 0;
    for (size_t i = 0; has_any && i < found.gl_pathc && count < room; i++) {
        const char *path = found.gl_pathv[i], *name = path + strlen(DEVICES);
        char value[VALUE_SIZE];
        if (!strstr(value_of(path, "link_layer", value), "InfiniBand") ||
            !strstr(value_of(path, "state", value), "ACTIVE"))
            continue;
        unsigned gigabits = (unsigned)strtoul(value_of(path, "rate", value), NULL, 10);
        struct weft_device *port = &ports[count++];
        *port =
            (struct weft_device){.interface = {.has_carrier = true, .megabits = 1000 * gigabits},
                                 .medium = WEFT_MEDIUM_VERBS,
                                 .gid_port = (uint8_t)strtoul(strrchr(path, '/') + 1, NULL, 10)};
        snprintf(port->name, sizeof port->name, "%.*s", (int)strcspn(name, "/"), name);
    }
    globfree(&found);
    return count;
}

/* verbs keeps the port's number in sib_scope_id, the last field of struct sockaddr_ib. */
uint8_t weft_rdma_port_of(const struct fi_info *info) {
    uint64_t address[6];
    if (info->addr_format != FI_SOCKADDR_IB || info->src_addrlen != sizeof address) return 0;
    memcpy(address, info->src_addr, sizeof address);
    return (uint8_t)address[5];
}
