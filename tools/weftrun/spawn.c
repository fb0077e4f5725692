#include "spawn.h"

#include <stdlib.h>
#include <string.h>

static bool read_word(struct program *program, const char *word, struct problem *problem) {
    const char *value;
    if ((value = word_value(word, "ranks")))
        return text_to_count(value, &program->size) ||
               refuse(problem, "a job has 1 to %d ranks, not %s", MAX_RANKS, value);
    if ((value = word_value(word, "argument"))) {
        words_add(&program->command, value);
    } else if ((value = word_value(word, "variable"))) {
        if (!strchr(value, '=') || *value == '=')
            return refuse(problem, "the variable '%s' is not of the form NAME=VALUE", value);
        words_add(&program->variables, value);
    } else if ((value = word_value(word, "directory")) && !program->directory) {
        program->directory = text_copy(value, strlen(value));
    } else if (!word_value(word, "hosts")) {
        return refuse(problem, "the request has the unknown word '%.64s'", word);
    }
    return true;
}

static bool read_programs(struct programs *programs, char *const *words, struct problem *problem) {
    struct program *program = NULL;
    for (; *words; words++) {
        const char *path = word_value(*words, "program");
        if (path) {
            program = programs_add(programs);
            program->size = 1;
            words_add(&program->command, path);
        } else if (program && !read_word(program, *words, problem)) {
            return false;
        }
    }
    return program || refuse(problem, "no program is named");
}

/* Free slots are filled in order. Beyond them, the hosts are loaded in proportion to their slots.
 */
static int choose_host(const struct hosts *hosts, const int *load) {
    int best = -1;
    for (int host = 0; host < hosts->count; host++) {
        const struct host *item = &hosts->items[host];
        int64_t slots = host_capacity(item);
        if (item->max_ranks && load[host] >= item->max_ranks) continue;
        if (load[host] < slots) return host;
        if (best < 0 ||
            (int64_t)load[host] * host_capacity(&hosts->items[best]) < load[best] * slots)
            best = host;
    }
    return best;
}

static bool place_anywhere(const struct hosts *hosts, int *load, int size, int *host_of_rank,
                           struct problem *problem) {
    for (int rank = 0; rank < size; rank++) {
        host_of_rank[rank] = choose_host(hosts, load);
        if (host_of_rank[rank] < 0) return refuse(problem, "the hosts' max_slots are used up");
        load[host_of_rank[rank]]++;
    }
    return true;
}

static bool place_on_named_hosts(struct hosts *hosts, const char *list, int size, int *host_of_rank,
                                 struct problem *problem) {
    struct hosts named = {0};
    bool good = hosts_parse_list(&named, list, problem) &&
                hosts_map_ranks(&named, size, false, host_of_rank, problem);
    for (int rank = 0; good && rank < size; rank++) {
        struct host host = {.name = named.items[host_of_rank[rank]].name};
        good = hosts_find(hosts, host.name) >= 0 || hosts_add(hosts, host, problem);
        host_of_rank[rank] = hosts_find(hosts, host.name);
    }
    hosts_free(&named);
    return good;
}

static bool place_programs(struct job *job, const struct hosts *usual, char *const *words,
                           int *load, struct problem *problem) {
    const struct programs *programs = &job->options.programs;
    int *next = job->host_of_rank = allocate((size_t)job->options.size, sizeof(int));
    while (!word_value(*words, "program")) words++;
    for (int i = 0; i < programs->count; next += programs->items[i++].size) {
        const char *list = NULL;
        for (words++; *words && !word_value(*words, "program"); words++)
            if (!list) list = word_value(*words, "hosts");
        int size = programs->items[i].size;
        if (list ? !place_on_named_hosts(&job->options.hosts, list, size, next, problem)
                 : !place_anywhere(usual, load, size, next, problem))
            return false;
    }
    return true;
}

bool spawn_prepare(struct job *job, const struct job *first, char *const *words, int *load,
                   struct problem *problem) {
    /* Nothing tells which cores the other jobs leave free, so the ranks are not bound. */
    *job = (struct job){.options.placement.bind_to = BIND_TO_NONE,
                        .uses_srun = first->uses_srun,
                        .is_spawned = true};
    struct options *options = &job->options;
    options->universe_size = first->options.universe_size;
    words_add_all(&options->ssh, &first->options.ssh);
    words_add_all(&options->variables, &first->options.variables);
    for (int i = 0; i < first->options.hosts.count; i++)
        if (!hosts_add(&options->hosts, first->options.hosts.items[i], problem)) return false;
    if (!read_programs(&options->programs, words, problem) ||
        !programs_count_ranks(&options->programs, &options->size, problem))
        return false;
    int nodes = first->options.virtual_nodes;
    options->virtual_nodes = nodes < options->size ? nodes : options->size;
    return place_programs(job, &first->options.hosts, words, load, problem);
}
