#include "process.h"

#include "base/clock.h"
#include "binding.h"
#include "events.h"
#include "slurm_variables.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127 };

char *own_path(void) {
    char *path = realpath("/proc/self/exe", NULL);
    if (!path) die(STATUS_FAILED, "cannot find itself in /proc/self/exe: %s", strerror(errno));
    return path;
}

char *path_beside_me(const char *relative) {
    char *self = own_path();
    char *path = text_format("%.*s/%s", (int)(strrchr(self, '/') - self), self, relative);
    free(self);
    return path;
}

/* What all ranks of the host share while they are being started. */
struct nursery {
    const struct plan *plan;
    struct bindings bindings;
    struct rlimit user_files;
    pid_t agent;
    int failure_pipe[2]; /* carries a struct failure from each child that cannot run the program */
};

struct failure {
    int error;
    enum { IN_BINDING, IN_DIRECTORY, IN_PROGRAM } step;
    int index;
};

static const struct program *program_of(const struct plan *plan, int index) {
    return &plan->programs.items[programs_find(&plan->programs, plan->ranks[index])];
}

/* "" is the present one. */
static bool enter_directory(const char *directory) {
    if (directory[0] == '\0') return true;
    if (chdir(directory) != 0) return false;
    if (directory[0] == '/')
        setenv("PWD", directory, 1);
    else
        unsetenv("PWD");
    return true;
}

static void set_number(const char *name, int number) {
    char text[16];
    snprintf(text, sizeof text, "%d", number);
    setenv(name, text, 1);
}

static void describe_rank(const struct plan *plan, int index, int pmi_fd) {
    int rank = plan->ranks[index];
    set_number("PMI_FD", pmi_fd);
    set_number("PMI_RANK", rank);
    set_number("PMI_SIZE", plan->job_size);
    set_number("WEFTRUN_LOCAL_RANK", index);
    set_number("WEFTRUN_LOCAL_SIZE", plan->rank_count);
    if (plan->in_allocation) slurm_describe_rank(plan, index);
    if (plan->virtual_nodes)
        set_number("WEFTRUN_VIRTUAL_NODE",
                   (int)((int64_t)rank * plan->virtual_nodes / plan->job_size));
    else
        unsetenv("WEFTRUN_VIRTUAL_NODE");
}

/* A bare name is looked for on PATH, in the working directory, and beside weftrun. */
static void execute(char **command) {
    execvp(command[0], command);
    if (strchr(command[0], '/')) return;
    int error = errno;
    execv(command[0], command);
    if (errno != ENOENT) error = errno;
    execv(path_beside_me(command[0]), command);
    errno = error;
}

/* The child's ends: standard input, output and error, then PMI. */
enum { CHILD_PMI = 3, CHILD_ENDS };

__attribute__((noreturn)) static void become_rank(const struct nursery *nursery, int index,
                                                  const int ends[CHILD_ENDS]) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != nursery->agent) _exit(STATUS_FAILED);
    for (int fd = 0; fd < CHILD_PMI; fd++)
        if (ends[fd] >= 0) dup2(ends[fd], fd);
    /* A low number suits select() and fits under the user's limit. */
    int pmi_fd = CHILD_PMI;
    while (pmi_fd == nursery->failure_pipe[1] || fcntl(pmi_fd, F_GETFD) == 0) pmi_fd++;
    dup2(ends[CHILD_PMI], pmi_fd);
    fcntl(pmi_fd, F_SETFD, 0);
    const struct program *program = program_of(nursery->plan, index);
    for (size_t i = 0; i < program->variables.count; i++) putenv(program->variables.items[i]);
    describe_rank(nursery->plan, index, pmi_fd);
    setrlimit(RLIMIT_NOFILE, &nursery->user_files);
    signals_release();

    struct failure failure = {.step = IN_BINDING, .index = index};
    if (bindings_apply(&nursery->bindings, index))
        failure.step = enter_directory(program->directory) ? IN_PROGRAM : IN_DIRECTORY;
    if (failure.step == IN_PROGRAM) execute(program->command.items);
    failure.error = errno;
    _exit(write(nursery->failure_pipe[1], &failure, sizeof failure) < 0 ? STATUS_FAILED
                                                                        : STATUS_NOT_FOUND);
}

static bool open_pipe(int *read_end, int *write_end) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return false;
    *read_end = ends[0];
    *write_end = ends[1];
    return true;
}

static bool open_ends(struct process *process, int ends[CHILD_ENDS], bool takes_input) {
    int pmi[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pmi) != 0) return false;
    process->pmi_fd = pmi[0];
    ends[CHILD_PMI] = pmi[1];
    return open_pipe(&process->output_fds[0], &ends[STDOUT_FILENO]) &&
           open_pipe(&process->output_fds[1], &ends[STDERR_FILENO]) &&
           (!takes_input || open_pipe(&ends[STDIN_FILENO], &process->input_fd));
}

