#include "link.h"

#include "agent.h"
#include "base/clock.h"
#include "process.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE = 2000 }; /* milliseconds for an agent or ssh to exit */

const char *link_program(const struct job *job) {
    if (job->options.ssh.count > 0) return job->options.ssh.items[0];
    return job->uses_srun ? "srun" : "ssh";
}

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

static void add_all(struct words *command, const char *const *words) {
    for (; words && *words; words++) words_add(command, *words);
}

static void remote_command(const struct job *job, const char *host, struct words *command) {
    /* Nobody could answer a prompt, and a terminal would garble the messages. */
    static const char *const ssh[] = {"ssh", "-T", "-o", "BatchMode=yes", NULL};
    /* One task that may use all of the job's cores on the node, and binds the ranks itself. */
    static const char *const srun[] = {"srun",    "--nodes=1", "--ntasks=1", "--ntasks-per-node=1",
                                       "--whole", "--overlap", "--mpi=none", "--unbuffered",
                                       "--quiet", NULL};
    if (job->uses_srun) {
        add_all(command, srun);
        words_take(command, text_format("--nodelist=%s", host));
        words_take(command, own_path());
        words_add(command, "--agent");
        return;
    }
    add_all(command, job->options.ssh.count ? (const char *const *)job->options.ssh.items : ssh);
    words_add(command, host);
    words_take(command, agent_command_line());
}

/* A forked agent must not hold the head's ends of the links open. */
static void close_private_descriptors(int highest) {
    for (int fd = STDERR_FILENO + 1; fd <= highest; fd++)
        if (fcntl(fd, F_GETFD) == FD_CLOEXEC) close(fd);
}

__attribute__((noreturn)) static void become_agent(const struct job *job, const struct link *link,
                                                   int in, int out) {
    /* The terminal's signals reach only the head, which passes them on in order. */
    setsid();
    dup2(in, STDIN_FILENO);
    dup2(out, STDOUT_FILENO);
    if (link->is_local && job->is_spawned) {
        /* By now the head has a thread and other jobs' descriptors, which an agent must not keep.
         */
        execl("/proc/self/exe", "weftrun", "--agent", NULL);
        die(127, "cannot run an agent: %s", strerror(errno));
    }
    if (link->is_local) {
        close_private_descriptors(out); /* descriptors rise, and this one was made last */
        _exit(agent_main());
    }
    prctl(PR_SET_PDEATHSIG, SIGTERM); /* ssh would wait long for a host that is gone */
    signals_release();
    struct words command = {0};
    remote_command(job, link->host, &command);
    execvp(command.items[0], command.items);
    die(127, "cannot run %s: %s", command.items[0], strerror(errno));
}

bool link_open(struct link *link, const struct job *job, int host, const struct events *events) {
    *link = (struct link){.host = job->options.hosts.items[host].name};
    link->is_local = is_this_host(link->host);
    int down[2] = {-1, -1};
    int up[2] = {-1, -1};
    pid_t pid = pipe2(down, O_CLOEXEC) == 0 && pipe2(up, O_CLOEXEC) == 0 ? fork() : -1;
    if (pid == 0) become_agent(job, link, down[0], up[1]);
    int error = errno;
    close_descriptor(&down[0]);
    close_descriptor(&up[1]);
    if (pid < 0) {
        close_descriptor(&down[1]);
        close_descriptor(&up[0]);
        errno = error;
        return false;
    }
    link->pid = pid;
    link->state = LINK_AWAITS_GREETING;
    channel_open(&link->channel, up[0], down[1], events);
    return true;
}

void link_close(struct link *link) {
    if (link->state != LINK_CLOSED) channel_close(&link->channel);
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

void links_dispose(struct link *links, int count) {
    for (int i = 0; i < count; i++) link_close(&links[i]);
    static const int escalation[] = {SIGTERM, SIGKILL, 0};
    for (size_t step = 0; step < sizeof escalation / sizeof *escalation; step++) {
        uint64_t deadline = deadline_after(PATIENCE);
        for (int i = 0; i < count; i++)
            if (!reap_until(&links[i], deadline)) signal_link(&links[i], escalation[step]);
    }
}
