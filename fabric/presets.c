#include "fabric/presets.h"

#include "base/bytes.h"
#include "base/settings.h"
#include "fabric/environment.h"
#include "fabric/kernel.h"
#include "fabric/limits.h"
#include "fabric/rdma.h"

#include <pthread.h>
#include <stdio.h>

/* rxm's defaults: the entries of its shared receive queue, and of each peer's send queue. */
enum { SHARED_RECEIVES = 4096, SENDS_PER_PEER = 128 };

/* One for the process, like the environment itself. */
static struct {
    pthread_mutex_t lock;
    unsigned depth;
    bool user_controls_cache;
} in_force = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* rxm has one variable for this, over verbs and over TCP. Each entry takes 16 KiB. */
static const char *receive_queue_preset(void) {
    enum { AMPLE_LOCKED_MEMORY = 256 << 20 };
    if (!weft_rdma_has_devices()) return "FI_OFI_RXM_MSG_RX_SIZE=128";
    /* These fit the first lot of buffers that rxm pins. */
    return weft_limits_locked_memory() < AMPLE_LOCKED_MEMORY ? "FI_OFI_RXM_MSG_RX_SIZE=896" : NULL;
}

static void add_to_environment(size_t universe) {
    const char *presets[WEFT_MOST_PRESETS] = {
        /* Two libraries that libfabric links would turn a crash into exit status 1 and a file. */
        "IPATH_NO_BACKTRACE=1", "HFI_NO_BACKTRACE=1",
        /* Over verbs, rxm would pin 2 MiB of receive buffers for each peer. */
        "FI_OFI_RXM_USE_SRX=1",
        /* Only a limit, which all peers share: stopped ones must not reach it between them. */
        "FI_OFI_RXM_TX_SIZE=65536",
        /* rxm looks for new connections only every 10 ms, and we cannot sleep while one waits. */
        "FI_OFI_RXM_CM_PROGRESS_INTERVAL=1000"};
    size_t count = 0;
    while (presets[count]) count++;
    const char *receive_queue = receive_queue_preset();
    if (receive_queue) presets[count++] = receive_queue;
    /* verbs would read the kernel's whole symbol table before it finds that it has no device. */
    if (!weft_rdma_has_devices()) presets[count++] = "FI_PROVIDER=" WEFT_WITHOUT_VERBS;
    char universe_preset[48];
    snprintf(universe_preset, sizeof universe_preset, "FI_UNIVERSE_SIZE=%zu", universe);
    if (universe) presets[count++] = universe_preset;
    /* libfabric's monitors miss some changes of memory, so its cache could give old data. */
    if (!in_force.user_controls_cache) {
        presets[count++] = "FI_MR_CACHE_MAX_COUNT=0";
        presets[count++] = "FI_MR_CACHE_MONITOR=disabled";
    }
    /* After a fork, an older kernel would leave the pinned pages to the child. */
    if (!weft_kernel_is_at_least(5, 12)) {
        presets[count++] = "RDMAV_FORK_SAFE=1";
        presets[count++] = "CXI_FORK_SAFE=1";
    }
    /* A send that is staged completes before it has left, and then waits for the next poll. */
    if (!weft_settings.helper) {
        presets[count++] = "FI_TCP_STAGING_SBUF_SIZE=0";
        presets[count++] = "FI_NET_STAGING_SBUF_SIZE=0";
    }
    weft_environment_add_presets(presets, count);
}

void weft_presets_add(size_t universe) {
    pthread_mutex_lock(&in_force.lock);
    if (in_force.depth++ == 0) {
        in_force.user_controls_cache =
            getenv("FI_MR_CACHE_MAX_COUNT") || getenv("FI_MR_CACHE_MONITOR");
        add_to_environment(universe);
    }
    pthread_mutex_unlock(&in_force.lock);
}

void weft_presets_remove(void) {
    pthread_mutex_lock(&in_force.lock);
    if (--in_force.depth == 0) weft_environment_remove_presets();
    pthread_mutex_unlock(&in_force.lock);
}

bool weft_presets_user_controls_cache(void) {
    pthread_mutex_lock(&in_force.lock);
    bool controls = in_force.user_controls_cache;
    pthread_mutex_unlock(&in_force.lock);
    return controls;
}

static size_t size_from(const char *variable, size_t otherwise) {
    const char *text = getenv(variable);
    size_t size = text ? strtoul(text, NULL, 0) : 0;
    return size ? size : otherwise;
}

/* rxm gives its completion queue room for all receives, and for the sends to this many peers. The
 * endpoint cannot be opened if the device has no queue of that size. */
size_t weft_presets_universe(size_t job_size) {
    enum { FITS_ANY_DEVICE = 64, LIBFABRIC_DEFAULT = 1024 };
    if (job_size <= FITS_ANY_DEVICE) return job_size;
    size_t entries = weft_rdma_most_completions();
    size_t receives = size_from("FI_OFI_RXM_MSG_RX_SIZE", SHARED_RECEIVES);
    size_t sends = size_from("FI_OFI_RXM_MSG_TX_SIZE", SENDS_PER_PEER);
    size_t most = entries > receives + sends ? (entries - receives) / sends : LIBFABRIC_DEFAULT;
    return weft_min(job_size, most);
}
