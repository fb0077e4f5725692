/* Every WEFT_* variable. docs/settings.md is the output of `weft-info --markdown`. */
#include "base/settings_table.h"

#include "base/log.h"
#include "weft/job.h"

#include <signal.h>

static const struct weft_choice thread_levels[] = {
    {"unset", -1},
    {"single", WEFT_THREAD_SINGLE},
    {"funneled", WEFT_THREAD_FUNNELED},
    {"serialized", WEFT_THREAD_SERIALIZED},
    {"multiple", WEFT_THREAD_MULTIPLE},
    {0},
};

static const struct weft_choice log_levels[] = {
    {"error", WEFT_LOG_ERROR},
    {"warning", WEFT_LOG_WARNING},
    {"info", WEFT_LOG_INFO},
    {"debug", WEFT_LOG_DEBUG},
    {0},
};

static const struct weft_choice signals[] = {
    {"none", 0},          {"USR1", SIGUSR1},    {"USR2", SIGUSR2},    {"QUIT", SIGQUIT},
    {"SIGUSR1", SIGUSR1}, {"SIGUSR2", SIGUSR2}, {"SIGQUIT", SIGQUIT}, {0},
};

static const struct weft_choice debug_points[] = {
    {"start", WEFT_DEBUG_AT_START},
    {"error", WEFT_DEBUG_AT_ERROR},
    {0},
};

static const struct weft_choice vector_levels[] = {
    {"auto", WEFT_VECTORS_AUTO},
    {"baseline", WEFT_VECTORS_BASELINE},
    {"avx2", WEFT_VECTORS_AVX2},
    {"avx512", WEFT_VECTORS_AVX512},
    {0},
};

