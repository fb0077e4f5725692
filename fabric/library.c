#include "fabric/library.h"

#include "base/bytes.h"
#include "base/error.h"
#include "base/settings.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

struct weft_libfabric weft_libfabric;

static char universe_size[16];

static struct preset {
    const char *name;
    const char *value;
    const char *unless; /* another variable by which the user has taken this decision */
    bool applied;
} presets[] = {
    /* Two libraries that libfabric links would turn a crash into exit status 1 and a file. */
    {.name = "IPATH_NO_BACKTRACE", .value = "1"},
    {.name = "HFI_NO_BACKTRACE", .value = "1"},
    /* A cached registration outlives munmap unless libfabric sees every such call. */
    {.name = "FI_MR_CACHE_MAX_COUNT", .value = "0", .unless = "FI_MR_CACHE_MONITOR"},
    {.name = "FI_MR_CACHE_MONITOR", .value = "disabled", .unless = "FI_MR_CACHE_MAX_COUNT"},
    /* Over TCP, rxm would set aside 4096 buffers of 16 KiB. */
    {.name = "FI_OFI_RXM_MSG_RX_SIZE", .value = "128"},
    /* rxm looks for new connections only every 10 ms, and we cannot sleep while one waits. */
    {.name = "FI_OFI_RXM_CM_PROGRESS_INTERVAL", .value = "1000"},
    /* rxm sizes its completion queue by this, and small devices refuse the default. */
    {.name = "FI_UNIVERSE_SIZE", .value = universe_size},
};

enum { PRESETS = sizeof presets / sizeof *presets };

static void apply_presets(int job_size) {
    snprintf(universe_size, sizeof universe_size, "%zu", weft_min((size_t)job_size, 1024));
    for (struct preset *preset = presets; preset < presets + PRESETS; preset++)
        preset->applied = !getenv(preset->name) && !(preset->unless && getenv(preset->unless));
    for (struct preset *preset = presets; preset < presets + PRESETS; preset++)
        if (preset->applied) setenv(preset->name, preset->value, 0);
}

void weft_libfabric_end_setup(void) {
    for (struct preset *preset = presets; preset < presets + PRESETS; preset++) {
        if (preset->applied) unsetenv(preset->name);
        preset->applied = false;
    }
}

/* Constructors of libraries that libfabric links install handlers of their own. */
static void *open_keeping_signal_handlers(const char *path) {
    enum { STANDARD_SIGNALS = 32 };
    struct sigaction before[STANDARD_SIGNALS];
    for (int number = 1; number < STANDARD_SIGNALS; number++)
        sigaction(number, NULL, &before[number]);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    for (int number = 1; number < STANDARD_SIGNALS; number++) {
        struct sigaction after;
        sigaction(number, NULL, &after);
        if (after.sa_handler != before[number].sa_handler) sigaction(number, &before[number], NULL);
    }
    return library;
}

/* These symbol versions have the structures of the 1.17 headers, which later ones only extend. */
static bool find_functions(void *library, struct weft_libfabric *found) {
    *(void **)&found->version = dlvsym(library, "fi_version", "FABRIC_1.0");
    *(void **)&found->getinfo = dlvsym(library, "fi_getinfo", "FABRIC_1.3");
    *(void **)&found->dupinfo = dlvsym(library, "fi_dupinfo", "FABRIC_1.3");
    *(void **)&found->freeinfo = dlvsym(library, "fi_freeinfo", "FABRIC_1.3");
    *(void **)&found->fabric = dlvsym(library, "fi_fabric", "FABRIC_1.1");
    *(void **)&found->strerror = dlvsym(library, "fi_strerror", "FABRIC_1.0");
    return found->version && found->getinfo && found->dupinfo && found->freeinfo && found->fabric &&
           found->strerror;
}

weft_status weft_libfabric_begin_setup(int job_size) {
    apply_presets(job_size);
    if (weft_libfabric.getinfo) return WEFT_OK;

    const char *path =
        *weft_settings.fabric_library ? weft_settings.fabric_library : "libfabric.so.1";
    void *library = open_keeping_signal_handlers(path);
    if (!library)
        return weft_fail(WEFT_ERR_NETWORK,
                         "cannot load libfabric, which a job on several nodes needs: %s; "
                         "install it, or name it with WEFT_FABRIC_LIBRARY",
                         dlerror());
    struct weft_libfabric found;
    if (!find_functions(library, &found) || found.version() < WEFT_FABRIC_API)
        return weft_fail(WEFT_ERR_NETWORK,
                         "%s is not libfabric 1.17 or later; name another with WEFT_FABRIC_LIBRARY",
                         path);
    weft_libfabric = found;
    return WEFT_OK;
}
