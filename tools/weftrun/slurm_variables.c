#include "slurm_variables.h"

#include "hosts.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Linux runs no program with a variable of 128 KiB. */
enum { LONGEST_LIST = 100 << 10 };

static void add_item(struct buffer *list, char *allocated_item) {
    if (list->size > 0) buffer_append(list, ",", 1);
    buffer_append(list, allocated_item, strlen(allocated_item));
    free(allocated_item);
}

static char *list_variable(const char *name, const char *list, size_t length) {
    return text_format("%s=%.*s", name, length > LONGEST_LIST ? 0 : (int)length, list);
}

static char *describe_nodes(const struct plan *plan) {
    struct words names = {0};
    for (int host = 0; host < plan->host_count; host++) words_add(&names, plan->hosts[host].name);
    char *list = slurm_node_list(&names);
    char *variable = list_variable("SLURM_STEP_NODELIST", list, strlen(list));
    free(list);
    words_free(&names);
    return variable;
}

/* "2(x3),1" */
static char *describe_counts(const struct plan *plan) {
    struct buffer list = {0};
    for (int host = 0, end = 0; host < plan->host_count; host = end) {
        int count = plan->hosts[host].rank_count;
        while (end < plan->host_count && plan->hosts[end].rank_count == count) end++;
        add_item(&list, end - host > 1 ? text_format("%d(x%d)", count, end - host)
                                       : text_format("%d", count));
    }
    char *variable = list_variable("SLURM_STEP_TASKS_PER_NODE", buffer_front(&list), list.size);
    buffer_free(&list);
    return variable;
}

void slurm_describe_job(const struct plan *plan, struct words *variables) {
    /* These describe the allocation, but srun rewrites them for its step of agents. */
    static const char *const kept[] = {
        "SLURM_NNODES",       "SLURM_JOB_NUM_NODES",   "SLURM_NODELIST", "SLURM_TASKS_PER_NODE",
        "SLURM_JOB_NODELIST", "SLURM_NTASKS_PER_NODE", "SLURM_JOB_NAME"};
    for (size_t i = 0; i < sizeof kept / sizeof *kept; i++) {
        const char *value = getenv(kept[i]);
        if (value) words_take(variables, text_format("%s=%s", kept[i], value));
    }
    words_take(variables, text_format("SLURM_NTASKS=%d", plan->job_size));
    words_take(variables, text_format("SLURM_NPROCS=%d", plan->job_size));
    words_take(variables, text_format("SLURM_STEP_NUM_TASKS=%d", plan->job_size));
    words_take(variables, text_format("SLURM_STEP_NUM_NODES=%d", plan->host_count));
    words_take(variables, describe_nodes(plan));
    words_take(variables, describe_counts(plan));
}

void slurm_describe_rank(const struct plan *plan, int index) {
    putenv(text_format("SLURM_PROCID=%d", plan->ranks[index]));
    putenv(text_format("SLURM_LOCALID=%d", index));
    putenv(text_format("SLURM_NODEID=%d", plan->first_host));
    putenv(text_format("SLURM_TASK_PID=%d", (int)getpid()));
    struct buffer list = {0};
    for (int i = 0; i < plan->rank_count; i++) add_item(&list, text_format("%d", plan->ranks[i]));
    putenv(list_variable("SLURM_GTIDS", buffer_front(&list), list.size));
    buffer_free(&list);
}
