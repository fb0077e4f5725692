#include "trial.h"

#include "sweep.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Marks a child, whose standard input is a socket to its parent. */
static const char MARK[] = "WEFTPERF_TRIAL";

/* What a child sends, before that many bytes. */
struct request {
    enum { GATHER, RESULT } kind;
    size_t bytes;
};

static bool send_all(int channel, const void *data, size_t bytes) {
    return send(channel, data, bytes, MSG_NOSIGNAL) == (ssize_t)bytes;
}

static bool receive_all(int channel, void *data, size_t bytes) {
    return bytes == 0 || recv(channel, data, bytes, MSG_WAITALL) == (ssize_t)bytes;
}

static bool ask(struct request request, const void *data) {
    return send_all(STDIN_FILENO, &request, sizeof request) &&
           send_all(STDIN_FILENO, data, request.bytes);
}

static int gather_through_parent(const void *mine, void *all, size_t bytes, void *context) {
    const weft_bootstrap *bootstrap = context;
    bool worked = ask((struct request){GATHER, bytes}, mine) &&
                  receive_all(STDIN_FILENO, all, bytes * (size_t)bootstrap->size);
    return worked ? 0 : -1;
}

bool is_trial(void) { return getenv(MARK); }

int trial_main(struct options *options) {
    int place[2];
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (!receive_all(STDIN_FILENO, place, sizeof place)) die("%s is set, but not by tune", MARK);
    weft_bootstrap bootstrap = {place[0], place[1], gather_through_parent, &bootstrap};
    must(weft_init(&(weft_init_options){sizeof(weft_init_options), .bootstrap = &bootstrap}));
    struct run run = {0};
    if (!sweep(options, &run, NULL)) die("%s", options->error);
    must(weft_finalize());
    for (size_t i = 0; i < run.count; i++)
        if (!ask((struct request){RESULT, sizeof *run.results}, &run.results[i])) return 1;
    free(run.results);
    return 0;
}

/* The environment without the setting, followed by room for two more entries. */
static char **environment_without(const char *setting, size_t *count) {
    size_t all = 0, length = strlen(setting);
    while (environ[all]) all++;
    char **entries = allocate((all + 3) * sizeof *entries);
    for (size_t i = 0; i < all; i++)
        if (strncmp(environ[i], setting, length) != 0 || environ[i][length] != '=')
            entries[(*count)++] = environ[i];
    return entries;
}

static pid_t start_child(const char *setting, const char *value, const char *const *arguments,
                         int channel) {
    char mark[32], assignment[128];
    size_t count = 0;
    char **environment = environment_without(setting, &count);
    snprintf(mark, sizeof mark, "%s=1", MARK);
    snprintf(assignment, sizeof assignment, "%s=%s", setting, value ? value : "");
    environment[count++] = mark;
    if (value) environment[count] = assignment;

    pid_t child;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, channel, STDIN_FILENO);
    int error = posix_spawn(&child, own_path(), &actions, NULL, (char **)arguments, environment);
    if (error) die("cannot start %s: %s", own_path(), strerror(error));
    posix_spawn_file_actions_destroy(&actions);
    free(environment);
    return child;
}

static bool serve(int channel, struct run *run) {
    struct request request;
    if (!receive_all(channel, &request, sizeof request)) return false;
    size_t total = request.bytes * (size_t)weft_size();
    char *mine = allocate(request.bytes), *all = allocate(total);
    bool worked = receive_all(channel, mine, request.bytes);
    if (worked && request.kind == RESULT) run_add(run, (struct result *)mine);
    if (worked && request.kind == GATHER) {
        must(weft_allgather(weft_world(), mine, all, request.bytes));
        must(weft_barrier(weft_world())); /* nobody needs this rank once it blocks in recv */
        worked = send_all(channel, all, total);
    }
    free(mine);
    free(all);
    return worked;
}

void run_trial(const char *setting, const char *value, const char *const *arguments,
               struct run *run) {
    int ends[2], place[2] = {weft_rank(), weft_size()}, status = 0;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        die("cannot make a socket: %s", strerror(errno));
    pid_t child = start_child(setting, value, arguments, ends[1]);
    close(ends[1]);
    if (send_all(ends[0], place, sizeof place))
        while (serve(ends[0], run)) continue;
    close(ends[0]);
    if (waitpid(child, &status, 0) != child || status != 0)
        die("the trial with %s at %s failed on rank %d", setting, value ? value : "its default",
            weft_rank());
}
