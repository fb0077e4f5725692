#include "link.h"

#include "agent.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "process.h"
#include "step.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PATIENCE = 2000, /* milliseconds for an agent or ssh to exit */
    MOST_ERRORS =
        64 << 10 /* bytes of a link's standard error that are kept; no credit bounds them */
};

/* ssh hands its command to a shell, and this path is all of ours that the shell sees. */
static char *agent_command_line(void) {
    struct buffer quoted = {0};
    char *path = own_path();
    for (const char *at = path; *at; at++)
        buffer_append(&quoted, *at == '\'' ? "'\\''" : at, *at == '\'' ? 4 : 1);
    char *line = text_format("exec '%.*s' --agent", (int)quoted.size, buffer_front(&quoted));
    buffer_free(&quoted);
    free(path);
    return line;
}

struct words link_ssh_command(const struct words *ssh, const char *host) {
    /* Nobody could answer a prompt, and a terminal would garble the messages. */
    static char *plain[] = {"ssh", "-T", "-o", "BatchMode=yes"};
    struct words command = {0};
    words_add_all(&command,
                  ssh->count ? ssh : &(struct words){plain, sizeof plain / sizeof *plain});
    words_add(&command, host);
    words_take(&command, agent_command_line());
    return command;
}

/* A forked agent must not hold the head's ends of the links open. */
static void close_private_descriptors(int highest) {
    for (int fd = STDERR_FILENO + 1; fd <= highest; fd++)
        if (fcntl(fd, F_GETFD) == FD_CLOEXEC) close(fd);
}

/* Each is the end that reads and the end that writes. */
struct pipes {
    int down[2];
    int up[2];
    int errors[2];
};

__attribute__((noreturn)) static void become_agent(enum link_kind kind, const struct words *command,
                                                   const struct pipes *pipes) {
    /* The terminal's signals reach only the head, which passes them on in order. */
    setsid();
    dup2(pipes->down[0], STDIN_FILENO);
    dup2(pipes->up[1], STDOUT_FILENO);
    if (pipes->errors[1] >= 0) dup2(pipes->errors[1], STDERR_FILENO);
    if (kind == LINK_LOCAL) {
        execl("/proc/self/exe", "weftrun", "--agent", NULL);
        die(127, "cannot run an agent: %s", strerror(errno));
    }
    if (kind == LINK_FORKED) {
        close_private_descriptors(pipes->up[1]); /* descriptors rise, and this one was made last */
        _exit(agent_main());
    }
    prctl(PR_SET_PDEATHSIG, SIGTERM); /* ssh would wait long for a host that is gone */
    signals_release();
    if (kind == LINK_SRUN) step_hide_variables();
    execvp(command->items[0], command->items);
    die(127, "cannot run %s: %s", command->items[0], strerror(errno));
}

/* The limit on descriptors is raised only if need be, since ranks inherit it. */
static bool open_pipe(int ends[2]) {
    struct rlimit files;
    if (pipe2(ends, O_CLOEXEC) == 0) return true;
    if (errno != EMFILE || getrlimit(RLIMIT_NOFILE, &files) != 0) return false;
    files.rlim_cur = weft_min(2 * files.rlim_cur, files.rlim_max);
    setrlimit(RLIMIT_NOFILE, &files);
    return pipe2(ends, O_CLOEXEC) == 0;
}

bool link_start(struct link *link, const struct words *command, bool holds_errors,
                const struct events *events) {
    struct pipes pipes = {{-1, -1}, {-1, -1}, {-1, -1}};
    bool has_pipes =
        open_pipe(pipes.down) && open_pipe(pipes.up) && (!holds_errors || open_pipe(pipes.errors));
    pid_t pid = has_pipes ? fork() : -1;
    if (pid == 0) become_agent(link->kind, command, &pipes);
    int error = errno;
    close_descriptor(&pipes.down[0]);
    close_descriptor(&pipes.up[1]);
    close_descriptor(&pipes.errors[1]);
    channel_open(&link->channel, pipes.up[0], pipes.down[1], events);
    link->error_fd = pipes.errors[0];
    if (link->error_fd >= 0) make_non_blocking(link->error_fd);
    if (pid > 0) link->pid = pid;
    errno = error;
    return pid > 0;
}

void link_read_errors(struct link *link) {
    if (link->error_fd < 0) return;
    ssize_t added = buffer_read(&link->errors, link->error_fd);
    if (added < 0) close_descriptor(&link->error_fd);
    if (link->errors_read > MOST_ERRORS) buffer_free(&link->errors);
    if (added > 0) link->errors_read += (size_t)added;
}

static void on_errors(void *link) { link_read_errors(link); }

void link_watch(struct link *link, struct events *events) {
    channel_watch(&link->channel, events);
    events_watch(events, link->error_fd, POLLIN, on_errors, link);
}

void link_close(struct link *link) {
    channel_close(&link->channel);
    close_descriptor(&link->error_fd);
    buffer_free(&link->errors);
    link->state = LINK_CLOSED;
}

static void signal_link(const struct link *link, int signal) {
    if (link->pid > 0 && kill(-link->pid, signal) != 0) kill(link->pid, signal);
}

void link_abandon(struct link *link) {
    link_close(link);
    signal_link(link, SIGTERM);
    signal_link(link, SIGCONT);
}

static uint64_t deadline_after(int patience) {
    return weft_clock_ns() + (uint64_t)patience * 1000000;
}

static bool reap_until(struct link *link, uint64_t deadline) {
    while (link->pid > 0 && waitpid(link->pid, &link->wait_status, WNOHANG) == 0)
        if (!signals_await_child(deadline)) return false;
    link->pid = 0;
    return true;
}

bool link_reap(struct link *link, int patience) {
    return reap_until(link, deadline_after(patience));
}

void link_dispose_all(struct link *first) {
    for (struct link *link = first; link; link = link->next) {
        link_close(link);
        signal_link(link, SIGCONT); /* an agent that was stopped could not clean up */
    }
    static const int escalation[] = {SIGTERM, SIGKILL, 0};
    for (size_t step = 0; step < sizeof escalation / sizeof *escalation; step++) {
        uint64_t deadline = deadline_after(PATIENCE);
        for (struct link *link = first; link; link = link->next)
            if (!reap_until(link, deadline)) signal_link(link, escalation[step]);
    }
    for (struct link *next; first; first = next) {
        next = first->next;
        free(first->detour);
        free(first);
    }
}
