#include "process/session.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "communicator/group.h"
#include "environment/environment.h"
#include "environment/errhandler.h"
#include "message/buffered.h"
#include "message/freed.h"
#include "object/info.h"

static const char *const level_names[] = {[WEFT_THREAD_SINGLE] = "MPI_THREAD_SINGLE",
                                          [WEFT_THREAD_FUNNELED] = "MPI_THREAD_FUNNELED",
                                          [WEFT_THREAD_SERIALIZED] = "MPI_THREAD_SERIALIZED",
                                          [WEFT_THREAD_MULTIPLE] = "MPI_THREAD_MULTIPLE"};

static const struct {
    const char *name;
    weft_team *(*team)(void);
} process_sets[] = {{"mpi://WORLD", weft_world}, {"mpi://SELF", weft_self}};

enum { PROCESS_SET_COUNT = sizeof process_sets / sizeof *process_sets };

static int check_level(const struct weft_mpi_info *info) {
    char name[32];
    if (!weft_mpi_info_read(info, "thread_level", name, sizeof name)) return MPI_SUCCESS;
    for (int level = 0; level <= WEFT_THREAD_MULTIPLE; level++)
        if (strcmp(name, level_names[level]) == 0) return MPI_SUCCESS;
    return weft_mpi_error(MPI_ERR_INFO_VALUE, "\"%s\" is not a thread level", name);
}

/* Whatever level this session asks for, another library may start its own from any thread. */
int weft_mpi_session_init(struct weft_mpi_info *info, struct weft_mpi_errhandler *errhandler,
                          struct weft_mpi_session **session) {
    int code = check_level(info);
    if (!code) code = weft_mpi_hold_for_session();
    if (code) return code;
    struct weft_mpi_session *made = calloc(1, sizeof *made);
    code = weft_mpi_handle_adopt(WEFT_MPI_SESSION, made);
    if (code) {
        weft_mpi_release_for_session();
        return code;
    }
    made->object.kind = WEFT_MPI_SESSION;
    weft_mpi_errhandler_inherit(&made->object, NULL);
    if (errhandler) code = weft_mpi_errhandler_set(&made->object, errhandler);
    *session = made;
    if (code) weft_mpi_session_finalize(session);
    return code;
}

int weft_mpi_session_finalize(struct weft_mpi_session **session) {
    int code = weft_mpi_detach(&(*session)->buffer, NULL, NULL);
    if (!code) code = weft_mpi_await_freed_sends(*session);
    if (code) return code;
    weft_mpi_object_clear(&(*session)->object);
    weft_mpi_handle_destroy(WEFT_MPI_SESSION, (*session)->object.handle);
    *session = NULL;
    return weft_mpi_release_for_session();
}

int weft_mpi_session_get_info(struct weft_mpi_session *session, struct weft_mpi_info **info) {
    (void)session;
    const char *pairs[] = {"thread_level", level_names[weft_provided_thread_level()],
                           "mpi_memory_alloc_kinds", WEFT_MPI_MEMORY_KINDS, NULL};
    return weft_mpi_info_from(pairs, info);
}

int weft_mpi_session_get_num_psets(struct weft_mpi_session *session, struct weft_mpi_info *info,
                                   int *count) {
    (void)session, (void)info;
    *count = PROCESS_SET_COUNT;
    return MPI_SUCCESS;
}

int weft_mpi_session_get_nth_pset(struct weft_mpi_session *session, struct weft_mpi_info *info,
                                  int index, int *room, char *name) {
    (void)session, (void)info;
    if (index < 0 || index >= PROCESS_SET_COUNT)
        return weft_mpi_error(MPI_ERR_ARG, "no process set %d among %d", index, PROCESS_SET_COUNT);
    if (*room < 0) return weft_mpi_negative(MPI_ERR_ARG, "pset_len", *room);
    if (*room > 0 && !name) return weft_mpi_null_argument("pset_name");
    *room = snprintf(name, (size_t)*room, "%s", process_sets[index].name) + 1;
    return MPI_SUCCESS;
}

static int find_process_set(const char *name, const weft_team **team) {
    for (int i = 0; i < PROCESS_SET_COUNT; i++) {
        *team = process_sets[i].team();
        if (strcasecmp(name, process_sets[i].name) == 0) return MPI_SUCCESS;
    }
    return weft_mpi_error(MPI_ERR_ARG, "no process set is called \"%s\"; there are %s and %s", name,
                          process_sets[0].name, process_sets[1].name);
}

int weft_mpi_session_get_pset_info(struct weft_mpi_session *session, const char *name,
                                   struct weft_mpi_info **info) {
    (void)session;
    const weft_team *team;
    int code = find_process_set(name, &team);
    if (code) return code;
    char size[16];
    snprintf(size, sizeof size, "%d", weft_team_size(team));
    return weft_mpi_info_from((const char *[]){"mpi_size", size, NULL}, info);
}

int weft_mpi_group_from_session_pset(struct weft_mpi_session *session, const char *name,
                                     struct weft_mpi_group **group) {
    const weft_team *team;
    int code = find_process_set(name, &team);
    if (code) return code;
    struct weft_mpi_group *made = weft_mpi_group_of_team(team, 0, weft_team_size(team));
    if (made) made->session = (MPI_Session)weft_mpi_handle_of(session);
    return weft_mpi_group_adopt(made, group);
}
