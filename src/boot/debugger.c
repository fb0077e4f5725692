/* A rank may be held in the signal handler of a crash, so nothing here allocates or uses stdio. */
#include "boot/debugger.h"

#include "base/clock.h"
#include "base/log.h"
#include "boot/boot.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { POLL_NS = 50000000 };

static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
static struct sigaction actions_before[NSIG];

static bool is_chosen(enum weft_debug_at point) {
    return weft_settings.debug_rank == weft_boot.rank && weft_settings.debug_at == (int)point;
}

static bool is_traced(void) {
    char status[1024] = "";
    int file = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
    if (file < 0) return false;
    ssize_t length = read(file, status, sizeof status - 1);
    close(file);
    return length > 0 && !strstr(status, "\nTracerPid:\t0\n");
}

void weft_hold_for_debugger(enum weft_debug_at point) {
    if (!is_chosen(point)) return;
    /* Under Yama, only an ancestor could attach otherwise. */
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY, 0, 0, 0);
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    weft_report("held until a debugger attaches, on host %s as pid %d: gdb -p %d", host,
                (int)getpid(), (int)getpid());
    while (!is_traced()) weft_sleep_ns(POLL_NS);
}

static void on_crash(int number) {
    weft_report("crashed with signal %d", number);
    weft_hold_for_debugger(WEFT_DEBUG_AT_ERROR);
    sigaction(number, &actions_before[number], NULL);
    raise(number);
}

void weft_hold_on_crashes(void) {
    if (!is_chosen(WEFT_DEBUG_AT_ERROR)) return;
    struct sigaction action = {.sa_handler = on_crash, .sa_flags = SA_ONSTACK};
    for (size_t i = 0; i < sizeof crashes / sizeof *crashes; i++)
        sigaction(crashes[i], &action, &actions_before[crashes[i]]);
}