/* Returns 0 or an errno. */
static int start_rank(const struct nursery *nursery, int index, struct process *process) {
    *process = (struct process){.pmi_fd = -1, .input_fd = -1, .output_fds = {-1, -1}};
    int ends[CHILD_ENDS] = {-1, -1, -1, -1};
    pid_t pid = open_ends(process, ends, nursery->plan->ranks[index] == 0) ? fork() : -1;
    if (pid == 0) become_rank(nursery, index, ends);
    int error = pid < 0 ? errno : 0;
    for (int i = 0; i < CHILD_ENDS; i++) close_descriptor(&ends[i]);
    if (!error) process->pid = pid;
    return error;
}

static void start_ranks(struct nursery *nursery, struct launch *launch) {
    const struct plan *plan = nursery->plan;
    int error = open_pipe(&nursery->failure_pipe[0], &nursery->failure_pipe[1]) ? 0 : errno;
    while (!error && launch->started < plan->rank_count) {
        error = start_rank(nursery, launch->started, &launch->processes[launch->started]);
        launch->started += !error;
    }
    close_descriptor(&nursery->failure_pipe[1]);
    struct failure failure;
    if (error) {
        refuse(&launch->problem, "cannot start rank %d: %s", plan->ranks[launch->started],
               describe_errno(error));
    } else if (read(nursery->failure_pipe[0], &failure, sizeof failure) != sizeof failure) {
        launch->status = 0;
    } else if (failure.step == IN_BINDING) {
        refuse(&launch->problem, "cannot bind a rank (%s); try --bind-to none",
               strerror(failure.error));
    } else if (failure.step == IN_DIRECTORY) {
        refuse(&launch->problem, "cannot enter the working directory %s: %s",
               program_of(plan, failure.index)->directory, strerror(failure.error));
    } else {
        launch->status = failure.error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
        refuse(&launch->problem, "cannot run %s: %s",
               program_of(plan, failure.index)->command.items[0], strerror(failure.error));
    }
    close_descriptor(&nursery->failure_pipe[0]);
}

static bool enter_surroundings(const struct plan *plan, struct problem *problem) {
    for (size_t i = 0; i < plan->variables.count; i++) putenv(plan->variables.items[i]);
    return enter_directory(plan->directory) ||
           refuse(problem, "cannot enter the working directory %s: %s", plan->directory,
                  strerror(errno));
}

static void report_bindings(const struct nursery *nursery, struct words *notes) {
    const struct plan *plan = nursery->plan;
    for (int i = 0; i < plan->rank_count; i++) {
        char *binding = bindings_describe(&nursery->bindings, i);
        words_take(notes,
                   text_format("rank %d on %s: %s", plan->ranks[i], plan->hosts[0].name, binding));
        free(binding);
    }
}

void launch_ranks(const struct plan *plan, struct launch *launch) {
    *launch = (struct launch){.status = STATUS_FAILED};
    launch->processes = allocate((size_t)plan->rank_count, sizeof *launch->processes);
    struct nursery nursery = {.plan = plan, .agent = getpid(), .failure_pipe = {-1, -1}};
    /* The agent holds three descriptors per rank. The ranks get the user's limit back. */
    getrlimit(RLIMIT_NOFILE, &nursery.user_files);
    rlim_t most = nursery.user_files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){most, most});
    /* Orphans of the ranks become the agent's children, where kill_descendants finds them. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    if (enter_surroundings(plan, &launch->problem) &&
        bindings_choose(&nursery.bindings, &plan->placement, plan->rank_count, &launch->problem)) {
        if (plan->report_bindings) report_bindings(&nursery, &launch->notes);
        start_ranks(&nursery, launch);
    }
    bindings_free(&nursery.bindings);
}

void launch_free(struct launch *launch) {
    free(launch->processes);
    words_free(&launch->notes);
}

static void kill_children(void) {
    DIR *processes = opendir("/proc");
    if (!processes) return;
    for (const struct dirent *entry; (entry = readdir(processes));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        siginfo_t info;
        /* waitid succeeds only for a child, whose pid cannot be reused until it is reaped. */
        if (pid > 0 && waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0)
            kill(pid, SIGKILL);
    }
    closedir(processes);
}

void kill_descendants(void) {
    /* A process that hangs in the kernel dies when it gets out; the job does not wait for that. */
    uint64_t deadline = weft_clock_ns() + UINT64_C(5000000000);
    do {
        pid_t reaped;
        while ((reaped = waitpid(-1, NULL, WNOHANG)) > 0) continue;
        if (reaped < 0) return;
        kill_children();
    } while (signals_await_child(deadline));
}
