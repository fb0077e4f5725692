/* Spawning jobs, and a spawned job's way back to its parents. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "communicator/comm.h"
#include "object/info.h"
#include "process/parent.h"

enum { VALUE_SIZE = MPI_MAX_INFO_VAL + 1 };

/* What a program's description points to, beyond the caller's arguments. */
struct hints {
    char hosts[VALUE_SIZE];
    char directory[VALUE_SIZE];
    char path[PATH_MAX];
    char variables[VALUE_SIZE];
    char errhandler[64];
    const char *variable_list[VALUE_SIZE / 2 + 2];
};

static int parent_handle;

int weft_mpi_parent_start(void) {
    weft_team *team = weft_parent_team();
    if (!team) return MPI_SUCCESS;
    struct weft_mpi_comm *parent;
    int code = weft_mpi_intercomm_wrap(weft_mpi_comm_of(MPI_COMM_WORLD), team, &parent);
    if (code) return code;
    parent->leads_to_parents = true;
    snprintf(parent->object.name, sizeof parent->object.name, "MPI_COMM_PARENT");
    parent_handle = parent->object.handle;
    return MPI_SUCCESS;
}

/* Once the program has freed it, its handle may lead to another communicator. */
int weft_mpi_comm_get_parent(struct weft_mpi_comm **parent) {
    struct weft_mpi_comm *comm = weft_mpi_handle_object(WEFT_MPI_COMM, parent_handle);
    *parent = comm && comm->leads_to_parents ? comm : NULL;
    return MPI_SUCCESS;
}

/* Looks in the folders of the key "path", which are relative to the caller's own. */
static bool search(const char *command, const struct weft_mpi_info *info, char found[PATH_MAX]) {
    char folders[VALUE_SIZE];
    if (strchr(command, '/') || !weft_mpi_info_read(info, "path", folders, sizeof folders))
        return false;
    for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
        char absolute[PATH_MAX];
        if (realpath(folder, absolute) &&
            snprintf(found, PATH_MAX, "%s/%s", absolute, command) < PATH_MAX &&
            access(found, X_OK) == 0)
            return true;
    }
    return false;
}

static void read_hints(const struct weft_mpi_info *info, struct hints *hints,
                       weft_program *program) {
    if (weft_mpi_info_read(info, "host", hints->hosts, VALUE_SIZE) ||
        weft_mpi_info_read(info, "hosts", hints->hosts, VALUE_SIZE))
        program->hosts = hints->hosts;
    if (weft_mpi_info_read(info, "wdir", hints->directory, VALUE_SIZE))
        program->directory = hints->directory;
    if (search(program->path, info, hints->path)) program->path = hints->path;
    /* It is always set, so that the children do not inherit the one that mpiexec was given. */
    char name[32] = "mpi_errors_are_fatal";
    weft_mpi_info_read(info, "mpi_initial_errhandler", name, sizeof name);
    snprintf(hints->errhandler, sizeof hints->errhandler, "WEFTRUN_INITIAL_ERRHANDLER=%s", name);
    const char **next = hints->variable_list;
    *next++ = hints->errhandler;
    weft_mpi_info_read(info, "env", hints->variables, VALUE_SIZE);
    for (char *rest = hints->variables, *line; (line = strsep(&rest, "\n"));)
        if (*line) *next++ = line;
    program->variables = hints->variable_list;
}

/* The root's description of the new job. */
struct launch {
    int count;
    weft_program *programs;
    struct hints *hints;
    int ranks;
};

static int allocate_launch(struct launch *launch, int count) {
    if (count < 1) return weft_mpi_error(MPI_ERR_ARG, "cannot spawn %d programs", count);
    *launch = (struct launch){count, calloc((size_t)count, sizeof *launch->programs),
                              calloc((size_t)count, sizeof *launch->hints), 0};
    return launch->programs && launch->hints ? MPI_SUCCESS : weft_mpi_no_memory();
}

static int describe(struct launch *launch, int index, const char *command, char **arguments,
                    int ranks, const struct weft_mpi_info *info) {
    if (!command) return weft_mpi_null_argument("command");
    if (ranks < 1 || ranks > INT_MAX - launch->ranks)
        return weft_mpi_error(MPI_ERR_ARG, "cannot spawn %d processes", ranks);
    launch->ranks += ranks;
    launch->programs[index] = (weft_program){.struct_size = sizeof(weft_program),
                                             .path = command,
                                             .arguments = (const char *const *)arguments,
                                             .ranks = ranks};
    read_hints(info, &launch->hints[index], &launch->programs[index]);
    return MPI_SUCCESS;
}

/* Collective. `code` and the launch are the root's. Frees the launch. */
static int spawn(struct weft_mpi_comm *comm, int root, int code, struct launch *launch,
                 struct weft_mpi_comm **intercomm, int *codes) {
    code = weft_mpi_follow_leader(comm, root, code);
    if (!code)
        code =
            weft_mpi_code(weft_broadcast(comm->team, root, &launch->ranks, sizeof launch->ranks));
    if (!code) {
        weft_team *team;
        weft_status status =
            weft_team_spawn(comm->team, root, launch->programs, (size_t)launch->count, &team);
        code = status == WEFT_OK ? weft_mpi_intercomm_wrap(comm, team, intercomm)
                                 : weft_mpi_error(MPI_ERR_SPAWN, "%s", weft_error_detail());
        for (int i = 0; codes != MPI_ERRCODES_IGNORE && i < launch->ranks; i++) codes[i] = code;
    }
    free(launch->programs);
    free(launch->hints);
    return code;
}

int weft_mpi_comm_spawn(const char *command, char **argv, int maxprocs, struct weft_mpi_info *info,
                        int root, struct weft_mpi_comm *comm, struct weft_mpi_comm **intercomm,
                        int *codes) {
    struct launch launch = {0};
    int code = weft_mpi_check_leader(comm, root, MPI_ERR_ROOT);
    if (code) return code;
    if (comm->rank == root) code = allocate_launch(&launch, 1);
    if (comm->rank == root && !code) code = describe(&launch, 0, command, argv, maxprocs, info);
    return spawn(comm, root, code, &launch, intercomm, codes);
}

static int describe_all(struct launch *launch, int count, char **commands, char ***argvs,
                        const int *maxprocs, const MPI_Info *infos) {
    if (!commands) return weft_mpi_null_argument("array_of_commands");
    if (!maxprocs) return weft_mpi_null_argument("array_of_maxprocs");
    int code = allocate_launch(launch, count);
    for (int i = 0; !code && i < count; i++) {
        bool has_info = infos && infos[i] != MPI_INFO_NULL;
        const struct weft_mpi_info *info = has_info ? weft_mpi_info_of(infos[i]) : NULL;
        code = has_info && !info
                   ? weft_mpi_no_object(WEFT_MPI_INFO)
                   : describe(launch, i, commands[i], argvs ? argvs[i] : NULL, maxprocs[i], info);
    }
    return code;
}

int weft_mpi_comm_spawn_multiple(int count, char **commands, char ***argvs, const int *maxprocs,
                                 const MPI_Info *infos, int root, struct weft_mpi_comm *comm,
                                 struct weft_mpi_comm **intercomm, int *codes) {
    struct launch launch = {0};
    int code = weft_mpi_check_leader(comm, root, MPI_ERR_ROOT);
    if (code) return code;
    if (comm->rank == root) code = describe_all(&launch, count, commands, argvs, maxprocs, infos);
    return spawn(comm, root, code, &launch, intercomm, codes);
}
