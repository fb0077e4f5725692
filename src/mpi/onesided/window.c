/* The life of a window, and what a program can ask about one. */
#include "onesided/window.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "communicator/comm.h"
#include "communicator/group.h"
#include "environment/environment.h"
#include "environment/errhandler.h"
#include "object/attribute.h"
#include "object/info.h"

/* These take effect when the window is made. */
enum { SPREAD_HINT, ORDER_HINT, MEMORY_HINT, FIXED_HINTS };

/* The hints and their defaults. Those without a name here are promises of which Weft has no need,
 * so they are only remembered. */
static const struct {
    const char *key;
    const char *value;
} hints[WEFT_MPI_HINT_COUNT] = {
    [SPREAD_HINT] = {"alloc_shared_noncontig", "false"},
    [ORDER_HINT] = {"weft_unordered", "false"},
    [MEMORY_HINT] = {"mpi_memory_alloc_kinds", WEFT_MPI_MEMORY_KINDS},
    {"no_locks", "false"},
    {"accumulate_ordering", "rar,raw,war,waw"},
    {"accumulate_ops", "same_op_no_op"},
    {"mpi_accumulate_granularity", "0"},
    {"same_size", "false"},
    {"same_disp_unit", "false"},
};

static void read_hints(struct weft_mpi_window *window, const struct weft_mpi_info *info,
                       int first) {
    for (int i = first; i < WEFT_MPI_HINT_COUNT; i++)
        if (i != MEMORY_HINT)
            weft_mpi_info_read(info, hints[i].key, window->hints[i], WEFT_MPI_HINT_ROOM);
}

static bool is_spread(const struct weft_mpi_window *window) {
    return strcmp(window->hints[SPREAD_HINT], "true") == 0;
}

static void destroy(void *object) {
    struct weft_mpi_window *window = object;
    weft_mpi_object_clear(&window->object);
    weft_mpi_comm_release(window->comm);
    free(window->group);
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
    window->group = weft_mpi_group_of_team(comm->team, 0, comm->size);
    return window->group ? MPI_SUCCESS : weft_mpi_no_memory();
}

/* Collective. */
static int open_window(struct weft_mpi_window *window, size_t unit) {
    weft_team *team = window->comm->team;
    size_t bytes = (size_t)window->size;
    weft_window_options options = {.struct_size = sizeof options, .displacement_unit = unit};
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
    MPI_Count displacement_unit;
    const struct weft_mpi_info *info;
    void *baseptr; /* of the flavors that allocate */
};

static int check_creation(const struct creation *creation) {
    if (!creation->baseptr && !creation->base && creation->size > 0)
        return weft_mpi_error(MPI_ERR_BASE, "%ld bytes at a null pointer", creation->size);
    if (creation->displacement_unit < 1)
        return weft_mpi_error(MPI_ERR_DISP, "the displacement unit is %ld",
                              creation->displacement_unit);
    return check_size(creation->size);
}

static int create(struct weft_mpi_comm *comm, const struct creation *creation,
                  struct weft_mpi_window **result) {
    int code = weft_mpi_check_intra(comm);
    if (!code) code = check_creation(creation);
    if (code) return code;
    struct weft_mpi_window *window = malloc(sizeof *window);
    MPI_Count unit = creation->displacement_unit;
    if (window)
        *window = (struct weft_mpi_window){.object.kind = WEFT_MPI_WINDOW,
                                           .comm = comm,
                                           .base = creation->base,
                                           .size = creation->size,
                                           .displacement_unit =
                                               unit > INT_MAX ? MPI_UNDEFINED : (int)unit,
                                           .flavor = creation->flavor};
    code = weft_mpi_handle_adopt(WEFT_MPI_WINDOW, window);
    if (code) return code;
    weft_mpi_comm_retain(comm);
    weft_mpi_errhandler_inherit(&window->object, NULL);
    for (int i = 0; i < WEFT_MPI_HINT_COUNT; i++)
        snprintf(window->hints[i], WEFT_MPI_HINT_ROOM, "%s", hints[i].value);
    read_hints(window, creation->info, 0);
    code = index_ranks(window);
    if (!code) code = open_window(window, (size_t)creation->displacement_unit);
    if (!code && creation->baseptr) memcpy(creation->baseptr, &window->base, sizeof window->base);
    if (code)
        discard(window);
    else
        *result = window;
    return code;
}

