#include "step.h"

#include "job.h"
#include "process.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HIDDEN "WEFTRUN_HIDDEN_"
#define EXTERNAL_LAUNCHER "SLURM_EXTERNAL_LAUNCHER"

/* An older Slurm gives a step the job's total of GPUs (--gpus), and refuses it if they are not all
 * on its nodes. The step then covers the allocation, and tasks without a part in the job idle. */
static bool covers_allocation(void) {
    return getenv("SLURM_GPUS") && getenv("SLURM_JOB_NUM_NODES");
}

struct words step_command(const struct words *hosts) {
    /* One task on each node, which may use all that the job has there and binds the ranks itself.
     * The head alone ends the step, whatever the site's KillOnBadExit and WaitTime say. */
    static const char *const fixed[] = {
        "srun",        "--ntasks-per-node=1",  "--whole",  "--overlap",    "--mpi=none",
        "--input=all", "--kill-on-bad-exit=0", "--wait=0", "--export=ALL", "--job-name=weftrun",
        "--quiet"};
    struct words command = {0};
    for (size_t i = 0; i < sizeof fixed / sizeof *fixed; i++) words_add(&command, fixed[i]);
    char *list = slurm_node_list(hosts);
    char *count = covers_allocation() ? text_format("%s", getenv("SLURM_JOB_NUM_NODES"))
                                      : text_format("%zu", hosts->count);
    words_take(&command, text_format("--nodes=%s", count));
    words_take(&command, text_format("--ntasks=%s", count));
    free(count);
    if (!covers_allocation()) words_take(&command, text_format("--nodelist=%s", list));
    words_take(&command, own_path());
    words_add(&command, STEP_AGENT_FLAG);
    words_take(&command, list);
    return command;
}

/* Each release of Slurm reads more variables, so this lists those that srun may see: they say
 * which cluster, job, network and container are meant. */
static bool is_srun_option(const char *variable) {
    static const char *const kept[] = {
        "SLURM_CONF=",    "SLURM_CONF_SERVER=",  "SLURM_JWT=",      "SLURM_SACK_",
        "SLURM_JOB_ID=",  "SLURM_CLUSTER_NAME=", "SLURM_JOBID=",    "SLURM_WORKING_CLUSTER=",
        "SLURM_STEPMGR=", "SLURM_NODE_ALIASES=", "SLURM_HET_SIZE=", "SLURM_SPANK_",
        "SLURM_NETWORK=", "SLURM_CONTAINER"};
    for (size_t i = 0; i < sizeof kept / sizeof *kept; i++)
        if (text_starts_with(variable, kept[i])) return false;
    return text_starts_with(variable, "SLURM_") || text_starts_with(variable, "SLURMD_") ||
           text_starts_with(variable, "SRUN_");
}

void step_hide_variables(void) {
    for (char **variable = environ; *variable; variable++)
        if (is_srun_option(*variable)) *variable = text_format(HIDDEN "%s", *variable);
    /* Newer releases then give the step all of the job's GPUs, however they were asked for. Older
     * ones would refuse the option, but ignore the variable. */
    setenv(EXTERNAL_LAUNCHER, "1", 1);
}

/* What Slurm has set for this node stays. */
static void restore_variables(void) {
    unsetenv(EXTERNAL_LAUNCHER);
    struct words hidden = {0};
    for (char **variable = environ; *variable; variable++)
        if (text_starts_with(*variable, HIDDEN) && strchr(*variable, '='))
            words_add(&hidden, *variable);
    for (size_t i = 0; i < hidden.count; i++) {
        char *value = hidden.items[i];
        const char *name = strsep(&value, "=");
        setenv(name + strlen(HIDDEN), value, 0);
        unsetenv(name);
    }
    words_free(&hidden);
}

/* srun stops passing on input if one task does not take it. */
__attribute__((noreturn)) static void idle(void) {
    char ignored[4096];
    while (read(STDIN_FILENO, ignored, sizeof ignored) > 0) continue;
    _exit(0);
}

int step_enter(const char *list, char **name) {
    restore_variables();
    struct hosts hosts = {0};
    struct problem problem;
    if (!hosts_parse_slurm(&hosts, list, NULL, &problem)) die(STATUS_USAGE, "%s", problem.text);
    const char *node = getenv("SLURMD_NODENAME");
    int task = node ? hosts_find(&hosts, node) : -1;
    /* Slurm also knows a node by its host name. */
    for (int i = 0; task < 0 && i < hosts.count; i++)
        if (is_this_host(hosts.items[i].name)) task = i;
    if (task < 0 && covers_allocation()) idle();
    if (task < 0)
        die(STATUS_FAILED, "srun started an agent on %s, which is none of %.200s",
            node ? node : "a node without a name", list);
    *name = text_format("%s", hosts.items[task].name);
    hosts_free(&hosts);
    return task;
}

void step_distribute(struct step *step) {
    struct buffer *lines = &step->link->channel.received;
    struct buffer bytes = {0};
    for (const char *end; (end = memchr(buffer_front(lines), '\n', lines->size));) {
        size_t length = (size_t)(end - buffer_front(lines));
        int task = step_line_decode(buffer_front(lines), length, &bytes);
        if (task != NO_TASK && task < step->count && step->members[task]->state != LINK_CLOSED)
            channel_receive(&step->members[task]->channel, buffer_front(&bytes), bytes.size);
        buffer_drop(&bytes, bytes.size);
        buffer_drop(lines, length + 1);
    }
    /* An agent's line can only be the end of a longer one. */
    if (lines->size > LONGEST_STEP_LINE) buffer_drop(lines, lines->size - LONGEST_STEP_LINE);
    buffer_free(&bytes);
}
