/* A libfabric with the system's TCP providers and the strict provider's verbs, which cannot be
 * opened on rank 1. */
#include <dlfcn.h>
#include <rdma/fabric.h>
#include <rdma/fi_errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_verbs(const char *provider) { return strncmp(provider, "verbs", 5) == 0; }

static void *find(bool for_verbs, const char *name, const char *version) {
    char strict[4096];
    snprintf(strict, sizeof strict, "%s/libstrict_fabric.so", getenv("TEST_BIN"));
    return dlvsym(dlopen(for_verbs ? strict : "libfabric.so.1", RTLD_NOW), name, version);
}

uint32_t fi_version(void) {
    __typeof__(fi_version) *call;
    *(void **)&call = find(false, "fi_version", "FABRIC_1.0");
    return call();
}

const char *fi_strerror(int errnum) { return strerror(errnum); }

struct fi_info *fi_dupinfo(const struct fi_info *info) {
    __typeof__(fi_dupinfo) *call;
    *(void **)&call = find(false, "fi_dupinfo", "FABRIC_1.3");
    return call(info);
}

void fi_freeinfo(struct fi_info *info) {
    __typeof__(fi_freeinfo) *call;
    *(void **)&call = find(false, "fi_freeinfo", "FABRIC_1.3");
    call(info);
}

int fi_getinfo(uint32_t version, const char *node, const char *service, uint64_t flags,
               const struct fi_info *hints, struct fi_info **info) {
    __typeof__(fi_getinfo) *call;
    *(void **)&call = find(is_verbs(hints->fabric_attr->prov_name), "fi_getinfo", "FABRIC_1.3");
    return call(version, node, service, flags, hints, info);
}

int fi_fabric(struct fi_fabric_attr *attr, struct fid_fabric **fabric, void *context) {
    const char *rank = getenv("PMI_RANK");
    if (is_verbs(attr->prov_name) && rank && strcmp(rank, "1") == 0) return -FI_EIO;
    __typeof__(fi_fabric) *call;
    *(void **)&call = find(is_verbs(attr->prov_name), "fi_fabric", "FABRIC_1.1");
    return call(attr, fabric, context);
}