int weft_mpi_win_create(void *base, MPI_Aint size, MPI_Count unit, struct weft_mpi_info *info,
                        struct weft_mpi_comm *comm, struct weft_mpi_window **window) {
    struct creation creation = {MPI_WIN_FLAVOR_CREATE, base, size, unit, info, NULL};
    return create(comm, &creation, window);
}

int weft_mpi_win_allocate(MPI_Aint size, MPI_Count unit, struct weft_mpi_info *info,
                          struct weft_mpi_comm *comm, void *baseptr,
                          struct weft_mpi_window **window) {
    struct creation creation = {MPI_WIN_FLAVOR_ALLOCATE, NULL, size, unit, info, baseptr};
    return create(comm, &creation, window);
}

int weft_mpi_win_allocate_shared(MPI_Aint size, MPI_Count unit, struct weft_mpi_info *info,
                                 struct weft_mpi_comm *comm, void *baseptr,
                                 struct weft_mpi_window **window) {
    struct creation creation = {MPI_WIN_FLAVOR_SHARED, NULL, size, unit, info, baseptr};
    return create(comm, &creation, window);
}

int weft_mpi_win_create_dynamic(struct weft_mpi_info *info, struct weft_mpi_comm *comm,
                                struct weft_mpi_window **window) {
    struct creation creation = {MPI_WIN_FLAVOR_DYNAMIC, MPI_BOTTOM, 0, 1, info, NULL};
    return create(comm, &creation, window);
}

int weft_mpi_win_free(struct weft_mpi_window **window) {
    int code = weft_mpi_attributes_delete(&(*window)->object);
    if (!code) code = weft_mpi_code(weft_window_free(&(*window)->window));
    if (code) return code;
    discard(*window);
    *window = NULL;
    return MPI_SUCCESS;
}

int weft_mpi_win_attach(struct weft_mpi_window *window, void *base, MPI_Aint size) {
    int code = check_size(size);
    return code ? code : weft_mpi_code(weft_window_attach(window->window, base, (size_t)size));
}

/* MPI_PROC_NULL stands for the lowest rank whose part is not empty. As in MPI 4.1, windows that
 * are not shared answer too, and a part that this process cannot reach counts as empty. */
int weft_mpi_win_shared_query(struct weft_mpi_window *window, int rank, MPI_Aint *size,
                              MPI_Count *unit, void *baseptr) {
    if (window->flavor == MPI_WIN_FLAVOR_DYNAMIC)
        return weft_mpi_error(MPI_ERR_RMA_FLAVOR, "a dynamic window has no parts");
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
        *unit = (MPI_Count)unit_bytes;
        if (bytes > 0 || owner == last) return MPI_SUCCESS;
    }
}

int weft_mpi_win_get_group(struct weft_mpi_window *window, struct weft_mpi_group **group) {
    return weft_mpi_comm_group(window->comm, group);
}

int weft_mpi_win_set_info(struct weft_mpi_window *window, struct weft_mpi_info *info) {
    read_hints(window, info, FIXED_HINTS);
    return MPI_SUCCESS;
}

int weft_mpi_win_get_info(struct weft_mpi_window *window, struct weft_mpi_info **info) {
    const char *pairs[2 * WEFT_MPI_HINT_COUNT + 1] = {0};
    for (int i = 0; i < WEFT_MPI_HINT_COUNT; i++) {
        pairs[2 * i] = hints[i].key;
        pairs[2 * i + 1] = window->hints[i];
    }
    return weft_mpi_info_from(pairs, info);
}

int weft_mpi_win_set_name(struct weft_mpi_window *window, const char *name) {
    weft_mpi_name_set(&window->object, name);
    return weft_mpi_code(weft_window_set_name(window->window, name));
}

bool weft_mpi_window_attribute(struct weft_mpi_window *window, int key, void **value) {
    static int model = MPI_WIN_UNIFIED;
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
