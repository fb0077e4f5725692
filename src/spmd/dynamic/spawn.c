/* Spawning a job. The parents' leader opens a port, and weftrun gives its name to the new ranks,
 * which connect to it during start-up. boot/request.h describes the requests. */
#include "base/error.h"
#include "dispatch/dispatch.h"
#include "spmd/dynamic/calls.h"
#include "spmd/dynamic/port.h"
#include "spmd/job.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void add_word(FILE *request, const char *key, const char *value) {
    fprintf(request, "%s=%s%c", key, value, '\0');
}

static void add_words(FILE *request, const char *key, const char *const *values) {
    for (; values && *values; values++) add_word(request, key, *values);
}

static weft_status add_directory(FILE *request, const char *given) {
    if (given && given[0] == '/') {
        add_word(request, "directory", given);
        return WEFT_OK;
    }
    char *own = get_current_dir_name();
    if (!own) return weft_fail_errno(errno, "cannot find the working directory for the new job");
    fprintf(request, "directory=%s%s%s%c", own, given ? "/" : "", given ? given : "", '\0');
    free(own);
    return WEFT_OK;
}

static weft_status add_program(FILE *request, const void *given, size_t index) {
    weft_program program;
    weft_status status = weft_copy_options(&program, sizeof program, given, "weft_team_spawn");
    if (status != WEFT_OK) return status;
    if (!program.path || !*program.path)
        return weft_fail(WEFT_ERR_ARGUMENT, "program %zu of the new job has no name", index);
    if (program.ranks < 1)
        return weft_fail(WEFT_ERR_ARGUMENT, "cannot spawn %d ranks of %s", program.ranks,
                         program.path);
    add_word(request, "program", program.path);
    fprintf(request, "ranks=%d%c", program.ranks, '\0');
    add_words(request, "argument", program.arguments);
    add_words(request, "variable", program.variables);
    if (program.hosts) add_word(request, "hosts", program.hosts);
    return add_directory(request, program.directory);
}

/* Returns once the new job waits at the port. */
static weft_status request_job(struct weft_worker *worker, const char *port,
                               const weft_program *programs, size_t count) {
    char *words = NULL, answer[WEFT_ANSWER_SIZE];
    size_t bytes = 0;
    FILE *request = open_memstream(&words, &bytes);
    if (!request) return weft_fail_errno(errno, "cannot describe the new job");
    add_word(request, "spawn", port);
    weft_status status = WEFT_OK;
    for (size_t i = 0; i < count && status == WEFT_OK; i++)
        status = add_program(request, (const char *)programs + i * programs->struct_size, i);
    if ((ferror(request) | fclose(request)) && status == WEFT_OK)
        status = weft_fail(WEFT_ERR_NO_MEMORY, "no memory to describe the new job");
    if (status == WEFT_OK) status = weft_ask_weftrun(worker, words, bytes, WEFT_ERR_SPAWN, answer);
    free(words);
    return status;
}

static bool stays_on_this_machine(const weft_program *programs, size_t count) {
    for (size_t i = 0; i < count; i++) {
        weft_program program;
        const void *given = (const char *)programs + i * programs->struct_size;
        if (weft_copy_options(&program, sizeof program, given, "weft_team_spawn") == WEFT_OK &&
            program.hosts)
            return false;
    }
    return !weft_boot_family()->has_several_hosts;
}

static weft_status launch(struct weft_meeting *meeting, const weft_program *programs,
                          size_t count) {
    struct weft_worker *worker = meeting->team->worker;
    if (!weft_boot.launcher->request)
        return weft_fail(WEFT_ERR_UNSUPPORTED,
                         "only weftrun can spawn processes, and this job was started with %s; run "
                         "it as weftrun -n %d PROGRAM",
                         weft_boot.launcher->name, weft_boot.size);
    if (!programs || count == 0) return weft_fail(WEFT_ERR_ARGUMENT, "the new job has no program");
    char port[WEFT_PORT_NAME_SIZE];
    weft_status status = weft_port_listen(stays_on_this_machine(programs, count), port);
    if (status != WEFT_OK) return status;
    status = request_job(worker, port, programs, count);
    if (status == WEFT_OK)
        status = weft_port_admit(worker, port, weft_boot_deadline(), &meeting->socket);
    weft_port_stop_listening(port);
    return status;
}

weft_status weft_team_spawn(weft_team *team, int leader, const weft_program *programs, size_t count,
                            weft_team **joined) {
    struct weft_meeting meeting;
    weft_status status = weft_join_begin(__func__, team, leader, joined, &meeting);
    if (status != WEFT_OK) return status;
    meeting.is_first = true;
    if (weft_is_leader(&meeting)) status = launch(&meeting, programs, count);
    return weft_join_end(__func__, &meeting, status, joined);
}

static weft_status call_parents(struct weft_worker *worker, int *socket) {
    static const char started[] = "started=";
    char answer[WEFT_ANSWER_SIZE];
    struct weft_port_name name;
    weft_status status = weft_port_name_parse(weft_boot_family()->parent_port, &name);
    if (status == WEFT_OK) status = weft_port_dial(worker, &name, weft_boot_deadline(), socket);
    if (status != WEFT_OK) return status;
    status = weft_ask_weftrun(worker, started, sizeof started, WEFT_ERR_LAUNCHER, answer);
    return status == WEFT_OK ? weft_port_await_turn(worker, &name, weft_boot_deadline(), socket)
                             : status;
}

weft_status weft_join_parents(struct weft_worker *worker) {
    if (!*weft_boot_family()->parent_port) return WEFT_OK;
    struct weft_meeting meeting;
    weft_team *team;
    weft_status status = weft_join_begin("weft_init", weft_world(), 0, &team, &meeting);
    if (status != WEFT_OK) return status;
    if (weft_is_leader(&meeting)) status = call_parents(worker, &meeting.socket);
    status = weft_join_end("weft_init", &meeting, status, &team);
    if (status == WEFT_OK) weft_runtime.dynamic.parent_team = team->id;
    return status;
}

weft_team *weft_parent_team(void) {
    if (!weft_runtime.dynamic.parent_team || weft_call_begin(__func__) != WEFT_OK) return NULL;
    weft_team *team = weft_team_of_context(weft_call_worker(), weft_runtime.dynamic.parent_team);
    if (team && team->life != WEFT_TEAM_LIVE) team = NULL;
    weft_call_end(WEFT_OK);
    return team;
}
