#include "job.h"

#include "base/bytes.h"
#include "base/settings.h"
#include "substitute.h"

#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

int milliseconds(uint64_t nanoseconds) {
    return (int)weft_min((nanoseconds + 999999) / 1000000, INT_MAX);
}

static const char *own_name(void) {
    static char name[HOST_NAME_MAX + 1];
    if (!name[0] && gethostname(name, sizeof name - 1) != 0) return "localhost";
    return name;
}

bool is_this_host(const char *name) {
    const char *own = own_name();
    size_t short_length = strcspn(own, ".");
    return strcasecmp(name, own) == 0 || strcasecmp(name, "localhost") == 0 ||
           strcmp(name, "127.0.0.1") == 0 || strcmp(name, "::1") == 0 ||
           (strlen(name) == short_length && strncasecmp(name, own, short_length) == 0);
}

int host_capacity(const struct host *host) {
    cpu_set_t cores;
    if (host->slots) return host->slots;
    bool is_known = is_this_host(host->name) && sched_getaffinity(0, sizeof cores, &cores) == 0;
    return is_known ? CPU_COUNT(&cores) : 1;
}

static bool size_universe(struct options *options, struct problem *problem) {
    if (options->universe_size)
        return options->universe_size >= options->size ||
               refuse(problem, "--universe-size is less than the job's %d ranks", options->size);
    int64_t room = 0;
    for (int i = 0; i < options->hosts.count; i++) room += host_capacity(&options->hosts.items[i]);
    options->universe_size = room < INT_MAX ? (int)room : INT_MAX;
    if (options->universe_size < options->size) options->universe_size = options->size;
    return true;
}

static bool find_hosts(struct job *job, struct problem *problem) {
    struct options *options = &job->options;
    const char *nodes = getenv("SLURM_JOB_NODELIST");
    job->in_allocation = nodes && *nodes;
    if (options->hosts.count > 0) return true;
    if (job->in_allocation && !options->virtual_nodes) {
        const char *counts = getenv("SLURM_TASKS_PER_NODE");
        if (!counts) counts = getenv("SLURM_JOB_CPUS_PER_NODE");
        return hosts_parse_slurm(&options->hosts, nodes, counts, problem);
    }
    if (!options->size && !options->ranks_per_host) options->size = options->default_size;
    if (!options->size && !options->ranks_per_host)
        return refuse(problem, "say how many ranks to start: weftrun -n N PROGRAM");
    /* A machine may call itself something that no hostfile could. */
    return hosts_add(&options->hosts, (struct host){.name = (char *)own_name()}, problem) ||
           hosts_add(&options->hosts, (struct host){.name = "localhost"}, problem);
}

static bool place_ranks(struct job *job, struct problem *problem) {
    struct options *options = &job->options;
    for (int i = 0; options->ranks_per_host && i < options->hosts.count; i++)
        options->hosts.items[i].slots = options->ranks_per_host;
    int64_t slots = hosts_total_slots(&options->hosts);
    if (!options->size && slots > MAX_RANKS)
        return refuse(problem, "the hosts have %lld slots, but a job has at most %d ranks; use -n",
                      (long long)slots, MAX_RANKS);
    if (!options->size) options->size = (int)slots;
    if (options->programs.count == 1) options->programs.items[0].size = options->size;
    if (options->virtual_nodes && options->hosts.count > 1)
        return refuse(problem, "--virtual-nodes splits one machine, but %d hosts are named",
                      options->hosts.count);
    if (options->virtual_nodes > options->size) options->virtual_nodes = options->size;
    job->host_of_rank = allocate((size_t)options->size, sizeof *job->host_of_rank);
    return hosts_map_ranks(&options->hosts, options->size, options->placement.map_by == MAP_BY_NODE,
                           job->host_of_rank, problem);
}

/* Those of -x come last, and so win. */
static void collect_variables(struct words *variables) {
    static const char *const passed[] = {"WEFT_", "FI_", "PATH=", "LD_LIBRARY_PATH="};
    struct words all = {0};
    for (char **variable = environ; *variable; variable++)
        for (size_t i = 0; i < sizeof passed / sizeof *passed; i++)
            if (text_starts_with(*variable, passed[i])) words_add(&all, *variable);
    words_add_all(&all, variables);
    words_free(variables);
    *variables = all;
}

bool job_prepare(struct job *job, struct problem *problem) {
    collect_variables(&job->options.variables);
    return find_hosts(job, problem) && place_ranks(job, problem) &&
           size_universe(&job->options, problem) &&
           (!job->options.mpi || substitute_mpi(&job->options, problem));
}

void job_free(struct job *job) {
    options_free(&job->options);
    free(job->host_of_rank);
}
