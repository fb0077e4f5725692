/* The values of the WEFT_* variables. settings_table.c defines and documents them. */
#ifndef WEFT_BASE_SETTINGS_H
#define WEFT_BASE_SETTINGS_H

#include "weft/common.h"

struct weft_port_range {
    uint16_t low; /* 0 for any port */
    uint16_t high;
};

/* Times are in nanoseconds and sizes in bytes. Unset text is "". */
struct weft_settings {
    /* The job */
    int thread_level; /* -1 for what the program asks */
    uint64_t start_timeout;
    uint64_t exit_timeout;
    uint64_t host_timeout;
    bool exit_sync;
    bool barrier_flush;
    uint64_t port_timeout;
    const char *name_directory;

    /* Seeing what happens */
    int log_level;
    bool report_start;
    bool report_counters;
    uint64_t report_wait; /* 0 for never */
    int report_signal;    /* 0 for none */
    int debug_rank;       /* -1 for none */
    int debug_at;

    /* Dispatch */
    uint64_t network_depth;
    uint64_t spin_time;
    bool helper;
    uint64_t helper_delay;

    /* Shared memory */
    uint64_t shm_queue_size;
    bool shm_direct;
    bool single_copy;
    uint64_t single_copy_threshold;

    /* Fabric */
    const char *provider;
    const char *fabric_library;
    const char *interface;
    uint64_t rails;
    struct weft_port_range port_range;
    uint64_t connect_timeout;
    uint64_t direct_threshold;
    size_t registration_cache;
    bool strict_registration;
    bool tcp_pacing;

    /* Messages */
    uint64_t eager_threshold;
    uint64_t unmatched_memory;

    /* Collectives */
    const char *collective_algorithms;
    uint64_t collective_buffer;
    bool reproducible_sums;

    /* Windows */
    uint64_t fragment_size;
    uint64_t fragment_memory;
    uint64_t lock_queue_entries;
    uint64_t lock_queue_memory;
    bool lock_gate;
    uint64_t lock_gate_timeout; /* 0 for never */
    int vector_instructions;
};

enum { WEFT_DEFAULT_NETWORK_DEPTH = 32 };

enum weft_debug_at { WEFT_DEBUG_AT_START, WEFT_DEBUG_AT_ERROR };
enum weft_vectors {
    WEFT_VECTORS_AUTO,
    WEFT_VECTORS_BASELINE,
    WEFT_VECTORS_AVX2,
    WEFT_VECTORS_AVX512
};

/* Holds the defaults until weft_settings_load. Constant once start-up has finished. */
extern struct weft_settings weft_settings __attribute__((visibility("hidden")));

/* Reads the environment. A bad value fails with its name, the value and what is allowed. */
weft_status weft_settings_load(void);

/* The same from a list of "NAME=value" that ends with null. An empty value counts as unset. */
weft_status weft_settings_load_from(char *const *environment);

/* The load of start-up: the environment, then what the program wrote, which it can no longer do.
 * `network_depth`, unless it is 0, replaces that setting's default. */
weft_status weft_settings_settle(unsigned network_depth);

/* Whether the last load found a value for a field, such as &weft_settings.network_depth. */
bool weft_setting_given(const void *field);

/* Logs a warning, with the nearest real name, for each WEFT_* variable that is no setting. */
void weft_settings_warn_unknown(void);

/* The settings that must be the same on all ranks, as plain bytes to send to the others. */
struct weft_settings_digest {
    uint64_t values[8];
};

void weft_settings_digest(struct weft_settings_digest *digest);

/* Fails with WEFT_ERR_MISMATCH, naming the setting, both ranks and both values. */
weft_status weft_settings_compare(int rank_a, const struct weft_settings_digest *a, int rank_b,
                                  const struct weft_settings_digest *b);

#endif
