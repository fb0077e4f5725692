/* weftrun starts the ranks of a job. */
#include "agent.h"
#include "base/settings.h"
#include "branch.h"
#include "head.h"
#include "mpiexec.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Otherwise a pipe could get the number of a standard stream that the caller closed. */
static void fill_standard_streams(void) {
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0) _exit(STATUS_FAILED);
}

/* weftrun obeys the settings that the ranks will see, so those given with -x too. */
static void load_settings(const struct words *variables) {
    for (size_t i = 0; i < variables->count; i++) {
        const char *variable = variables->items[i];
        char *name = text_copy(variable, strcspn(variable, "="));
        if (text_starts_with(name, "WEFT_")) setenv(name, variable + strlen(name) + 1, 1);
        free(name);
    }
    if (weft_settings_load() != WEFT_OK) die(STATUS_FAILED, "%s", weft_error_detail());
}

int main(int argc, char **argv) {
    fill_standard_streams();
    if (argc == 2 && strcmp(argv[1], "--agent") == 0) return agent_main();
    if (argc == 3 && strcmp(argv[1], STEP_AGENT_FLAG) == 0) return branch_main_in_step(argv[2]);

    struct job job = {0};
    struct problem problem;
    int status = 0;
    bool good = is_mpiexec(argv[0]) ? mpiexec_parse(&job.options, argv + 1, &problem)
                                    : options_parse(&job.options, argv + 1, &problem);
    if (!good) die(STATUS_USAGE, "%s", problem.text);
    if (job.options.help) {
        options_print_help();
        if (is_mpiexec(argv[0])) mpiexec_print_help();
    } else if (job.options.version) {
        puts("weftrun (Weft) " WEFTRUN_VERSION);
    } else {
        load_settings(&job.options.variables);
        if (!job_prepare(&job, &problem)) die(STATUS_USAGE, "%s", problem.text);
        status = head_run(&job);
    }
    job_free(&job);
    return status;
}
