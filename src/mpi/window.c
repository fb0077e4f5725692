/* The life of a window, and what a program can ask about one. */
#include "window.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "comm.h"
#include "group.h"
#include "info.h"

/* These take effect when the window is made. */
enum { SPREAD_HINT, ORDER_HINT, FIXED_HINTS };

/* The hints and their defaults. Those without a name here are promises of which Weft has no need,
 * so they are only remembered. */
static const struct {
    const char *key;
    const char *value;
} hints[WEFT_MPI_HINT_COUNT] = {
    [SPREAD_HINT] = {"alloc_shared_noncontig", "false"},
    [ORDER_HINT] = {"weft_unordered", "false"},
    {"no_locks", "false"},
    {"accumulate_ordering", "rar,raw,war,waw"},
    {"accumulate_ops", "same_op_no_op"},
    {"same_size", "false"},
    {"same_disp_unit", "false"},
};

int weft_mpi_window_failure(const struct weft_mpi_window *window, const char *function,
                            weft_status status) {
    return weft_mpi_raise_on(&window->object, function, weft_mpi_weft_error(status));
}

static void read_hints(struct weft_mpi_window *window, MPI_Info info, int first) {
    for (int i = first; i < WEFT_MPI_HINT_COUNT; i++)
        weft_mpi_info_read(info, hints[i].key, window->hints[i], WEFT_MPI_HINT_ROOM);
}

static bool is_spread(const struct weft_mpi_window *window) {
    return strcmp(window->hints[SPREAD_HINT], "true") == 0;
}

static void destroy(void *object) {
    struct weft_mpi_window *window = object;
    weft_mpi_object_clear(&window->object);
    weft_mpi_comm_release(window->comm);
    free(window->ranks);
    free(window);
}

static void discard(struct weft_mpi_window *window) {
    weft_mpi_handle_free(WEFT_MPI_WINDOW, window->object.handle);
    destroy(window);
}

/* Weft frees its side of these windows when it ends. */
void weft_mpi_windows_stop(void) { weft_mpi_handles_clear(WEFT_MPI_WINDOW, destroy); }

static int index_ranks(struct weft_mpi_window *window) {
    const struct weft_mpi_comm *comm = window->comm;
    bool is_like_job = comm->size == weft_size();
    for (int i = 0; is_like_job && i < comm->size; i++)
        is_like_job = weft_team_job_rank(comm->team, i) == i;
    if (is_like_job) return MPI_SUCCESS;
    struct weft_mpi_group *group = weft_mpi_group_of_team(comm->team, 0, comm->size);
    window->ranks = weft_mpi_group_index(group);
    free(group);
    return window->ranks ? MPI_SUCCESS : weft_mpi_no_memory();
}

/* Collective. */
static int open_window(struct weft_mpi_window *window) {
    weft_team *team = window->comm->team;
    size_t bytes = (size_t)window->size;
    weft_window_options options = {.struct_size = sizeof options,
                                   .displacement_unit = (size_t)window->displacement_unit};
    if (strcmp(window->hints[ORDER_HINT], "true") == 0) options.flags = WEFT_WINDOW_UNORDERED;
    if (window->flavor == MPI_WIN_FLAVOR_CREATE)
        return weft_mpi_code(
            weft_window_create(team, window->base, bytes, &options, &window->window));
    if (window->flavor == MPI_WIN_FLAVOR_ALLOCATE)
        return weft_mpi_code(
            weft_window_allocate(team, bytes, &options, &window->base, &window->window));
    if (window->flavor == MPI_WIN_FLAVOR_DYNAMIC)
        return weft_mpi_code(weft_window_create_dynamic(team, &options, &window->window));
    for (int i = 0; i < window->comm->size; i++)
        if (weft_node_of(weft_team_job_rank(team, i)) != weft_node())
            return weft_mpi_error(MPI_ERR_RMA_SHARED, "rank %d is on another node", i);
    if (is_spread(window)) options.flags |= WEFT_WINDOW_SPREAD;
    return weft_mpi_code(
        weft_window_allocate_shared(team, bytes, &options, &window->base, &window->window));
}

static int check_size(MPI_Aint size) {
    return size >= 0 ? MPI_SUCCESS : weft_mpi_error(MPI_ERR_SIZE, "the size %ld is negative", size);
}

/* What a program asks for. */
struct creation {
    int flavor;
    void *base;
    MPI_Aint size;
    int displacement_unit;
    MPI_Info info;
    void *baseptr; /* of the flavors that allocate */
};

