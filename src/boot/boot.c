#include "boot/boot.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/log.h"
#include "base/settings.h"
#include "boot/pmi_line.h"

#include <limits.h>
#include <stdlib.h>

static bool exchange_failed;

static const struct weft_launcher no_launcher = {.name = "no launcher"};

struct weft_boot weft_boot = {.size = 1, .launcher = &no_launcher};

/* Variables by which launchers show that this process is one of several. */
static const struct {
    const char *variable;
    long least;
    const char *advice;
} signs_of_a_job[] = {
    {"OMPI_COMM_WORLD_SIZE", 2, "use an mpirun that offers PMIx, or weftrun"},
    {"PMI_SIZE", 2, "use a launcher that sets PMI_FD (Hydra without -pmi-port), or weftrun"},
    {"PMI_PORT", LONG_MIN, "use Hydra without -pmi-port, or weftrun"},
    {"MV2_COMM_WORLD_SIZE", 2, "use mpiexec.hydra or weftrun"},
    {"JSM_NAMESPACE_SIZE", 2, "turn on jsrun's PMIx, or use weftrun"},
    {"PALS_LOCAL_SIZE", 2, "use mpiexec --pmi=pmix, or weftrun"},
    {"PALS_RANKID", 1, "use mpiexec --pmi=pmix, or weftrun"},
    {"ALPS_APP_PE", 1, "use weftrun"},
    {"FLUX_JOB_SIZE", 2, "use flux run -o pmi=simple, or weftrun"},
    {"SLURM_STEP_NUM_TASKS", 2, "use srun --mpi=pmi2, srun --mpi=pmix or weftrun"},
};

static weft_status refuse_unknown_launcher(void) {
    for (size_t i = 0; i < sizeof signs_of_a_job / sizeof *signs_of_a_job; i++) {
        const char *value = getenv(signs_of_a_job[i].variable);
        long least = signs_of_a_job[i].least;
        long number = 0;
        if (!value || (least != LONG_MIN && !weft_parse_decimal(value, least, LONG_MAX, &number)))
            continue;
        return weft_fail(WEFT_ERR_LAUNCHER,
                         "this process is one of several (%s=%s), but its launcher offers neither "
                         "PMI_FD nor PMIx, so it cannot find the others: %s",
                         signs_of_a_job[i].variable, value, signs_of_a_job[i].advice);
    }
    return WEFT_OK;
}

static weft_status choose_launcher(const weft_bootstrap *given) {
    if (given) return weft_caller_open(given);
    /* PMI_FD comes first: weftrun may itself run under a PMIx launcher. */
    if (getenv("PMI_FD")) return weft_pmi_open();
    if (getenv("PMIX_RANK")) return weft_pmix_open();
    return refuse_unknown_launcher();
}

weft_status weft_boot_open(const weft_bootstrap *given) {
    weft_status status = choose_launcher(given);
    if (status == WEFT_OK) weft_log_set_rank(weft_boot.rank);
    exchange_failed = status != WEFT_OK;
    return status;
}

void weft_boot_note_breakdown(void) { exchange_failed = true; }

void weft_boot_close(void) {
    const struct weft_launcher *launcher = weft_boot.launcher;
    weft_boot.launcher = &no_launcher;
    if (launcher->finalize && !exchange_failed) launcher->finalize();
}

void weft_boot_disown(void) {
    if (weft_boot.launcher->disown) weft_boot.launcher->disown();
    weft_boot.launcher = &no_launcher;
}

uint64_t weft_boot_deadline(void) { return weft_clock_ns() + weft_settings.start_timeout; }

weft_status weft_boot_fail_late(void) {
    return weft_fail(WEFT_ERR_LAUNCHER,
                     "no answer from the launcher within %g s (WEFT_START_TIMEOUT): has every "
                     "rank called weft_init?",
                     (double)weft_settings.start_timeout / 1e9);
}

weft_status weft_boot_fail_garbled(void) {
    return weft_fail(WEFT_ERR_MISMATCH, "another rank's start-up data cannot be read: do all use "
                                        "the same version of Weft?");
}
