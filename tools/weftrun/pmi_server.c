#include "pmi_server.h"

#include "boot/pmi_line.h"
#include "boot/request.h"
#include "message.h"

#include <limits.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct request {
    struct pmi_server *server;
    int client;
    struct weft_pmi_line line;
    struct pmi_outcome *outcome;
};

void pmi_server_open(struct pmi_server *server, int size) {
    *server = (struct pmi_server){.size = size,
                                  .job_size = size,
                                  .universe_size = size,
                                  .space = "weftrun",
                                  .parent_port = ""};
    server->clients = allocate((size_t)size, sizeof *server->clients);
}

void pmi_server_close(struct pmi_server *server) {
    for (int i = 0; i < server->size; i++) {
        buffer_free(&server->clients[i].contribution);
        buffer_free(&server->clients[i].request);
    }
    free(server->clients);
    tdestroy(server->pairs, free);
    buffer_free(&server->new_pairs);
}

static int rank_of(const struct request *request) {
    return request->server->ranks ? request->server->ranks[request->client] : request->client;
}

/* Returns true, for a handler to return in turn. */
__attribute__((format(printf, 2, 3))) static bool answer(const struct request *request,
                                                         const char *format, ...) {
    char line[WEFT_PMI_LINE_MAX];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(line, sizeof line - 1, format, arguments);
    va_end(arguments);
    line[length++] = '\n';
    request->server->reply(request->server->context, request->client, line, (size_t)length);
    return true;
}

static bool serve_init(const struct request *request) {
    const struct pmi_server *server = request->server;
    long version;
    bool known = weft_pmi_number(&request->line, "pmi_version", 1, 1, &version);
    request->server->clients[request->client].progress = STARTED;
    return answer(request,
                  "cmd=response_to_init pmi_version=1 pmi_subversion=1 rc=%d weftrun=1%s%s%s",
                  known ? 0 : -1, server->has_several_hosts ? " several_hosts=1" : "",
                  *server->parent_port ? " parent=" : "", server->parent_port);
}

static bool serve_finalize(const struct request *request) {
    request->server->clients[request->client].progress = FINALIZED;
    return answer(request, "cmd=finalize_ack");
}

static bool serve_maxes(const struct request *request) {
    return answer(request, "cmd=maxes kvsname_max=256 keylen_max=%d vallen_max=%d", PMI_MAX_KEY,
                  PMI_MAX_VALUE);
}

static bool serve_space(const struct request *request) {
    return answer(request, "cmd=my_kvsname kvsname=%s", request->server->space);
}

static bool serve_appnum(const struct request *request) {
    const struct programs *programs = request->server->programs;
    return answer(request, "cmd=appnum appnum=%d",
                  programs ? programs_find(programs, rank_of(request)) : 0);
}

static bool serve_universe(const struct request *request) {
    return answer(request, "cmd=universe_size size=%d", request->server->universe_size);
}

static int compare_keys(const void *one, const void *other) { return strcmp(one, other); }

void pmi_server_store(struct pmi_server *server, const char *key, const char *value) {
    char *pair = text_format("%s%c%s", key, '\0', value);
    char **stored = tsearch(pair, &server->pairs, compare_keys);
    if (!stored) die(STATUS_FAILED, "out of memory");
    if (*stored != pair) free(*stored);
    *stored = pair;
}

size_t pmi_pair_size(const char *bytes, size_t size) {
    size_t key = strnlen(bytes, size);
    if (key == size || key > PMI_MAX_KEY) return 0;
    size_t value = strnlen(bytes + key + 1, size - key - 1);
    size_t total = key + value + 2;
    return total > size || value > PMI_MAX_VALUE || memchr(bytes, '\n', total) ? 0 : total;
}

bool pmi_server_store_all(struct pmi_server *server, const char *bytes, size_t size) {
    for (size_t one; (one = pmi_pair_size(bytes, size)); bytes += one, size -= one)
        pmi_server_store(server, bytes, bytes + strlen(bytes) + 1);
    return size == 0;
}

