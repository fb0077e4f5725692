/* Doing what ranks ask for beyond PMI; see boot/request.h. */
#include "head.h"
#include "spawn.h"

#include <stdlib.h>
#include <string.h>

/* How many ranks of all jobs run on each of the user's hosts. */
static int *measure_load(const struct head *head) {
    int host_count = head->runs->link_count;
    int *load = allocate((size_t)host_count, sizeof *load);
    for (const struct run *run = head->runs; run; run = run->next)
        for (int rank = 0; rank < run->pmi.size; rank++)
            if (!run->ended[rank] && run->job->host_of_rank[rank] < host_count)
                load[run->job->host_of_rank[rank]]++;
    return load;
}

static int count_ranks(const struct head *head) {
    int count = 0;
    for (const struct run *run = head->runs; run; run = run->next)
        for (int rank = 0; rank < run->pmi.size; rank++) count += !run->ended[rank];
    return count;
}

static bool spawn(struct run *parent, int rank, char *const *words, struct problem *problem) {
    struct head *head = parent->head;
    const char *port = word_value(words[0], "spawn");
    if (parent->verdict.ending || head->interrupt) return refuse(problem, "the job is ending");
    if (strlen(port) >= sizeof parent->pmi.parent_port || strpbrk(port, " \n"))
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
    struct run *run = run_open(head, job);
    memcpy(run->pmi.parent_port, port, strlen(port) + 1);
    int running = count_ranks(head);
    if (run->pmi.universe_size < running) run->pmi.universe_size = running;
    run->parent = parent;
    run->parent_rank = rank;
    return true;
}

static bool note_start(struct run *run, struct problem *problem) {
    if (!run->parent) return refuse(problem, "the job that spawned this one has ended");
    pmi_answer_request(&run->parent->pmi, run->parent_rank, true, "");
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

void run_serve_request(struct run *run, int rank) {
    struct words words = pmi_take_request(&run->pmi, rank);
    struct problem problem;
    if (!word_value(words.items[0], "spawn")) {
        const char *answer = serve_at_once(run, words.items, &problem);
        pmi_answer_request(&run->pmi, rank, answer, answer ? answer : problem.text);
    } else if (!spawn(run, rank, words.items, &problem)) {
        pmi_answer_request(&run->pmi, rank, false, problem.text);
    }
    words_free(&words);
}
