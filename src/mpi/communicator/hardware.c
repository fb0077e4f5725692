/* Splitting communicators by hardware and by process set. Ranks that pass MPI_UNDEFINED take part
 * in one plain split and know nothing of the others' type. So each split here begins with one such,
 * and divides its result again. A rank that fails in between still takes all steps. */
#include <stdio.h>
#include <string.h>

#include "communicator/comm.h"
#include "object/info.h"

enum { LEVELS = WEFT_HARDWARE_LEVELS };

static const char type_key[] = "mpi_hw_resource_type";
static const char provider[] = "hwloc://";

/* Holds "hwloc://" and any level's name. */
struct resource_name {
    char text[32];
};

static struct resource_name name_of(weft_hardware_level level) {
    struct resource_name name;
    snprintf(name.text, sizeof name.text, "%s%s", provider, weft_hardware_name(level));
    return name;
}

/* Takes MPI's name for a node and MPICH's names too. */
static bool find_level(const char *name, weft_hardware_level *level) {
    if (strncmp(name, provider, strlen(provider)) == 0)
        name += strlen(provider);
    else if (strcmp(name, "mpi_shared_memory") == 0 || strcmp(name, "node") == 0)
        name = "Machine";
    else if (strcmp(name, "hwthread") == 0)
        name = "PU";
    return weft_hardware_find(name, level) == WEFT_OK;
}

static int color_of(weft_hardware_level level, int instance) {
    return instance < 0 ? MPI_UNDEFINED : instance * LEVELS + (int)level;
}

static int hardware_color(const char *type, int *color) {
    weft_hardware_level level;
    if (!find_level(type, &level)) return MPI_SUCCESS;
    int instances[LEVELS] = {[WEFT_HARDWARE_MACHINE] = 0};
    weft_status status = level == WEFT_HARDWARE_MACHINE
                             ? WEFT_OK
                             : weft_hardware_locate(instances, (size_t)level + 1);
    if (status == WEFT_OK) *color = color_of(level, instances[level]);
    return weft_mpi_code(status);
}

/* The team may hold several jobs, each with its own world. Its first member names each. */
static int process_set_color(const weft_team *team, const char *name) {
    if (strcmp(name, "mpi://SELF") == 0) return weft_team_rank(team);
    if (strcmp(name, "mpi://WORLD") != 0) return MPI_UNDEFINED;
    int first = 0;
    while (weft_team_job_rank(team, first) >= weft_size()) first++;
    return first;
}

/* Replaces `whole`, which may be null, by this rank's part of it. `code` is an earlier failure. */
static int divide(struct weft_mpi_comm *whole, int color, int key, int code,
                  struct weft_mpi_comm **part) {
    if (!whole) return code;
    int split = weft_mpi_comm_split(whole, code ? MPI_UNDEFINED : color, key, part);
    weft_mpi_comm_discard(&whole);
    return code ? code : split;
}

static int split_guided(struct weft_mpi_comm *parent, bool takes_sets, int key,
                        const struct weft_mpi_info *info, struct weft_mpi_comm **comm) {
    char type[MPI_MAX_INFO_VAL + 1];
    char set[MPI_MAX_INFO_VAL + 1];
    bool has_type = weft_mpi_info_read(info, type_key, type, sizeof type);
    bool has_set = takes_sets && weft_mpi_info_read(info, "mpi_pset_name", set, sizeof set);
    struct weft_mpi_comm *whole = NULL;
    int code = has_set ? weft_mpi_comm_split(parent, 0, key, &whole)
                       : weft_mpi_comm_split_type(parent, MPI_COMM_TYPE_SHARED, key, NULL, &whole);
    if (code) return code;
    int color = MPI_UNDEFINED;
    if (has_type && has_set)
        code = weft_mpi_error(MPI_ERR_INFO, "it has both %s and mpi_pset_name", type_key);
    else if (has_type)
        code = hardware_color(type, &color);
    else if (has_set && whole)
        color = process_set_color(whole->team, set);
    return divide(whole, color, key, code, comm);
}

/* Collective over a team on one node. Gives LEVELS if no level tells its ranks apart. */
static weft_status first_differing_level(weft_team *team, const int instances[LEVELS],
                                         weft_hardware_level *level) {
    int32_t bounds[LEVELS][2];
    for (int i = 0; i < LEVELS; i++) {
        bounds[i][0] = instances[i];
        bounds[i][1] = -instances[i];
    }
    weft_status status = weft_allreduce(team, bounds, bounds, 2 * LEVELS, WEFT_INT32, WEFT_MAX);
    *level = 0;
    while (*level < WEFT_HARDWARE_LEVELS && bounds[*level][0] == -bounds[*level][1]) ++*level;
    return status;
}

static int split_unguided(struct weft_mpi_comm *parent, int key, weft_hardware_level *level,
                          struct weft_mpi_comm **comm) {
    struct weft_mpi_comm *node = NULL;
    int code = weft_mpi_comm_split_type(parent, MPI_COMM_TYPE_SHARED, key, NULL, &node);
    if (code || !node) return code;
    *level = WEFT_HARDWARE_MACHINE;
    if (weft_team_size(node->team) < weft_team_size(parent->team)) {
        *comm = node;
        return MPI_SUCCESS;
    }
    int instances[LEVELS] = {0};
    code = weft_mpi_code(weft_hardware_locate(instances, LEVELS));
    int agreed = weft_mpi_code(first_differing_level(node->team, instances, level));
    int color = *level < WEFT_HARDWARE_LEVELS ? color_of(*level, instances[*level]) : MPI_UNDEFINED;
    return divide(node, color, key, code ? code : agreed, comm);
}

int weft_mpi_comm_split_resource(struct weft_mpi_comm *parent, int type, int key,
                                 struct weft_mpi_info *info, struct weft_mpi_comm **comm) {
    if (type != MPI_COMM_TYPE_HW_UNGUIDED)
        return split_guided(parent, type == MPI_COMM_TYPE_RESOURCE_GUIDED, key, info, comm);
    weft_hardware_level level = WEFT_HARDWARE_MACHINE;
    int code = split_unguided(parent, key, &level, comm);
    if (code || !*comm || !info) return code;
    code = weft_mpi_info_set(info, type_key, name_of(level).text);
    if (code) weft_mpi_comm_discard(comm);
    return code;
}

int weft_mpi_get_hw_resource_info(struct weft_mpi_info **info) {
    int instances[LEVELS];
    int code = weft_mpi_code(weft_hardware_locate(instances, LEVELS));
    if (code) return code;
    struct resource_name names[LEVELS];
    const char *pairs[2 * LEVELS + 1] = {0};
    const char **pair = pairs;
    for (weft_hardware_level level = 0; level < WEFT_HARDWARE_LEVELS; level++) {
        if (instances[level] == WEFT_HARDWARE_ABSENT) continue;
        names[level] = name_of(level);
        *pair++ = names[level].text;
        *pair++ = instances[level] >= 0 ? "true" : "false";
    }
    return weft_mpi_info_from(pairs, info);
}
