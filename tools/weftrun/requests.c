/* Doing what ranks ask for beyond PMI; see boot/request.h. */
#include "head.h"
#include "spawn.h"
#include "weft/process.h"

#include <stdlib.h>
#include <string.h>

void run_answer(struct run *run, int rank, bool granted, const char *text) {
    run_send_to_rank(run, (struct message){.type = MESSAGE_ANSWER,
                                           .rank = rank,
                                           .value = granted,
                                           .bytes = text,
                                           .size = strlen(text)});
}

/* How many ranks of all jobs run on each of the user's hosts. */
static int *measure_load(const struct head *head) {
    int host_count = head->runs->job->options.hosts.count;
    int *load = allocate((size_t)host_count, sizeof *load);
    for (const struct run *run = head->runs; run; run = run->next)
        for (int rank = 0; rank < run->plan.job_size; rank++)
            if (!run->ended[rank] && run->job->host_of_rank[rank] < host_count)
                load[run->job->host_of_rank[rank]]++;
    return load;
}

static int count_ranks(const struct head *head) {
    int count = 0;
    for (const struct run *run = head->runs; run; run = run->next)
        for (int rank = 0; rank < run->plan.job_size; rank++) count += !run->ended[rank];
    return count;
}

static bool spawn(struct run *parent, int rank, char *const *words, struct problem *problem) {
    struct head *head = parent->head;
    const char *port = word_value(words[0], "spawn");
    if (parent->verdict.ending || head->interrupt) return refuse(problem, "the job is ending");
    if (strlen(port) >= WEFT_PORT_NAME_SIZE || strpbrk(port, " \n"))
        return refuse(problem, "the parents' port has no proper name");
    struct job *job = allocate(1, sizeof *job);
    int *load = measure_load(head);
    bool good = spawn_prepare(job, head->runs->job, words + 1, load, problem);
    free(load);
    if (!good) {
        job_free(job);
        free(job);
        return false;
    }
    int running = count_ranks(head) + job->options.size;
    if (job->options.universe_size < running) job->options.universe_size = running;
    struct run *run = run_open(head, job, port);
    run->parent = parent;
    run->parent_rank = rank;
    return true;
}

static bool note_start(struct run *run, struct problem *problem) {
    if (!run->parent) return refuse(problem, "the job that spawned this one has ended");
    run_answer(run->parent, run->parent_rank, true, "");
    run->parent = NULL;
    return true;
}

/* Returns the answer, or null for a refusal. */
static const char *serve_at_once(struct run *run, char *const *words, struct problem *problem) {
    struct names *names = &run->head->names;
    const char *name, *port = word_value(words[1], "port");
    if (word_value(words[0], "started")) return note_start(run, problem) ? "" : NULL;
    if ((name = word_value(words[0], "lookup"))) return names_look_up(names, name, problem);
    if ((name = word_value(words[0], "publish")) && port)
        return names_publish(names, name, port, run->number, problem) ? "" : NULL;
    if ((name = word_value(words[0], "unpublish")) && port)
        return names_unpublish(names, name, port, problem) ? "" : NULL;
    refuse(problem, "this weftrun does not know the request '%.64s'", words[0]);
    return NULL;
}

bool run_serve_request(struct run *run, const struct message *message) {
    if (message->size == 0 || message->bytes[message->size - 1] != '\0') return false;
    struct words words = {0};
    size_t at = 0;
    do words_add(&words, message->bytes + at);
    while ((at += strlen(message->bytes + at) + 1) < message->size);
    int rank = message->rank;
    struct problem problem;
    if (!word_value(words.items[0], "spawn")) {
        const char *answer = serve_at_once(run, words.items, &problem);
        run_answer(run, rank, answer, answer ? answer : problem.text);
    } else if (!spawn(run, rank, words.items, &problem)) {
        run_answer(run, rank, false, problem.text);
    }
    words_free(&words);
    return true;
}
