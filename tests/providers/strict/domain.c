/* Fabrics and domains. Address vectors are the real provider's own. */
#include "strict.h"

#include <stdlib.h>

/* Knuth's generator for MMIX, of which the upper bits are good. */
unsigned strict_random(struct domain *domain, size_t bound) {
    domain->random = domain->random * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)((domain->random >> 33) % bound);
}

static int open_table(struct fid_domain *fid, struct fi_av_attr *attr, struct fid_av **opened,
                      void *context) {
    return fi_av_open(((struct domain *)fid)->real, attr, opened, context);
}

static int close_domain(struct fid *fid) {
    struct domain *domain = (struct domain *)fid;
    strict_require(!domain->regions.first && fi_close(&domain->real->fid) == 0,
                   "a domain was closed before its objects");
    free(domain);
    return 0;
}

static int open_domain(struct fid_fabric *fid, struct fi_info *info, struct fid_domain **opened,
                       void *context) {
    static struct fi_ops base_ops = {.size = sizeof base_ops, .close = close_domain};
    static struct fi_ops_domain ops = {.size = sizeof ops,
                                       .av_open = open_table,
                                       .cq_open = strict_open_queue,
                                       .endpoint = strict_open_endpoint};
    const char *seed = getenv("STRICT_SEED");
    struct domain domain = {
        .fid = {{FI_CLASS_DOMAIN, context, &base_ops}, &ops, &strict_region_ops},
        .fabric = (struct fabric *)fid,
        .random = seed ? strtoull(seed, NULL, 10) : 1};
    struct fi_info *real_info = strict_real_info(info->src_addr);
    int error = real_info ? fi_domain(domain.fabric->real, real_info, &domain.real, NULL) : -FI_EIO;
    strict_free_info(real_info);
    if (error) return error;
    struct domain *made = strict_allocate(sizeof *made);
    *made = domain;
    *opened = &made->fid;
    return 0;
}

static int close_fabric(struct fid *fid) {
    struct fabric *fabric = (struct fabric *)fid;
    strict_require(fi_close(&fabric->real->fid) == 0, "a fabric was closed before its objects");
    free(fabric);
    return 0;
}

int strict_open_fabric(struct fid_fabric **opened) {
    static struct fi_ops base_ops = {.size = sizeof base_ops, .close = close_fabric};
    static struct fi_ops_fabric ops = {
        .size = sizeof ops, .domain = open_domain, .trywait = strict_try_wait};
    struct fid_fabric *real = NULL;
    int error = strict_open_real_fabric(&real);
    if (error) return error;
    struct fabric *made = strict_allocate(sizeof *made);
    *made = (struct fabric){{.fid = {FI_CLASS_FABRIC, NULL, &base_ops}, .ops = &ops}, real};
    *opened = &made->fid;
    return 0;
}
