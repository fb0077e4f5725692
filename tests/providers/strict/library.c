/* The functions that libfabric exports. */
#include "strict.h"

#include <arpa/inet.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))

static struct {
    __typeof__(fi_version) *version;
    __typeof__(fi_getinfo) *getinfo;
    __typeof__(fi_dupinfo) *dupinfo;
    __typeof__(fi_freeinfo) *freeinfo;
    __typeof__(fi_fabric) *fabric;
    __typeof__(fi_strerror) *strerror;
} real;

void strict_require(bool holds, const char *rule) {
    if (holds) return;
    fprintf(stderr, "strict provider: %s\n", rule);
    abort();
}

void *strict_allocate(size_t bytes) {
    void *memory = calloc(1, bytes);
    strict_require(memory, "out of memory");
    return memory;
}

__attribute__((constructor)) static void load_real_library(void) {
    const char *path = getenv("STRICT_LIBRARY");
    void *library = dlopen(path && *path ? path : "libfabric.so.1", RTLD_NOW | RTLD_LOCAL);
    strict_require(library, "the real libfabric cannot be loaded");
    *(void **)&real.version = dlvsym(library, "fi_version", "FABRIC_1.0");
    *(void **)&real.getinfo = dlvsym(library, "fi_getinfo", "FABRIC_1.3");
    *(void **)&real.dupinfo = dlvsym(library, "fi_dupinfo", "FABRIC_1.3");
    *(void **)&real.freeinfo = dlvsym(library, "fi_freeinfo", "FABRIC_1.3");
    *(void **)&real.fabric = dlvsym(library, "fi_fabric", "FABRIC_1.1");
    *(void **)&real.strerror = dlvsym(library, "fi_strerror", "FABRIC_1.0");
}

uint32_t strict_real_version(void) { return real.version(); }
void strict_free_info(struct fi_info *info) { real.freeinfo(info); }

struct fi_info *strict_real_info(const void *address) {
    enum { MR_BASIC = 1 };
    const struct sockaddr_in *given = address;
    struct sockaddr_in *source = strict_allocate(sizeof *source);
    *source = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    if (given && given->sin_family == AF_INET) source->sin_port = given->sin_port;

    struct fi_info *hints = real.dupinfo(NULL), *list = NULL;
    hints->caps = FI_MSG | FI_RMA;
    hints->addr_format = FI_SOCKADDR_IN;
    hints->src_addr = source;
    hints->src_addrlen = sizeof *source;
    hints->ep_attr->type = FI_EP_RDM;
    hints->domain_attr->threading = FI_THREAD_DOMAIN;
    hints->domain_attr->data_progress = FI_PROGRESS_MANUAL;
    hints->domain_attr->av_type = FI_AV_TABLE;
    hints->domain_attr->mr_mode = strict_pose()->mr_mode & FI_MR_VIRT_ADDR ? MR_BASIC : 0;
    const char *name = real.version() < FI_VERSION(1, 18) ? "net" : "tcp";
    hints->fabric_attr->prov_name = strdup(name);
    real.getinfo(FI_VERSION(1, 17), NULL, NULL, 0, hints, &list);
    const struct fi_info *found = list;
    while (found && strcmp(found->fabric_attr->prov_name, name) != 0) found = found->next;
    struct fi_info *info = found ? real.dupinfo(found) : NULL;
    real.freeinfo(list);
    real.freeinfo(hints);
    return info;
}

int strict_open_real_fabric(struct fid_fabric **fabric) {
    struct fi_info *info = strict_real_info(NULL);
    int error = info ? real.fabric(info->fabric_attr, fabric, NULL) : -FI_ENODATA;
    real.freeinfo(info);
    return error;
}

static void rename_to(char **name, const char *text) {
    free(*name);
    *name = strdup(text);
}

/* A struct sockaddr_ib, with only its family and the number of its port. */
static void give_gid_address(struct fi_info *info) {
    enum { FAMILY_IB = 27, WORDS = 6 };
    uint64_t *address = strict_allocate(WORDS * sizeof *address);
    memcpy(address, &(sa_family_t){FAMILY_IB}, sizeof(sa_family_t));
    address[WORDS - 1] = 1;
    free(info->src_addr);
    info->src_addr = address;
    info->src_addrlen = WORDS * sizeof *address;
}

static struct fi_info *describe(const struct fi_info *hints, const char *fabric) {
    const struct pose *pose = strict_pose();
    struct fi_info *info = strict_real_info(hints->src_addr);
    if (!info) return NULL;
    rename_to(&info->fabric_attr->prov_name, pose->provider);
    rename_to(&info->fabric_attr->name, fabric);
    rename_to(&info->domain_attr->name, pose->domain);
    info->addr_format = pose->address_format;
    if (pose->address_format == FI_SOCKADDR_IB) give_gid_address(info);
    info->mode = pose->mode;
    info->domain_attr->mr_mode = pose->mr_mode;
    info->domain_attr->mr_key_size = pose->key_size;
    info->domain_attr->cq_data_size = 0;
    info->ep_attr->max_msg_size = STRICT_MAX_MESSAGE;
    info->tx_attr->msg_order = info->rx_attr->msg_order = hints->tx_attr->msg_order;
    info->tx_attr->size = info->rx_attr->size = STRICT_QUEUE;
    info->tx_attr->iov_limit = info->rx_attr->iov_limit = info->tx_attr->rma_iov_limit = 1;
    info->tx_attr->inject_size = pose->inject_size;
    return info;
}

static bool suits(const struct fi_info *hints) {
    const struct pose *pose = strict_pose();
    const char *provider = hints->fabric_attr->prov_name;
    return (!provider || strcmp(provider, pose->provider) == 0) &&
           !(hints->caps & ~(FI_MSG | FI_RMA | FI_LOCAL_COMM | FI_REMOTE_COMM)) &&
           !(pose->mode & ~hints->mode) && !(pose->mr_mode & ~hints->domain_attr->mr_mode) &&
           !(hints->tx_attr->msg_order & ~pose->order);
}

EXPORTED int fi_getinfo(uint32_t version, const char *node, const char *service, uint64_t flags,
                        const struct fi_info *hints, struct fi_info **info) {
    (void)version, (void)node, (void)service, (void)flags;
    const struct pose *pose = strict_pose();
    *info = suits(hints) ? describe(hints, pose->fabric) : NULL;
    struct fi_info *first =
        *info && pose->first_fabric ? describe(hints, pose->first_fabric) : NULL;
    if (first) {
        first->next = *info;
        *info = first;
    }
    return *info ? 0 : -FI_ENODATA;
}

EXPORTED int fi_fabric(struct fi_fabric_attr *attr, struct fid_fabric **fabric, void *context) {
    (void)context;
    strict_require(strcmp(attr->name, strict_pose()->fabric) == 0, "the wrong fabric was opened");
    return strict_open_fabric(fabric);
}

EXPORTED uint32_t fi_version(void) { return real.version(); }
EXPORTED struct fi_info *fi_dupinfo(const struct fi_info *info) { return real.dupinfo(info); }
EXPORTED void fi_freeinfo(struct fi_info *info) { real.freeinfo(info); }
EXPORTED const char *fi_strerror(int errnum) { return real.strerror(errnum); }