static int check_creation(const struct creation *creation) {
    bool allocates =
        creation->flavor == MPI_WIN_FLAVOR_ALLOCATE || creation->flavor == MPI_WIN_FLAVOR_SHARED;
    if (allocates && !creation->baseptr) return weft_mpi_null_argument("baseptr");
    if (!allocates && !creation->base && creation->size > 0)
        return weft_mpi_error(MPI_ERR_BASE, "%ld bytes at a null pointer", creation->size);
    if (creation->displacement_unit < 1)
        return weft_mpi_error(MPI_ERR_DISP, "the displacement unit is %d",
                              creation->displacement_unit);
    int code = check_size(creation->size);
    return code ? code : weft_mpi_check_info(creation->info);
}

static int make_window(struct weft_mpi_comm *comm, const struct creation *creation,
                       MPI_Win *handle) {
    struct weft_mpi_window *window = malloc(sizeof *window);
    int code = weft_mpi_handle_adopt(WEFT_MPI_WINDOW, window, handle);
    if (code) return code;
    *window = (struct weft_mpi_window){.comm = comm,
                                       .base = creation->base,
                                       .size = creation->size,
                                       .displacement_unit = creation->displacement_unit,
                                       .flavor = creation->flavor,
                                       .object = {.handle = *handle, .kind = WEFT_MPI_WINDOW}};
    weft_mpi_comm_retain(comm);
    weft_mpi_errhandler_inherit(&window->object, NULL);
    for (int i = 0; i < WEFT_MPI_HINT_COUNT; i++)
        snprintf(window->hints[i], WEFT_MPI_HINT_ROOM, "%s", hints[i].value);
    read_hints(window, creation->info, 0);
    code = index_ranks(window);
    if (!code) code = open_window(window);
    if (!code && creation->baseptr) memcpy(creation->baseptr, &window->base, sizeof window->base);
    if (code) discard(window);
    return code;
}

static int create(const char *function, MPI_Comm comm, const struct creation *creation,
                  MPI_Win *handle) {
    struct weft_mpi_comm *found = weft_mpi_comm_of(comm);
    if (!found) return weft_mpi_raise_bad_comm(function, comm);
    if (!handle) return weft_mpi_raise_null(&found->object, function, "win");
    int code = weft_mpi_check_intra(found);
    if (!code) code = check_creation(creation);
    if (!code) code = make_window(found, creation, handle);
    if (code) *handle = MPI_WIN_NULL;
    return weft_mpi_raise(found, function, code);
}

int MPI_Win_create(void *base, MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm,
                   MPI_Win *win) {
    struct creation creation = {MPI_WIN_FLAVOR_CREATE, base, size, disp_unit, info, NULL};
    return create(__func__, comm, &creation, win);
}

int MPI_Win_allocate(MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm, void *baseptr,
                     MPI_Win *win) {
    struct creation creation = {MPI_WIN_FLAVOR_ALLOCATE, NULL, size, disp_unit, info, baseptr};
    return create(__func__, comm, &creation, win);
}

int MPI_Win_allocate_shared(MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm,
                            void *baseptr, MPI_Win *win) {
    struct creation creation = {MPI_WIN_FLAVOR_SHARED, NULL, size, disp_unit, info, baseptr};
    return create(__func__, comm, &creation, win);
}

int MPI_Win_create_dynamic(MPI_Info info, MPI_Comm comm, MPI_Win *win) {
    struct creation creation = {MPI_WIN_FLAVOR_DYNAMIC, MPI_BOTTOM, 0, 1, info, NULL};
    return create(__func__, comm, &creation, win);
}

int MPI_Win_free(MPI_Win *win) {
    if (!win) return weft_mpi_raise_null(NULL, __func__, "win");
    struct weft_mpi_window *window = weft_mpi_window_of(*win);
    if (!window) return weft_mpi_raise_bad_window(__func__, *win);
    int code = weft_mpi_attributes_delete(&window->object);
    if (!code) code = weft_mpi_code(weft_window_free(&window->window));
    if (code) return weft_mpi_raise_on(&window->object, __func__, code);
    discard(window);
    *win = MPI_WIN_NULL;
    return MPI_SUCCESS;
}

