/* Counts the registrations that reach libibverbs, by standing between it and libfabric. */
#include "providers/device_calls.h"

#include <dlfcn.h>
#include <stddef.h>

#define EXPORTED __attribute__((visibility("default")))

uint64_t device_registrations;

EXPORTED void *ibv_reg_mr(void *domain, void *memory, size_t bytes, int access);
EXPORTED void *ibv_reg_mr_iova2(void *domain, void *memory, size_t bytes, uint64_t address,
                                unsigned access);

void *ibv_reg_mr_iova2(void *domain, void *memory, size_t bytes, uint64_t address,
                       unsigned access) {
    __typeof__(ibv_reg_mr_iova2) *real;
    *(void **)&real = dlsym(dlopen("libibverbs.so.1", RTLD_NOW | RTLD_NOLOAD), "ibv_reg_mr_iova2");
    device_registrations++;
    return real(domain, memory, bytes, address, access);
}

void *ibv_reg_mr(void *domain, void *memory, size_t bytes, int access) {
    return ibv_reg_mr_iova2(domain, memory, bytes, (uintptr_t)memory, (unsigned)access);
}
