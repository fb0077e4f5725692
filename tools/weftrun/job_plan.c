/* From a job to the plan that its agents get. */
#include "job.h"

#include "base/settings.h"
#include "pmi_server.h"
#include "process_mapping.h"
#include "slurm_variables.h"
#include "tree.h"

#include <stdlib.h>
#include <unistd.h>

static void assign_ranks(const struct job *job, struct plan *plan, int *host_of_rank) {
    const struct hosts *hosts = &job->options.hosts;
    int *numbers = allocate((size_t)hosts->count, sizeof *numbers); /* counted from 1 */
    plan->hosts = allocate((size_t)hosts->count, sizeof *plan->hosts);
    for (int rank = 0; rank < plan->job_size; rank++) {
        int host = job->host_of_rank[rank];
        if (!numbers[host]) {
            plan->hosts[plan->host_count].name = text_format("%s", hosts->items[host].name);
            numbers[host] = ++plan->host_count;
        }
        host_of_rank[rank] = numbers[host] - 1;
        plan_add_rank(&plan->hosts[host_of_rank[rank]], rank);
    }
    free(numbers);
}

static void copy_programs(struct programs *to, const struct programs *from) {
    for (const struct program *item = from->items; item < from->items + from->count; item++) {
        struct program *copy = programs_add(to);
        copy->size = item->size;
        copy->directory = text_format("%s", item->directory ? item->directory : "");
        words_add_all(&copy->command, &item->command);
        words_add_all(&copy->variables, &item->variables);
    }
}

static char *or_empty(char *allocated) { return allocated ? allocated : text_copy("", 0); }

void job_plan(const struct job *job, const char *parent_port, struct plan *plan,
              int *host_of_rank) {
    const struct options *options = &job->options;
    *plan = (struct plan){.job_size = options->size,
                          .virtual_nodes = options->virtual_nodes,
                          .host_timeout = milliseconds(weft_settings.host_timeout),
                          .report_bindings = options->report_bindings,
                          .interactive = !job->is_spawned && isatty(STDOUT_FILENO),
                          .takes_input = !job->is_spawned,
                          .in_allocation = job->in_allocation,
                          .placement = options->placement,
                          .directory = or_empty(get_current_dir_name()),
                          .universe_size = options->universe_size,
                          .has_several_hosts = options->hosts.count > 1,
                          .space = text_format("weftrun_%d", (int)getpid()),
                          .parent_port = text_format("%s", parent_port),
                          .fan_out = options->fan_out ? options->fan_out : DEFAULT_FAN_OUT,
                          .parent = text_format("weftrun")};
    assign_ranks(job, plan, host_of_rank);
    /* As under Hydra, a mapping that is too long for a value is left out. Clients count the
     * terminator as part of a value. */
    plan->mapping = or_empty(process_mapping(host_of_rank, options->size, PMI_MAX_VALUE - 1));
    copy_programs(&plan->programs, &options->programs);
    words_add_all(&plan->ssh, &options->ssh);
    if (job->in_allocation) slurm_describe_job(plan, &plan->variables);
    words_add_all(&plan->variables, &options->variables);
}
