/* Registered memory. A region is its own descriptor. */
#include "strict.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

struct region {
    struct fid_mr fid;
    struct fid_mr *real; /* null until it is enabled */
    struct weft_link link;
    struct domain *domain;
    const struct endpoint *endpoint;
    struct iovec memory;
    uint64_t access;
    uint64_t key;
};

static struct region *region_of(struct weft_link *link) {
    return WEFT_CONTAINER(link, struct region, link);
}

void strict_check_descriptor(struct domain *domain, void *descriptor, struct iovec memory,
                             uint64_t access) {
    if (!descriptor && (memory.iov_len == 0 || !(strict_pose()->mr_mode & FI_MR_LOCAL))) return;
    strict_require(descriptor, "a buffer has no descriptor");
    struct weft_link *link = domain->regions.first;
    while (link && region_of(link) != descriptor) link = link->next;
    strict_require(link && region_of(link)->real, "a descriptor is not of an enabled region here");
    const struct region *region = descriptor;
    uintptr_t start = (uintptr_t)region->memory.iov_base, used = (uintptr_t)memory.iov_base;
    strict_require(used >= start && used + memory.iov_len <= start + region->memory.iov_len,
                   "a buffer lies outside its region");
    strict_require(region->access & access, "a region lacks the access that its use needs");
}

bool strict_has_bound_regions(const struct endpoint *endpoint) {
    for (struct weft_link *link = endpoint->domain->regions.first; link; link = link->next)
        if (region_of(link)->endpoint == endpoint) return true;
    return false;
}

static int enable(struct region *region) {
    int error = fi_mr_reg(region->domain->real, region->memory.iov_base, region->memory.iov_len,
                          region->access, 0, region->key, 0, &region->real, NULL);
    if (!error) region->fid.key = fi_mr_key(region->real);
    return error;
}

static int bind_region(struct fid *fid, struct fid *endpoint, uint64_t flags) {
    strict_require(endpoint->fclass == FI_CLASS_EP && !flags, "a region was bound to no endpoint");
    ((struct region *)fid)->endpoint = (struct endpoint *)endpoint;
    return 0;
}

static int control_region(struct fid *fid, int command, void *argument) {
    (void)argument;
    if (command != FI_ENABLE) return -FI_ENOSYS;
    strict_require(((struct region *)fid)->endpoint, "a region was enabled before it was bound");
    return enable((struct region *)fid);
}

static int close_region(struct fid *fid) {
    struct region *region = (struct region *)fid;
    if (region->real) fi_close(&region->real->fid);
    weft_list_remove(&region->domain->regions, &region->link);
    free(region);
    return 0;
}

/* Fails as pinning would, such as for writing to read-only memory. Linux before 5.14 cannot tell.
 */
static bool can_pin(const void *memory, size_t bytes, uint64_t access) {
    enum { POPULATE_READ = 22, POPULATE_WRITE = 23 };
    int advice = access & (FI_RECV | FI_READ | FI_REMOTE_WRITE) ? POPULATE_WRITE : POPULATE_READ;
    size_t offset = (uintptr_t)memory % (size_t)getpagesize();
    return madvise((char *)memory - offset, offset + bytes, advice) == 0 ||
           madvise(NULL, 0, advice) != 0;
}

static int open_region(struct fid *fid, const void *memory, size_t bytes, uint64_t access,
                       uint64_t offset, uint64_t key, uint64_t flags, struct fid_mr **opened,
                       void *context) {
    static struct fi_ops ops = {
        .size = sizeof ops, .close = close_region, .bind = bind_region, .control = control_region};
    const struct pose *pose = strict_pose();
    strict_require(!offset && !flags, "a region has an offset or flags");
    if (pose->mr_mode & FI_MR_ALLOCATED && !can_pin(memory, bytes, access)) return -FI_EFAULT;
    if (pose->mr_mode & FI_MR_PROV_KEY && getrandom(&key, sizeof key, 0) < 0) return -errno;
    strict_require(pose->key_size == sizeof key || key >> 8 * pose->key_size == 0,
                   "a key is too long");

    struct region *region = strict_allocate(sizeof *region);
    *region = (struct region){.fid = {{FI_CLASS_MR, context, &ops}, region, FI_KEY_NOTAVAIL},
                              .domain = (struct domain *)fid,
                              .memory = {(void *)memory, bytes},
                              .access = access,
                              .key = key};
    weft_list_append(&region->domain->regions, &region->link);
    int error = pose->mr_mode & FI_MR_ENDPOINT ? 0 : enable(region);
    if (error) {
        close_region(&region->fid.fid);
    } else {
        *opened = &region->fid;
    }
    return error;
}

struct fi_ops_mr strict_region_ops = {.size = sizeof strict_region_ops, .reg = open_region};
