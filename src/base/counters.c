#include "base/counters.h"

#include "base/error.h"
#include "weft/counters.h"

#include <string.h>

_Atomic uint64_t weft_counters[WEFT_COUNTERS];

static const struct {
    const char *name;
    const char *description;
} table[WEFT_COUNTERS] = {
    [WEFT_COUNT_SHM_FRAMES_SENT] = {"shm_frames_sent", "Frames sent through shared memory"},
    [WEFT_COUNT_SHM_BYTES_SENT] = {"shm_bytes_sent", "Bytes in frames sent through shared memory"},
    [WEFT_COUNT_SHM_FRAMES_RECEIVED] = {"shm_frames_received",
                                        "Frames received through shared memory"},
    [WEFT_COUNT_SHM_BYTES_RECEIVED] = {"shm_bytes_received",
                                       "Bytes in frames received through shared memory"},
    [WEFT_COUNT_SHM_DIRECT_TRANSFERS] = {"shm_direct_transfers",
                                         "Transfers by cross-memory attach"},
    [WEFT_COUNT_SHM_DIRECT_BYTES] = {"shm_direct_bytes", "Bytes moved by cross-memory attach"},
    [WEFT_COUNT_FABRIC_FRAMES_SENT] = {"fabric_frames_sent", "Frames sent through libfabric"},
    [WEFT_COUNT_FABRIC_BYTES_SENT] = {"fabric_bytes_sent",
                                      "Bytes in frames sent through libfabric"},
    [WEFT_COUNT_FABRIC_FRAMES_RECEIVED] = {"fabric_frames_received",
                                           "Frames received through libfabric"},
    [WEFT_COUNT_FABRIC_BYTES_RECEIVED] = {"fabric_bytes_received",
                                          "Bytes in frames received through libfabric"},
    [WEFT_COUNT_FABRIC_DIRECT_TRANSFERS] = {"fabric_direct_transfers",
                                            "RMA reads and writes through libfabric"},
    [WEFT_COUNT_FABRIC_DIRECT_BYTES] = {"fabric_direct_bytes",
                                        "Bytes moved by RMA reads and writes"},
    [WEFT_COUNT_FRAMES_DROPPED] = {"frames_dropped", "Frames dropped as foreign or malformed"},
    [WEFT_COUNT_CREDIT_FRAMES] = {"credit_frames", "Frames sent only to return credit"},
    [WEFT_COUNT_CREDIT_STALLS] = {"credit_stalls", "Times that a send had to wait for credit"},
    [WEFT_COUNT_FRAGMENTS] = {"fragments", "Fragments sent"},
    [WEFT_COUNT_FRAGMENT_OPERATIONS] = {"fragment_operations", "Operations packed into fragments"},
    [WEFT_COUNT_FRAGMENT_MEMORY_PEAK] = {"fragment_memory_peak",
                                         "Most bytes held in fragment buffers"},
    [WEFT_COUNT_LOCK_WAITS] = {"lock_waits", "Locks that this rank had to wait for"},
    [WEFT_COUNT_LOCK_WAIT_NS] = {"lock_wait_ns", "Time spent waiting for locks"},
    [WEFT_COUNT_LOCKS_GRANTED] = {"locks_granted", "Lock requests granted at once"},
    [WEFT_COUNT_LOCKS_QUEUED] = {"locks_queued", "Lock requests queued with their data"},
    [WEFT_COUNT_LOCKS_QUEUED_WITHOUT_DATA] = {"locks_queued_without_data",
                                              "Lock requests queued, their data dropped"},
    [WEFT_COUNT_LOCKS_DROPPED] = {"locks_dropped", "Lock requests dropped, to be retried"},
    [WEFT_COUNT_UNMATCHED_MEMORY_PEAK] = {"unmatched_memory_peak",
                                          "Most bytes held for unmatched messages"},
    [WEFT_COUNT_SLEEPS] = {"sleeps", "Times that a wait slept"},
    [WEFT_COUNT_SLEEP_NS] = {"sleep_ns", "Time that waits spent asleep"},
    [WEFT_COUNT_HELPER_TURNS] = {"helper_turns", "Times that a progress thread made progress"},
    [WEFT_COUNT_FABRIC_REGISTRATIONS] = {"fabric_registrations",
                                         "Ranges of memory registered with a network device"},
    [WEFT_COUNT_FABRIC_RESENDS] = {"fabric_resends",
                                   "Frames and pieces of direct transfers that were sent again"},
    [WEFT_COUNT_FABRIC_RESETS] = {"fabric_resets", "Broken connections that were made again"},
    [WEFT_COUNT_FABRIC_FAILOVERS] = {"fabric_failovers",
                                     "Times that a dead rail handed a peer's traffic to another"},
};

size_t weft_counter_count(void) { return WEFT_COUNTERS; }

const char *weft_counter_name(size_t index) {
    return index < WEFT_COUNTERS ? table[index].name : NULL;
}

const char *weft_counter_description(size_t index) {
    return index < WEFT_COUNTERS ? table[index].description : NULL;
}

weft_status weft_counter_read(const char *name, uint64_t *value) {
    if (!name || !value)
        return weft_fail(WEFT_ERR_ARGUMENT, "weft_counter_read: the name or the value is null");
    for (size_t i = 0; i < WEFT_COUNTERS; i++) {
        if (strcmp(name, table[i].name) != 0) continue;
        *value = atomic_load_explicit(&weft_counters[i], memory_order_relaxed);
        return WEFT_OK;
    }
    return weft_fail(WEFT_ERR_ARGUMENT, "weft_counter_read: there is no counter \"%s\"", name);
}
