#include "fabric/library.h"

#include "base/bytes.h"
#include "base/error.h"
#include "base/settings.h"
#include "fabric/environment.h"
#include "fabric/limits.h"
#include "transport/transport.h"

#include <dlfcn.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

struct weft_libfabric weft_libfabric;

static void apply_presets(int job_size) {
    char universe[48];
    snprintf(universe, sizeof universe, "FI_UNIVERSE_SIZE=%zu", weft_min((size_t)job_size, 1024));
    const char *presets[WEFT_MOST_PRESETS] = {
        /* Two libraries that libfabric links would turn a crash into exit status 1 and a file. */
        "IPATH_NO_BACKTRACE=1", "HFI_NO_BACKTRACE=1",
        /* Over TCP, rxm would set aside 4096 buffers of 16 KiB. */
        "FI_OFI_RXM_MSG_RX_SIZE=128",
        /* Only a limit, which all peers share: stopped ones must not reach it between them. */
        "FI_OFI_RXM_TX_SIZE=65536",
        /* rxm looks for new connections only every 10 ms, and we cannot sleep while one waits. */
        "FI_OFI_RXM_CM_PROGRESS_INTERVAL=1000",
        /* rxm sizes its completion queue by this, and small devices refuse the default. */
        universe};
    size_t count = 0;
    while (presets[count]) count++;
    /* A cached registration outlives munmap unless libfabric sees every such call. */
    if (!getenv("FI_MR_CACHE_MAX_COUNT") && !getenv("FI_MR_CACHE_MONITOR")) {
        presets[count++] = "FI_MR_CACHE_MAX_COUNT=0";
        presets[count++] = "FI_MR_CACHE_MONITOR=disabled";
    }
    /* A send that is staged completes before it has left, and then waits for the next poll. */
    if (!weft_settings.helper) {
        presets[count++] = "FI_TCP_STAGING_SBUF_SIZE=0";
        presets[count++] = "FI_NET_STAGING_SBUF_SIZE=0";
    }
    weft_environment_add_presets(presets, count);
}

void weft_libfabric_end_setup(void) { weft_environment_remove_presets(); }

/* The loader lists the objects that a library brought with it after that library. */
static bool came_with(void *library, const struct sigaction *action) {
    struct link_map *object = NULL;
    void *owner = NULL;
    void *handler;
    Dl_info symbol;
    memcpy(&handler, &action->sa_handler, sizeof handler);
    if (!dladdr1(handler, &symbol, &owner, RTLD_DL_LINKMAP) ||
        dlinfo(library, RTLD_DI_LINKMAP, &object) != 0)
        return false;
    while (object && object != owner) object = object->l_next;
    return object != NULL;
}

/* Constructors of libraries that libfabric links may install handlers of their own. One that
 * another thread of the program installs meanwhile stays. */
static void *open_keeping_signal_handlers(const char *path) {
    enum { STANDARD_SIGNALS = 32 };
    struct sigaction before[STANDARD_SIGNALS];
    for (int number = 1; number < STANDARD_SIGNALS; number++)
        sigaction(number, NULL, &before[number]);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    for (int number = 1; library && number < STANDARD_SIGNALS; number++) {
        struct sigaction after;
        sigaction(number, NULL, &after);
        if (after.sa_handler != before[number].sa_handler && came_with(library, &after))
            sigaction(number, &before[number], NULL);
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
    /* Over TCP, each peer takes a descriptor on each rail. */
    weft_limits_allow_descriptors((size_t)job_size * WEFT_MAX_RAILS);
    apply_presets(job_size);
    if (weft_libfabric.getinfo) return WEFT_OK;

    const char *path =
        *weft_settings.fabric_library ? weft_settings.fabric_library : "libfabric.so.1";
    void *library = open_keeping_signal_handlers(path);
    int lack = library ? 0 : weft_limits_descriptor_error();
    if (lack) return weft_fail_errno(lack, "cannot load libfabric");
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