static bool serve_put(const struct request *request) {
    const char *key = weft_pmi_field(&request->line, "key");
    const char *value = weft_pmi_field(&request->line, "value");
    if (!key || !value || strlen(key) > PMI_MAX_KEY || strlen(value) > PMI_MAX_VALUE)
        return answer(request, "cmd=put_result rc=-1 msg=bad_key_or_value");
    pmi_server_store(request->server, key, value);
    buffer_append(&request->server->new_pairs, key, strlen(key) + 1);
    buffer_append(&request->server->new_pairs, value, strlen(value) + 1);
    return answer(request, "cmd=put_result rc=0 msg=success");
}

static bool serve_get(const struct request *request) {
    const char *key = weft_pmi_field(&request->line, "key");
    char **stored = key ? tfind(key, &request->server->pairs, compare_keys) : NULL;
    if (!stored) return answer(request, "cmd=get_result rc=-1 msg=key_not_found value=unknown");
    return answer(request, "cmd=get_result rc=0 msg=success value=%s", *stored + strlen(key) + 1);
}

void pmi_take_shares(struct pmi_server *server, struct buffer *out) {
    for (int i = 0; server->gathering && i < server->size; i++) {
        struct buffer *share = &server->clients[i].contribution;
        number_encode(out, (uint32_t)share->size);
        buffer_append(out, buffer_front(share), share->size);
        buffer_free(share);
    }
}

void pmi_release(struct pmi_server *server, const char *bytes, size_t size) {
    char *line = server->gathering ? text_format("cmd=weft_allgather_result bytes=%zu\n", size)
                                   : text_format("cmd=barrier_out\n");
    struct buffer result = {0};
    buffer_append(&result, line, strlen(line));
    buffer_append(&result, bytes, size);
    free(line);
    for (int i = 0; i < server->size; i++) server->clients[i].waiting = false;
    server->waiting = 0;
    server->reply(server->context, EVERY_RANK, buffer_front(&result), result.size);
    buffer_free(&result);
}

static bool join(const struct request *request, bool gathering, const void *bytes, size_t size) {
    struct pmi_server *server = request->server;
    struct pmi_client *client = &server->clients[request->client];
    if (client->waiting)
        return refuse(&request->outcome->problem, "two processes of that rank are starting Weft");
    if (server->waiting > 0 && server->gathering != gathering)
        return refuse(&request->outcome->problem, PMI_OTHER_WAY);
    server->gathering = gathering;
    client->waiting = true;
    buffer_append(&client->contribution, bytes, size);
    if (++server->waiting == 1) request->outcome->kind = PMI_FIRST_WAITS;
    if (server->waiting == server->size) request->outcome->kind = PMI_ALL_WAIT;
    return true;
}

static bool serve_barrier(const struct request *request) { return join(request, false, NULL, 0); }

static bool read_value(const struct request *request, char bytes[WEFT_PMI_GATHER_MAX],
                       size_t *size) {
    const char *digits = weft_pmi_field(&request->line, "value");
    *size = digits ? strlen(digits) / 2 : 0;
    if (digits && *size <= WEFT_PMI_GATHER_MAX && weft_hex_decode(digits, bytes, *size))
        return true;
    return refuse(&request->outcome->problem, "its value is not up to %d bytes in hexadecimal",
                  WEFT_PMI_GATHER_MAX);
}

static bool serve_allgather(const struct request *request) {
    char bytes[WEFT_PMI_GATHER_MAX];
    size_t size;
    return read_value(request, bytes, &size) && join(request, true, bytes, size);
}