const struct weft_setting weft_setting_table[] = {
    {"WEFT_THREAD_LEVEL", &weft_settings.thread_level, WEFT_SETTING_CHOICE, .preset = "unset",
     .choices = thread_levels, .group = "The job",
     .help = "The thread level to provide, whatever the program asks for."},
    {"WEFT_START_TIMEOUT", &weft_settings.start_timeout, WEFT_SETTING_TIME, .preset = "2min",
     .min = "1ms", .max = "1000h",
     .help = "How long start-up waits for the launcher and the other ranks."},
    {"WEFT_EXIT_TIMEOUT", &weft_settings.exit_timeout, WEFT_SETTING_TIME, .preset = "10s",
     .min = "1ms", .max = "1000h",
     .help = "How long ranks get to leave after a job exit before they are killed."},
    {"WEFT_HOST_TIMEOUT", &weft_settings.host_timeout, WEFT_SETTING_TIME, .preset = "15s",
     .min = "1ms", .max = "1000h",
     .help = "How long a host may stay silent before weftrun ends the job."},
    {"WEFT_EXIT_SYNC", &weft_settings.exit_sync, WEFT_SETTING_BOOL, .preset = "no",
     .help = "Sync the file systems at a job exit."},
    {"WEFT_BARRIER_FLUSH", &weft_settings.barrier_flush, WEFT_SETTING_BOOL, .preset = "no",
     .help = "Flush the standard streams before each barrier."},
    {"WEFT_PORT_TIMEOUT", &weft_settings.port_timeout, WEFT_SETTING_TIME, .preset = "1h",
     .min = "1ms", .max = "1000h",
     .help = "How long a job that connects to a port waits to be accepted."},
    {"WEFT_NAME_DIRECTORY", &weft_settings.name_directory, WEFT_SETTING_TEXT, .preset = "",
     .help = "Where published names are kept, so that separately started jobs share them."},

    {"WEFT_LOG_LEVEL", &weft_settings.log_level, WEFT_SETTING_CHOICE, .preset = "warning",
     .choices = log_levels, .group = "Seeing what happens",
     .help = "How much the library writes to standard error."},
    {"WEFT_REPORT_START", &weft_settings.report_start, WEFT_SETTING_BOOL, .preset = "no",
     .help = "Print each rank's place and its routes at start-up."},
    {"WEFT_REPORT_COUNTERS", &weft_settings.report_counters, WEFT_SETTING_BOOL, .preset = "no",
     .help = "Print a summary of the job's counters at finalize."},
    {"WEFT_REPORT_WAIT", &weft_settings.report_wait, WEFT_SETTING_TIME, .preset = "0", .min = "0",
     .max = "1000h",
     .help = "Print what a rank waits for once it has waited this long; 0 for never."},
    {"WEFT_REPORT_SIGNAL", &weft_settings.report_signal, WEFT_SETTING_CHOICE, .preset = "none",
     .choices = signals, .help = "A signal that makes a rank print what it waits for."},
    {"WEFT_DEBUG_RANK", &weft_settings.debug_rank, WEFT_SETTING_RANK, .preset = "none",
     .help = "The rank to hold for a debugger. It prints its host and pid."},
    {"WEFT_DEBUG_AT", &weft_settings.debug_at, WEFT_SETTING_CHOICE, .preset = "start",
     .choices = debug_points, .help = "When that rank is held: at start-up, or on a fatal error."},

    {"WEFT_NETWORK_DEPTH", &weft_settings.network_depth, WEFT_SETTING_COUNT, .preset = "32",
     .min = "1", .max = "255", .must_agree = true, .group = "Dispatch",
     .help = "Frames of each kind that may be on their way to one peer. Unless it is set, "
             "several small messages on a node count as one."},
    {"WEFT_SPIN_TIME", &weft_settings.spin_time, WEFT_SETTING_TIME, .preset = "200us", .min = "0",
     .max = "1000h",
     .help = "How long a wait polls before it sleeps. Unless it is set, a rank with a core of its "
             "own on RDMA hardware polls on."},
    {"WEFT_HELPER", &weft_settings.helper, WEFT_SETTING_BOOL, .preset = "yes",
     .help = "Serve other ranks from a progress thread while the program computes."},
    {"WEFT_HELPER_DELAY", &weft_settings.helper_delay, WEFT_SETTING_TIME, .preset = "1ms",
     .min = "1us", .max = "1h",
     .help = "How long unsent work may lie before the progress thread takes it up."},

    {"WEFT_SHM_QUEUE_SIZE", &weft_settings.shm_queue_size, WEFT_SETTING_SIZE, .preset = "512K",
     .min = "128K", .max = "1G", .must_agree = true, .group = "Shared memory",
     .help = "Each rank's receive queue, rounded up to a power of two."},
    {"WEFT_SHM_DIRECT", &weft_settings.shm_direct, WEFT_SETTING_BOOL, .preset = "yes",
     .must_agree = true,
     .help = "Reach windows and locks on the node directly; no sends them through the queues."},
    {"WEFT_SINGLE_COPY", &weft_settings.single_copy, WEFT_SETTING_BOOL, .preset = "yes",
     .help = "Use cross-memory attach where the system allows it."},
    {"WEFT_SINGLE_COPY_THRESHOLD", &weft_settings.single_copy_threshold, WEFT_SETTING_SIZE,
     .preset = "32K", .min = "0", .max = "1T",
     .help =
         "Transfers on a node of this size or more use cross-memory attach; for windows, "
         "only while the target is not polling. Unless it is set, messages take the queue instead "
         "where that measures faster."},

    {"WEFT_PROVIDER", &weft_settings.provider, WEFT_SETTING_TEXT, .preset = "", .group = "Fabric",
     .help = "The libfabric provider, such as tcp or verbs. Unset, the best that all ranks have."},
    {"WEFT_FABRIC_LIBRARY", &weft_settings.fabric_library, WEFT_SETTING_TEXT, .preset = "",
     .help = "The libfabric library to load. Unset, the system's libfabric.so.1."},
    {"WEFT_INTERFACE", &weft_settings.interface, WEFT_SETTING_TEXT, .preset = "",
     .help = "The network interface or subnet, such as eth1 or 10.1.0.0/16. Unset, one that "
             "reaches the peers."},
    {"WEFT_RAILS", &weft_settings.rails, WEFT_SETTING_COUNT, .preset = "2", .min = "1", .max = "4",
     .must_agree = true,
     .help = "The most network devices that a rank uses, where it has several that are as good."},
    {"WEFT_PORT_RANGE", &weft_settings.port_range, WEFT_SETTING_PORTS, .preset = "any",
     .help = "The ports on which ranks may listen."},
    {"WEFT_CONNECT_TIMEOUT", &weft_settings.connect_timeout, WEFT_SETTING_TIME, .preset = "30s",
     .min = "1ms", .max = "1000h",
     .help = "How long a peer may be unreachable before the job ends."},
    {"WEFT_DIRECT_THRESHOLD", &weft_settings.direct_threshold, WEFT_SETTING_SIZE, .preset = "128K",
     .min = "0", .max = "1T",
     .help = "Transfers between nodes of this size or more skip the fragment buffers. Unless it is "
             "set, that is about 16K on RDMA hardware."},
    {"WEFT_REGISTRATION_CACHE", &weft_settings.registration_cache, WEFT_SETTING_SIZE,
     .preset = "1G", .min = "0", .max = "1T",
     .help = "How much memory stays registered with an RDMA device after its use; 0 for none."},
    {"WEFT_STRICT_REGISTRATION", &weft_settings.strict_registration, WEFT_SETTING_BOOL,
     .preset = "no", .help = "Register memory as RDMA hardware demands, on any provider."},
    {"WEFT_TCP_PACING", &weft_settings.tcp_pacing, WEFT_SETTING_BOOL, .preset = "no",
     .help = "Keep BBR on the job's connections, where it is the system's congestion control."},

    {"WEFT_EAGER_THRESHOLD", &weft_settings.eager_threshold, WEFT_SETTING_SIZE, .preset = "256K",
     .min = "0", .max = "1G", .group = "Messages",
     .help =
         "Messages up to this size are sent before their receive is posted, if they fit in one "
         "frame. Unless it is set, the limit is 32K on a node, and between nodes falls to that as "
         "the job grows."},
    {"WEFT_UNMATCHED_MEMORY", &weft_settings.unmatched_memory, WEFT_SETTING_SIZE, .preset = "64M",
     .min = "0", .max = "1T",
     .help =
         "Memory for messages that arrive before their receive; past it, senders hold the data."},

    {"WEFT_COLLECTIVE_ALGORITHMS", &weft_settings.collective_algorithms, WEFT_SETTING_TEXT,
     .preset = "", .must_agree = true, .group = "Collectives",
     .help = "Algorithms to use at every size, with commas between them. Unset, Weft "
             "chooses by size and shape."},
    {"WEFT_COLLECTIVE_BUFFER", &weft_settings.collective_buffer, WEFT_SETTING_SIZE, .preset = "1M",
     .min = "64K", .max = "1G", .must_agree = true,
     .help = "Each rank's shared memory for a team's collectives, rounded up to a power of two."},
    {"WEFT_REPRODUCIBLE_SUMS", &weft_settings.reproducible_sums, WEFT_SETTING_BOOL, .preset = "no",
     .must_agree = true,
     .help = "Give reductions the same bits however the ranks are placed on nodes."},

    {"WEFT_FRAGMENT_SIZE", &weft_settings.fragment_size, WEFT_SETTING_SIZE, .preset = "64K",
     .min = "256", .max = "1G", .group = "Windows",
     .help = "The size at which a fragment of small operations leaves, capped by the transport's "
             "largest frame."},
    {"WEFT_FRAGMENT_MEMORY", &weft_settings.fragment_memory, WEFT_SETTING_SIZE, .preset = "2M",
     .min = "4K", .max = "1T", .help = "Memory for a rank's fragment buffers."},
    {"WEFT_LOCK_QUEUE_ENTRIES", &weft_settings.lock_queue_entries, WEFT_SETTING_COUNT,
     .preset = "256", .min = "1", .max = "1000000",
     .help = "Lock requests that a target queues; further ones are retried."},
    {"WEFT_LOCK_QUEUE_MEMORY", &weft_settings.lock_queue_memory, WEFT_SETTING_SIZE, .preset = "1M",
     .min = "0", .max = "1T",
     .help = "Memory for the data of queued lock requests; past it, origins send the data again."},
    {"WEFT_LOCK_GATE", &weft_settings.lock_gate, WEFT_SETTING_BOOL, .preset = "yes",
     .help = "Have a window's lock-all epochs and exclusive locks take turns, so that they cannot "
             "deadlock."},
    {"WEFT_LOCK_GATE_TIMEOUT", &weft_settings.lock_gate_timeout, WEFT_SETTING_TIME, .preset = "2s",
     .min = "0", .max = "1000h",
     .help =
         "End the turns on a window when the ranks that have the turn keep another out for this "
         "long while they are blocked, or for ten times as long otherwise; 0 for never."},
    {"WEFT_VECTOR_INSTRUCTIONS", &weft_settings.vector_instructions, WEFT_SETTING_CHOICE,
     .preset = "auto", .choices = vector_levels,
     .help = "The widest instructions that reductions may use."},
};

const size_t weft_setting_count = sizeof weft_setting_table / sizeof *weft_setting_table;

_Static_assert(sizeof weft_setting_table <= WEFT_MAX_SETTINGS * sizeof *weft_setting_table,
               "raise WEFT_MAX_SETTINGS");
