#include "plan.h"

#include "message.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static void text_encode(struct buffer *out, const char *text) {
    buffer_append(out, text, strlen(text) + 1);
}

static void words_encode(struct buffer *out, const struct words *words) {
    number_encode(out, (uint32_t)words->count);
    for (size_t i = 0; i < words->count; i++) text_encode(out, words->items[i]);
}

static void program_encode(struct buffer *out, const struct program *program) {
    number_encode(out, (uint32_t)program->size);
    text_encode(out, program->directory ? program->directory : "");
    words_encode(out, &program->command);
    words_encode(out, &program->variables);
}

void plan_encode(struct buffer *out, const struct plan *plan) {
    number_encode(out, (uint32_t)plan->job_size);
    number_encode(out, (uint32_t)plan->virtual_nodes);
    number_encode(out, (uint32_t)plan->host_timeout);
    number_encode(out, plan->report_bindings);
    number_encode(out, plan->interactive);
    number_encode(out, plan->placement.map_by);
    number_encode(out, plan->placement.bind_to);
    number_encode(out, (uint32_t)plan->placement.cores_per_rank);
    number_encode(out, (uint32_t)plan->rank_count);
    for (int i = 0; i < plan->rank_count; i++) number_encode(out, (uint32_t)plan->ranks[i]);
    text_encode(out, plan->host);
    text_encode(out, plan->directory);
    number_encode(out, (uint32_t)plan->programs.count);
    for (int i = 0; i < plan->programs.count; i++) program_encode(out, &plan->programs.items[i]);
    words_encode(out, &plan->variables);
}

/* Once something is wrong it yields only zeros and empty text. */
struct reader {
    const char *next;
    size_t left;
    bool failed;
};

static int read_number(struct reader *reader, int low, int high) {
    if (reader->left < 4) reader->failed = true;
    if (reader->failed) return 0;
    int64_t number = number_decode(reader->next);
    reader->next += 4;
    reader->left -= 4;
    reader->failed = number < low || number > high;
    return reader->failed ? 0 : (int)number;
}

static char *read_text(struct reader *reader) {
    size_t length = strnlen(reader->next, reader->left);
    if (length == reader->left) reader->failed = true;
    if (reader->failed) return text_copy("", 0);
    char *text = text_copy(reader->next, length);
    reader->next += length + 1;
    reader->left -= length + 1;
    return text;
}

static void read_words(struct reader *reader, struct words *words, int least) {
    for (int count = read_number(reader, least, INT_MAX); count > 0 && !reader->failed; count--)
        words_take(words, read_text(reader));
}

static void read_programs(struct reader *reader, struct programs *programs) {
    for (int count = read_number(reader, 1, MAX_RANKS); count > 0 && !reader->failed; count--) {
        struct program *program = programs_add(programs);
        program->size = read_number(reader, 1, MAX_RANKS);
        program->directory = read_text(reader);
        read_words(reader, &program->command, 1);
        read_words(reader, &program->variables, 0);
    }
}

bool plan_decode(const char *bytes, size_t size, struct plan *plan) {
    struct reader reader = {.next = bytes, .left = size};
    *plan = (struct plan){.job_size = read_number(&reader, 1, MAX_RANKS)};
    plan->virtual_nodes = read_number(&reader, 0, plan->job_size);
    plan->host_timeout = read_number(&reader, 0, INT_MAX);
    plan->report_bindings = read_number(&reader, 0, 1);
    plan->interactive = read_number(&reader, 0, 1);
    plan->placement.map_by = (enum map_by)read_number(&reader, 0, MAP_BY_COUNT - 1);
    plan->placement.bind_to = (enum bind_to)read_number(&reader, 0, BIND_TO_COUNT - 1);
    plan->placement.cores_per_rank = read_number(&reader, 0, MAX_RANKS);
    plan->rank_count = read_number(&reader, 1, plan->job_size);
    plan->ranks = allocate((size_t)plan->rank_count, sizeof *plan->ranks);
    for (int i = 0; i < plan->rank_count; i++)
        plan->ranks[i] = read_number(&reader, i ? plan->ranks[i - 1] + 1 : 0, plan->job_size - 1);
    plan->host = read_text(&reader);
    plan->directory = read_text(&reader);
    read_programs(&reader, &plan->programs);
    read_words(&reader, &plan->variables, 0);
    return !reader.failed && reader.left == 0;
}

void plan_free(struct plan *plan) {
    free(plan->ranks);
    free(plan->host);
    free(plan->directory);
    programs_free(&plan->programs);
    words_free(&plan->variables);
    *plan = (struct plan){0};
}