static bool serve_piece(const struct request *request) {
    struct buffer *pieces = &request->server->clients[request->client].request;
    char bytes[WEFT_PMI_GATHER_MAX];
    size_t size;
    if (!read_value(request, bytes, &size)) return false;
    if (pieces->size + size > WEFT_REQUEST_MAX)
        return refuse(&request->outcome->problem, "it is longer than %d MiB",
                      WEFT_REQUEST_MAX >> 20);
    buffer_append(pieces, bytes, size);
    return true;
}

static bool serve_request(const struct request *request) {
    const struct buffer *pieces = &request->server->clients[request->client].request;
    request->outcome->kind = PMI_REQUEST;
    return (pieces->size > 0 && buffer_front(pieces)[pieces->size - 1] == '\0') ||
           refuse(&request->outcome->problem, "its last word has no end");
}

void pmi_answer_request(struct pmi_server *server, int client, bool granted, const char *text,
                        size_t length) {
    char digits[2 * WEFT_ANSWER_SIZE];
    weft_hex_encode(text, length < WEFT_ANSWER_SIZE ? length : WEFT_ANSWER_SIZE - 1, digits);
    answer(&(struct request){.server = server, .client = client},
           "cmd=weft_result granted=%d value=%s", granted, digits);
}

static bool read_status(const struct request *request) {
    long status;
    if (!weft_pmi_number(&request->line, "exitcode", INT_MIN, INT_MAX, &status))
        return refuse(&request->outcome->problem, "its exitcode is not a number");
    /* A status has eight bits, and 256 must not turn into success. */
    request->outcome->status = status != 0 && (status & 0xff) == 0 ? 1 : (int)(status & 0xff);
    return true;
}

static bool serve_exit(const struct request *request) {
    long origin = rank_of(request);
    if (weft_pmi_field(&request->line, "origin") &&
        !weft_pmi_number(&request->line, "origin", 0, request->server->job_size - 1, &origin))
        return refuse(&request->outcome->problem, "its origin is not a rank");
    request->outcome->kind = PMI_EXIT;
    request->outcome->origin = (int)origin;
    return read_status(request);
}

static bool serve_abort(const struct request *request) {
    request->outcome->kind = PMI_ABORT;
    request->server->clients[request->client].progress = ABORTED;
    return read_status(request);
}

static const struct {
    const char *name;
    bool (*serve)(const struct request *request);
} commands[] = {
    {"init", serve_init},
    {"finalize", serve_finalize},
    {"get_maxes", serve_maxes},
    {"get_my_kvsname", serve_space},
    {"get_appnum", serve_appnum},
    {"get_universe_size", serve_universe},
    {"put", serve_put},
    {"get", serve_get},
    {"barrier_in", serve_barrier},
    {"abort", serve_abort},
    {"weft_allgather", serve_allgather},
    {"weft_exit", serve_exit},
    {"weft_piece", serve_piece},
    {"weft_request", serve_request},
};

static bool serve_line(struct request *request, const char *bytes, size_t size) {
    char text[WEFT_PMI_LINE_MAX + 1];
    struct problem *problem = &request->outcome->problem;
    if (size == 0 || size > WEFT_PMI_LINE_MAX || bytes[size - 1] != '\n')
        return refuse(problem, "the line is longer than %d bytes", WEFT_PMI_LINE_MAX);
    memcpy(text, bytes, size);
    text[size] = '\0';
    if (!weft_pmi_parse(text, &request->line))
        return refuse(problem, "the line is not of the form cmd=NAME KEY=VALUE...");
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++)
        if (strcmp(commands[i].name, request->line.command) == 0) return commands[i].serve(request);
    return refuse(problem, "cmd=%.64s is not supported", request->line.command);
}

void pmi_serve(struct pmi_server *server, int client, const char *bytes, size_t size,
               struct pmi_outcome *outcome) {
    struct request request = {.server = server, .client = client, .outcome = outcome};
    outcome->kind = PMI_SERVED;
    if (!serve_line(&request, bytes, size)) outcome->kind = PMI_REFUSED;
}
