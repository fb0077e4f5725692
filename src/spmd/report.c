/* The reports that settings ask for. */
#include "base/counters.h"
#include "base/log.h"
#include "boot/boot.h"
#include "boot/exchange.h"
#include "dispatch/dispatch.h"
#include "fabric/fabric.h"
#include "spmd/job.h"
#include "weft.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static void report_routes(void) {
    for (int peer = 0; peer < weft_boot.size; peer++) {
        char route[256] = "shm";
        if (peer == weft_boot.rank) continue;
        if (weft_transport_to(weft_runtime.worker, peer) == weft_runtime.network)
            weft_fabric_describe_route(weft_runtime.network, peer, route, sizeof route);
        struct weft_node_place place;
        weft_exchange_place_of(peer, &place);
        weft_report("route to rank %d on %s: %s", peer, place.host, route);
    }
}

void weft_report_start(void) {
    if (!weft_settings.report_start) return;
    struct weft_node_place place;
    weft_exchange_place_of(weft_boot.rank, &place);
    weft_report("started by %s on %s as pid %d: %d ranks on %d nodes; node %d, local rank %d of %d",
                weft_boot.launcher->name, place.host, (int)getpid(), weft_boot.size,
                weft_runtime.node_count, weft_runtime.node_of[weft_boot.rank],
                weft_runtime.local_rank, weft_runtime.local_size);
    report_routes();
}

static void print_counters(const uint64_t *total, const uint64_t *least, const uint64_t *most) {
    weft_report("%-28s %15s %15s %15s", "counter", "job total", "rank minimum", "rank maximum");
    for (size_t i = 0; i < WEFT_COUNTERS; i++)
        if (most[i] > 0)
            weft_report("%-28s %15" PRIu64 " %15" PRIu64 " %15" PRIu64, weft_counter_name(i),
                        total[i], least[i], most[i]);
    if (total[WEFT_COUNT_FRAGMENTS] > 0)
        weft_report("%-28s %15.1f", "operations per fragment",
                    (double)total[WEFT_COUNT_FRAGMENT_OPERATIONS] /
                        (double)total[WEFT_COUNT_FRAGMENTS]);
}

void weft_report_counters(void) {
    static const weft_op operations[] = {WEFT_SUM, WEFT_MIN, WEFT_MAX};
    uint64_t mine[WEFT_COUNTERS];
    uint64_t job[3][WEFT_COUNTERS];
    for (size_t i = 0; i < WEFT_COUNTERS; i++) mine[i] = weft_counters[i];
    for (size_t i = 0; i < 3; i++)
        if (weft_allreduce(weft_world(), mine, job[i], WEFT_COUNTERS, WEFT_UINT64, operations[i]))
            return;
    if (weft_boot.rank == 0) print_counters(job[0], job[1], job[2]);
}

static struct sigaction action_before;

static void on_report_signal(int number) {
    (void)number;
    int error = errno;
    weft_report_waits(weft_runtime.worker);
    errno = error;
}

void weft_report_signal_start(void) {
    struct sigaction action = {.sa_handler = on_report_signal, .sa_flags = SA_RESTART};
    if (weft_settings.report_signal)
        sigaction(weft_settings.report_signal, &action, &action_before);
}

void weft_report_signal_stop(void) {
    if (!weft_settings.report_signal) return;
    /* A signal meant for ranks that still wait must not kill one that has finished. */
    if (action_before.sa_handler == SIG_DFL) action_before.sa_handler = SIG_IGN;
    sigaction(weft_settings.report_signal, &action_before, NULL);
}
