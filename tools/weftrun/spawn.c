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

/* A heap of the hosts that may take more ranks, with the next to get one on top. */
struct vacancies {
    struct vacancy {
        int host;
        int64_t load;
        int64_t slots;
        int max_ranks;
    } * items;
    int count;
};

/* Free slots are filled in order. Beyond them, the hosts are loaded in proportion to their slots.
 */
static bool goes_first(const struct vacancy *one, const struct vacancy *other) {
    bool has_free_slot = one->load < one->slots;
    if (has_free_slot != (other->load < other->slots)) return has_free_slot;
    int64_t excess = has_free_slot ? 0 : one->load * other->slots - other->load * one->slots;
    return excess ? excess < 0 : one->host < other->host;
}

static void sift_down(struct vacancies *heap, int at) {
    struct vacancy *items = heap->items;
    struct vacancy moving = items[at];
    for (int child; (child = 2 * at + 1) < heap->count; at = child) {
        if (child + 1 < heap->count && goes_first(&items[child + 1], &items[child])) child++;
        if (!goes_first(&items[child], &moving)) break;
        items[at] = items[child];
    }
    items[at] = moving;
}

static struct vacancies find_vacancies(const struct hosts *hosts, const int *load) {
    struct vacancies heap = {allocate((size_t)hosts->count, sizeof *heap.items), 0};
    for (int host = 0; host < hosts->count; host++) {
        const struct host *item = &hosts->items[host];
        if (!item->max_ranks || load[host] < item->max_ranks)
            heap.items[heap.count++] =
                (struct vacancy){host, load[host], host_capacity(item), item->max_ranks};
    }
    for (int at = heap.count / 2 - 1; at >= 0; at--) sift_down(&heap, at);
    return heap;
}

static bool place_anywhere(struct vacancies *heap, int size, int *host_of_rank,
                           struct problem *problem) {
    for (int rank = 0; rank < size; rank++) {
        if (heap->count == 0) return refuse(problem, "the hosts' max_slots are used up");
        struct vacancy *top = &heap->items[0];
        host_of_rank[rank] = top->host;
        if (++top->load == top->max_ranks) *top = heap->items[--heap->count];
        sift_down(heap, 0);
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

static bool place_programs(struct job *job, struct vacancies *vacancies, char *const *words,
                           struct problem *problem) {
    const struct programs *programs = &job->options.programs;
    int *next = job->host_of_rank = allocate((size_t)job->options.size, sizeof(int));
    while (!word_value(*words, "program")) words++;
    for (int i = 0; i < programs->count; next += programs->items[i++].size) {
        const char *list = NULL;
        for (words++; *words && !word_value(*words, "program"); words++)
            if (!list) list = word_value(*words, "hosts");
        int size = programs->items[i].size;
        if (list ? !place_on_named_hosts(&job->options.hosts, list, size, next, problem)
                 : !place_anywhere(vacancies, size, next, problem))
            return false;
    }
    return true;
}

bool spawn_prepare(struct job *job, const struct job *first, char *const *words, const int *load,
                   struct problem *problem) {
    /* Nothing tells which cores the other jobs leave free, so the ranks are not bound. */
    *job = (struct job){.options.placement.bind_to = BIND_TO_NONE,
                        .in_allocation = first->in_allocation,
                        .is_spawned = true};
    struct options *options = &job->options;
    options->universe_size = first->options.universe_size;
    options->fan_out = first->options.fan_out;
    words_add_all(&options->ssh, &first->options.ssh);
    words_add_all(&options->variables, &first->options.variables);
    for (int i = 0; i < first->options.hosts.count; i++)
        if (!hosts_add(&options->hosts, first->options.hosts.items[i], problem)) return false;
    if (!read_programs(&options->programs, words, problem) ||
        !programs_count_ranks(&options->programs, &options->size, problem))
        return false;
    int nodes = first->options.virtual_nodes;
    options->virtual_nodes = nodes < options->size ? nodes : options->size;
    struct vacancies vacancies = find_vacancies(&first->options.hosts, load);
    bool good = place_programs(job, &vacancies, words, problem);
    free(vacancies.items);
    return good;
}
