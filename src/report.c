/* The reports that settings ask for, and the hold for a debugger. */
#include "base/clock.h"
#include "base/counters.h"
#include "base/log.h"
#include "boot/boot.h"
#include "dispatch/dispatch.h"
#include "dispatch/progress.h"
#include "fabric/fabric.h"
#include "job.h"
#include "weft.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { DEBUGGER_POLL_NS = 50000000 };

static void report_routes(void) {
    for (int peer = 0; peer < weft_job.size; peer++) {
        char route[256] = "shm";
        if (peer == weft_job.rank) continue;
        if (!weft_is_near(peer))
            weft_fabric_describe_route(weft_job.far, peer, route, sizeof route);
        weft_report("route to rank %d on %s: %s", peer, weft_runtime.cards[peer].host, route);
    }
}

void weft_report_start(void) {
    if (!weft_settings.report_start) return;
    weft_report("started by %s on %s as pid %d: %d ranks on %d nodes; node %d, local rank %d of %d",
                weft_boot.launcher->name, weft_runtime.cards[weft_job.rank].host, (int)getpid(),
                weft_job.size, weft_runtime.node_count, weft_job.node_of[weft_job.rank],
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
    if (weft_job.rank == 0) print_counters(job[0], job[1], job[2]);
}

static struct sigaction action_before;

static void on_report_signal(int number) {
    (void)number;
    int error = errno;
    weft_request_wait_report();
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

static bool is_traced(void) {
    FILE *status = fopen("/proc/self/status", "re");
    if (!status) return false;
    char line[256];
    bool traced = false;
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "TracerPid:", 10) == 0) traced = strpbrk(line, "123456789") != NULL;
    fclose(status);
    return traced;
}

void weft_hold_for_debugger(enum weft_debug_at point) {
    if (weft_settings.debug_rank != weft_boot.rank || weft_settings.debug_at != (int)point) return;
    /* Under Yama, only an ancestor could attach otherwise. */
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY, 0, 0, 0);
    char host[WEFT_HOST_SIZE] = "";
    gethostname(host, sizeof host - 1);
    weft_report("held until a debugger attaches, on host %s as pid %d: gdb -p %d", host,
                (int)getpid(), (int)getpid());
    while (!is_traced()) weft_sleep_ns(DEBUGGER_POLL_NS);
}
