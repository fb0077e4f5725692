/* Registering memory. Nothing is cached, so an address may be unmapped and used again. */
#include "base/counters.h"
#include "fabric/rail.h"

#include <errno.h>
#include <stdlib.h>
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

static int open_region(struct weft_rail *rail, void *memory, size_t bytes, uint64_t access,
                       struct fid_mr **region) {
    enum { KEYS_TO_TRY = 8 };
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

int weft_rail_register(struct weft_rail *rail, void *memory, size_t bytes, uint64_t access,
                       struct weft_rail_registration **registration) {
    if (access & FI_REMOTE_WRITE && rail->provider->lacks_safe_writes) return -FI_EOPNOTSUPP;
    struct weft_rail_registration *made = malloc(sizeof *made);
    int error = made ? open_region(rail, memory, bytes, access, &made->region) : -FI_ENOMEM;
    rail->lacked_memory = error == -FI_ENOMEM;
    if (error) {
        free(made);
        return error;
    }
    weft_count(WEFT_COUNT_FABRIC_REGISTRATIONS, 1);
    made->descriptor = fi_mr_desc(made->region);
    weft_list_append(&rail->registrations, &made->link);
    *registration = made;
    return 0;
}

void weft_rail_deregister(struct weft_rail *rail, struct weft_rail_registration *registration) {
    weft_list_remove(&rail->registrations, &registration->link);
    fi_close(&registration->region->fid);
    free(registration);
}

void weft_rail_close_regions(struct weft_rail *rail) {
    while (rail->registrations.first)
        weft_rail_deregister(
            rail, WEFT_CONTAINER(rail->registrations.first, struct weft_rail_registration, link));
}

struct weft_remote_memory weft_rail_remote(const struct weft_rail *rail,
                                           const struct weft_rail_registration *registration,
                                           const void *memory) {
    return (struct weft_remote_memory){.address =
                                           has_mode(rail, FI_MR_VIRT_ADDR) ? (uintptr_t)memory : 0,
                                       .keys = {fi_mr_key(registration->region)}};
}
