#include "plan.h"

#include "hosts.h"
#include "message.h"
#include "pmi_server.h"
#include "weft/process.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static int last_of(const struct rank_range *range) {
    return range->first + (range->count - 1) * range->stride;
}

static void add_range(struct plan_host *host, struct rank_range range) {
    if ((host->range_count & (host->range_count - 1)) == 0)
        host->ranges = reallocate(host->ranges, 2 * (size_t)host->range_count + 1, sizeof range);
    host->ranges[host->range_count++] = range;
    host->rank_count += range.count;
}

void plan_add_rank(struct plan_host *host, int rank) {
    struct rank_range *range = host->range_count ? &host->ranges[host->range_count - 1] : NULL;
    if (range && range->count == 1) range->stride = rank - range->first;
    if (range && rank == last_of(range) + range->stride) {
        range->count++;
        host->rank_count++;
    } else {
        add_range(host, (struct rank_range){rank, 1, 1});
    }
}

struct plan plan_slice(const struct plan *plan, int first, int end) {
    struct plan slice = *plan;
    slice.first_host += first;
    slice.hosts += first;
    slice.host_count = end - first;
    slice.rank_count = 0;
    slice.ranks = NULL;
    return slice;
}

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

static void host_encode(struct buffer *out, const struct plan_host *host) {
    text_encode(out, host->name);
    number_encode(out, (uint32_t)host->range_count);
    for (int i = 0; i < host->range_count; i++) {
        number_encode(out, (uint32_t)host->ranges[i].first);
        number_encode(out, (uint32_t)host->ranges[i].stride);
        number_encode(out, (uint32_t)host->ranges[i].count);
    }
}

static void tree_encode(struct buffer *out, const struct plan *plan) {
    number_encode(out, (uint32_t)plan->fan_out);
    words_encode(out, &plan->ssh);
    text_encode(out, plan->parent);
    number_encode(out, (uint32_t)plan->first_host);
    number_encode(out, (uint32_t)plan->host_count);
    for (int i = 0; i < plan->host_count; i++) host_encode(out, &plan->hosts[i]);
}

void plan_encode(struct buffer *out, const struct plan *plan) {
    number_encode(out, (uint32_t)plan->job_size);
    number_encode(out, (uint32_t)plan->virtual_nodes);
    number_encode(out, (uint32_t)plan->host_timeout);
    number_encode(out, plan->report_bindings);
    number_encode(out, plan->interactive);
    number_encode(out, plan->takes_input);
    number_encode(out, plan->in_allocation);
    number_encode(out, plan->placement.map_by);
    number_encode(out, plan->placement.bind_to);
    number_encode(out, (uint32_t)plan->placement.cores_per_rank);
    text_encode(out, plan->directory);
    number_encode(out, (uint32_t)plan->programs.count);
    for (int i = 0; i < plan->programs.count; i++) program_encode(out, &plan->programs.items[i]);
    words_encode(out, &plan->variables);
    number_encode(out, (uint32_t)plan->universe_size);
    number_encode(out, plan->has_several_hosts);
    text_encode(out, plan->space);
    text_encode(out, plan->mapping);
    text_encode(out, plan->parent_port);
    tree_encode(out, plan);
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

/* What goes into a PMI line must fit there. */
static char *read_field(struct reader *reader, size_t longest) {
    char *text = read_text(reader);
    if (strlen(text) > longest || strpbrk(text, " \n")) reader->failed = true;
    return text;
}

static void read_host(struct reader *reader, struct plan_host *host, int job_size) {
    host->name = read_text(reader);
    for (int count = read_number(reader, 1, job_size), next = 0; count > 0; count--) {
        struct rank_range range = {.first = read_number(reader, next, job_size - 1)};
        range.stride = read_number(reader, 1, job_size);
        if (reader->failed) return;
        range.count = read_number(reader, 1, (job_size - 1 - range.first) / range.stride + 1);
        add_range(host, range);
        next = last_of(&range) + 1;
    }
}

static void read_tree(struct reader *reader, struct plan *plan) {
    plan->fan_out = read_number(reader, 1, MAX_RANKS);
    read_words(reader, &plan->ssh, 0);
    plan->parent = read_text(reader);
    plan->first_host = read_number(reader, 0, MAX_HOSTS - 1);
    int count = read_number(reader, 1, MAX_HOSTS - plan->first_host);
    plan->hosts = allocate((size_t)count, sizeof *plan->hosts);
    while (plan->host_count < count && !reader->failed)
        read_host(reader, &plan->hosts[plan->host_count++], plan->job_size);
}

static void list_own_ranks(struct plan *plan) {
    const struct plan_host *host = &plan->hosts[0];
    plan->ranks = allocate((size_t)host->rank_count, sizeof *plan->ranks);
    for (int i = 0; i < host->range_count; i++)
        for (int step = 0; step < host->ranges[i].count; step++)
            plan->ranks[plan->rank_count++] = host->ranges[i].first + step * host->ranges[i].stride;
}

bool plan_decode(const char *bytes, size_t size, struct plan *plan) {
    struct reader reader = {.next = bytes, .left = size};
    *plan = (struct plan){.job_size = read_number(&reader, 1, MAX_RANKS)};
    plan->virtual_nodes = read_number(&reader, 0, plan->job_size);
    plan->host_timeout = read_number(&reader, 0, INT_MAX);
    plan->report_bindings = read_number(&reader, 0, 1);
    plan->interactive = read_number(&reader, 0, 1);
    plan->takes_input = read_number(&reader, 0, 1);
    plan->in_allocation = read_number(&reader, 0, 1);
    plan->placement.map_by = (enum map_by)read_number(&reader, 0, MAP_BY_COUNT - 1);
    plan->placement.bind_to = (enum bind_to)read_number(&reader, 0, BIND_TO_COUNT - 1);
    plan->placement.cores_per_rank = read_number(&reader, 0, MAX_RANKS);
    plan->directory = read_text(&reader);
    read_programs(&reader, &plan->programs);
    read_words(&reader, &plan->variables, 0);
    plan->universe_size = read_number(&reader, 1, INT_MAX);
    plan->has_several_hosts = read_number(&reader, 0, 1);
    plan->space = read_field(&reader, PMI_MAX_KEY);
    plan->mapping = read_field(&reader, PMI_MAX_VALUE);
    plan->parent_port = read_field(&reader, WEFT_PORT_NAME_SIZE - 1);
    read_tree(&reader, plan);
    if (reader.failed || reader.left > 0) return false;
    list_own_ranks(plan);
    return true;
}

void plan_free(struct plan *plan) {
    free(plan->directory);
    programs_free(&plan->programs);
    words_free(&plan->variables);
    free(plan->space);
    free(plan->mapping);
    free(plan->parent_port);
    words_free(&plan->ssh);
    free(plan->parent);
    for (int i = 0; i < plan->host_count; i++) {
        free(plan->hosts[i].name);
        free(plan->hosts[i].ranges);
    }
    free(plan->hosts);
    free(plan->ranks);
    *plan = (struct plan){0};
}
