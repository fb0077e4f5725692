/* For programs that may load MPI later, as Python does. Nobody knows yet which binary interface
 * they will want, so both front ends are loaded with their symbols kept local. The loader then
 * takes them for any library that needs their sonames, whatever its search path. */
#include "folder.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

extern int PMPI_Init(int *count, char ***arguments) __attribute__((weak));

/* A profiling layer need not be linked with the MPI whose PMPI_ functions it calls. */
static int names_pmpi(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size, (void)unused;
    ElfW(Addr) names = 0;
    size_t length = 0;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        if (object->dlpi_phdr[i].p_type != PT_DYNAMIC) continue;
        const ElfW(Dyn) *entry = (void *)(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);
        for (; entry->d_tag != DT_NULL; entry++) {
            if (entry->d_tag == DT_STRTAB) names = entry->d_un.d_ptr;
            if (entry->d_tag == DT_STRSZ) length = entry->d_un.d_val;
        }
    }
    /* The loader turns this offset into an address only where the section is writable. */
    if (names < object->dlpi_addr) names += object->dlpi_addr;
    return strcmp(basename(object->dlpi_name), "libweft_preload.so") != 0 &&
           memmem((const void *)names, length, "PMPI_", strlen("PMPI_"));
}

static void load(const char *name, int scope) {
    char path[PATH_MAX];
    if (!dlopen(in_own_folder(path, name), RTLD_NOW | scope))
        dprintf(STDERR_FILENO, "weft: warning: %s cannot use Weft's MPI: %s\n",
                program_invocation_short_name, dlerror());
}

__attribute__((constructor)) static void load_front_ends(void) {
    if (PMPI_Init) return;
    int error = errno;
    bool has_layer = dl_iterate_phdr(names_pmpi, NULL);
    load("libmpi_abi.so.1", RTLD_LOCAL);
    load("libmpi.so.12", has_layer ? RTLD_GLOBAL : RTLD_LOCAL);
    load("libweft_as_mpich.so", RTLD_LOCAL);
    /* A search that ends at a loaded file adds to its names. Programs give these to dlopen. */
    (void)dlopen("libmpi.so", RTLD_NOW | RTLD_NOLOAD);
    (void)dlopen("libmpi_abi.so", RTLD_NOW | RTLD_NOLOAD);
    dlerror();
    errno = error;
}

/* Every way of starting Open MPI calls this function of its support library. Refusing here rather
 * than at load time spares tools that are linked with Open MPI and never start it. */
__attribute__((visibility("default"))) int opal_init_util(int *count, char ***arguments);

int opal_init_util(int *count, char ***arguments) {
    (void)count, (void)arguments;
    dprintf(STDERR_FILENO,
            "weft: %s uses Open MPI, whose binary interface Weft does not have. Take a build for "
            "MPICH or for the MPI standard ABI, or build it with Weft's mpicc.\n",
            program_invocation_name);
    _exit(1);
}