int MPI_Win_attach(MPI_Win win, void *base, MPI_Aint size) {
    const struct weft_mpi_window *window = weft_mpi_window_of(win);
    if (!window) return weft_mpi_raise_bad_window(__func__, win);
    int code = check_size(size);
    if (!code) code = weft_mpi_code(weft_window_attach(window->window, base, (size_t)size));
    return weft_mpi_raise_on(&window->object, __func__, code);
}

int MPI_Win_detach(MPI_Win win, const void *base) {
    const struct weft_mpi_window *window = weft_mpi_window_of(win);
    if (!window) return weft_mpi_raise_bad_window(__func__, win);
    return weft_mpi_window_result(window, __func__, weft_window_detach(window->window, base));
}

/* MPI_PROC_NULL stands for the lowest rank whose part is not empty. As in MPI 4.1, windows that
 * are not shared answer too, and a part that this process cannot reach counts as empty. */
static int query_part(const struct weft_mpi_window *window, int rank, MPI_Aint *size, int *unit,
                      void *baseptr) {
    if (window->flavor == MPI_WIN_FLAVOR_DYNAMIC)
        return weft_mpi_error(MPI_ERR_RMA_FLAVOR, "a dynamic window has no parts");
    if (!size || !unit || !baseptr) return weft_mpi_null_argument("size, disp_unit or baseptr");
    int last = rank == MPI_PROC_NULL ? window->comm->size - 1 : rank;
    for (int owner = rank == MPI_PROC_NULL ? 0 : rank;; owner++) {
        void *base = NULL;
        size_t bytes = 0;
        size_t unit_bytes = 0;
        weft_status status = weft_window_part(window->window, owner, &base, &bytes, &unit_bytes);
        if (status != WEFT_OK) return weft_mpi_weft_error(status);
        if (bytes == 0 && is_spread(window)) base = NULL;
        memcpy(baseptr, &base, sizeof base);
        *size = base ? (MPI_Aint)bytes : 0;
        *unit = (int)unit_bytes;
        if (*size > 0 || owner == last) return MPI_SUCCESS;
    }
}

int MPI_Win_shared_query(MPI_Win win, int rank, MPI_Aint *size, int *disp_unit, void *baseptr) {
    const struct weft_mpi_window *window = weft_mpi_window_of(win);
    if (!window) return weft_mpi_raise_bad_window(__func__, win);
    return weft_mpi_raise_on(&window->object, __func__,
                             query_part(window, rank, size, disp_unit, baseptr));
}

int MPI_Win_get_group(MPI_Win win, MPI_Group *group) {
    const struct weft_mpi_window *window = weft_mpi_window_of(win);
    if (!window) return weft_mpi_raise_bad_window(__func__, win);
    struct weft_mpi_group *made = weft_mpi_group_of_team(window->comm->team, 0, window->comm->size);
    return weft_mpi_raise_on(&window->object, __func__, weft_mpi_group_adopt(made, group));
}

int MPI_Win_set_info(MPI_Win win, MPI_Info info) {
    struct weft_mpi_window *window = weft_mpi_window_of(win);
    if (!window) return weft_mpi_raise_bad_window(__func__, win);
    read_hints(window, info, FIXED_HINTS);
    return weft_mpi_raise_on(&window->object, __func__, weft_mpi_check_info(info));
}

int MPI_Win_get_info(MPI_Win win, MPI_Info *info_used) {
    const struct weft_mpi_window *window = weft_mpi_window_of(win);
    if (!window) return weft_mpi_raise_bad_window(__func__, win);
    int code = weft_mpi_info_create(info_used);
    for (int i = 0; !code && i < WEFT_MPI_HINT_COUNT; i++)
        code = weft_mpi_info_set(*info_used, hints[i].key, window->hints[i]);
    return weft_mpi_raise_on(&window->object, __func__, code);
}

bool weft_mpi_window_attribute(MPI_Win handle, int key, void **value) {
    static int model = MPI_WIN_UNIFIED;
    struct weft_mpi_window *window = weft_mpi_window_of(handle);
    switch (key) {
    case MPI_WIN_BASE:
        *value = window->base;
        return true;
    case MPI_WIN_SIZE:
        *value = &window->size;
        return true;
    case MPI_WIN_DISP_UNIT:
        *value = &window->displacement_unit;
        return true;
    case MPI_WIN_CREATE_FLAVOR:
        *value = &window->flavor;
        return true;
    case MPI_WIN_MODEL:
        *value = &model;
        return true;
    default:
        return false;
    }
}
