#include "fabric/library.h"

#include "base/bytes.h"
#include "base/error.h"
#include "base/settings.h"
#include "fabric/limits.h"
#include "fabric/presets.h"
#include "transport/transport.h"

#include <dlfcn.h>
#include <link.h>
#include <signal.h>

struct weft_libfabric weft_libfabric;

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

static weft_status load(void) {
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
    struct weft_libfabric found = {0};
    if (!find_functions(library, &found) || found.version() < WEFT_FABRIC_API)
        return weft_fail(WEFT_ERR_NETWORK,
                         "%s is not libfabric 1.17 or later; name another with WEFT_FABRIC_LIBRARY",
                         path);
    weft_libfabric = found;
    return WEFT_OK;
}

/* libfabric reads its variables at the first query, but its libraries read theirs when loaded. */
weft_status weft_libfabric_begin_setup(int job_size) {
    /* Over TCP, each peer takes a descriptor on each rail. */
    weft_limits_allow_descriptors((size_t)job_size * WEFT_MAX_RAILS);
    weft_presets_add(0);
    weft_status status = weft_libfabric.getinfo ? WEFT_OK : load();
    size_t universe = status ? 0 : weft_presets_universe((size_t)job_size);
    weft_presets_remove();
    weft_presets_add(universe);
    return status;
}

void weft_libfabric_end_setup(void) { weft_presets_remove(); }
