#include "fabric/region.h"

#include <errno.h>
#include <sys/random.h>

static bool has_mode(const struct weft_rail *rail, int mode) {
    int modes = rail->info->domain_attr->mr_mode;
    if (modes == WEFT_MR_BASIC) modes = FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY;
    return modes & mode;
}

/* Over TCP, the key is all that keeps a stranger who finds the port out of this memory. */
static int choose_key(const struct weft_rail *rail, uint64_t *key) {
    *key = 0;
    if (has_mode(rail, FI_MR_PROV_KEY)) return 0;
    if (getrandom(key, sizeof *key, 0) < 0) return -errno;
    size_t key_bytes = rail->info->domain_attr->mr_key_size;
    if (key_bytes > 0 && key_bytes < sizeof *key) *key >>= 8 * (sizeof *key - key_bytes);
    return 0;
}

int weft_region_open(struct weft_rail *rail, void *memory, size_t bytes, uint64_t access,
                     struct fid_mr **region) {
    enum { KEYS_TO_TRY = 8 };
    if (access & FI_REMOTE_WRITE && rail->provider->lacks_safe_writes) return -FI_EOPNOTSUPP;
    int error = -FI_ENOKEY;
    for (int tried = 0; tried < KEYS_TO_TRY && error == -FI_ENOKEY; tried++) {
        uint64_t key;
        error = choose_key(rail, &key);
        if (!error) error = fi_mr_reg(rail->domain, memory, bytes, access, 0, key, 0, region, NULL);
    }
    if (error || !has_mode(rail, FI_MR_ENDPOINT)) return error;
    error = fi_mr_bind(*region, &rail->ep->fid, 0);
    if (!error) error = fi_mr_enable(*region);
    if (error) fi_close(&(*region)->fid);
    return error;
}

bool weft_region_uses_offsets(const struct weft_rail *rail) {
    return !has_mode(rail, FI_MR_VIRT_ADDR);
}

struct weft_remote_memory weft_rail_remote(const struct weft_rail *rail,
                                           const struct weft_rail_registration *registration,
                                           const void *memory) {
    uintptr_t origin = weft_region_uses_offsets(rail) ? registration->start : 0;
    return (struct weft_remote_memory){.address = (uintptr_t)memory - origin,
                                       .keys = {fi_mr_key(registration->region)}};
}
