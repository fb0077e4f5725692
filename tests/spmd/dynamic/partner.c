/* A job that takes the steps named in its arguments; see test_jobs.py. */
#include "exercise.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static weft_team *team;
static char port[WEFT_PORT_NAME_SIZE];

static void say(const char *word, const char *text) {
    printf("%s %s\n", word, text);
    fflush(stdout);
}

static void note(weft_status status) {
    if (status == WEFT_OK) return;
    say(weft_status_name(status), weft_error_detail());
    OK(weft_finalize());
    exit(3);
}

/* The rest of the arguments, after "children", are the steps of two new ranks. */
static void spawn(char *const *arguments, const char *hosts) {
    const char *path = arguments[0];
    while (*arguments && strcmp(*arguments, "children") != 0) arguments++;
    weft_program program = {sizeof program, path, (const char *const *)arguments + 1, 2,
                            .hosts = hosts};
    note(weft_team_spawn(weft_world(), 0, &program, 1, &team));
}

/* Returns whether the step is one that joins. */
static bool join(char *const *arguments, const char *step, const char *value) {
    if (strcmp(step, "spawn") == 0) {
        spawn(arguments, value);
    } else if (strcmp(step, "open") == 0) {
        if (weft_rank() == 0) OK(weft_port_open(port));
        if (weft_rank() == 0 && value) note(weft_name_publish(value, port));
        if (weft_rank() == 0) say("port", port);
    } else if (strcmp(step, "lookup") == 0) {
        note(weft_name_lookup(value, port));
    } else if (strcmp(step, "accept") == 0) {
        note(weft_team_accept(weft_world(), 0, port, 0, &team));
    } else if (strcmp(step, "connect") == 0) {
        note(weft_team_connect(weft_world(), 0, value ? value : port, 0, &team));
    } else if (strcmp(step, "socket") == 0 && value) {
        note(weft_team_join_socket(weft_world(), 0, (int)strtol(value, NULL, 10), &team));
    } else {
        return false;
    }
    return true;
}

static bool exists(void *path) { return access(path, F_OK) == 0; }

static void act(const char *step, char *value) {
    char text[300];
    if (strcmp(step, "exercise") == 0) exercise(team);
    if (strcmp(step, "disconnect") == 0) OK(weft_team_disconnect(&team));
    if (strcmp(step, "say") == 0 && weft_rank() == 0) say("said", value);
    if (strcmp(step, "exit") == 0 && weft_rank() == 0) weft_exit(7);
    if (strcmp(step, "crash") == 0) {
        OK(weft_barrier(weft_world()));
        raise(SIGKILL);
    }
    if (strcmp(step, "die") == 0) raise(SIGKILL);
    if (strcmp(step, "receive") == 0) OK(weft_receive(team, WEFT_ANY_SOURCE, 99, NULL, 0, NULL));
    if (strcmp(step, "await") == 0)
        while (!exists(value)) usleep(1000);
    if (strcmp(step, "place") != 0) return;
    snprintf(text, sizeof text, "%d %d %d ", weft_rank(), weft_program_number(),
             weft_universe_size());
    gethostname(text + strlen(text), 100);
    say(weft_parent_team() ? "child" : "place", text);
}

int main(int argc, char **argv) {
    OK(weft_init(NULL));
    team = weft_parent_team();
    for (int i = 1; i < argc && strcmp(argv[i], "children") != 0; i++) {
        char *value = argv[i];
        const char *step = strsep(&value, "=");
        if (!join(argv, step, value)) act(step, value);
    }
    OK(weft_finalize());
    return 0;
}
