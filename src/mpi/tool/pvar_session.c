/* Sessions and handles of performance variables. Weft's counters only grow, so a handle is a
 * stopwatch over one, and no handle disturbs another. Both are found in search trees by their
 * addresses, so a stale one is an error and is never followed. */
#include "tool/tool.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

struct handle {
    const char *counter;
    bool is_peak;
    bool is_started;
    uint64_t value; /* while it is started, less the counter's */
};

struct session {
    void *handles;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *sessions;

static int compare_addresses(const void *a, const void *b) {
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

static void *find_in(void *const *tree, const void *address) {
    void **node = tfind(address, tree, compare_addresses);
    return node ? *node : NULL;
}

/* Returns a zeroed member of the tree, or null without memory. */
static void *add_to(void **tree, size_t size) {
    void *member = calloc(1, size);
    if (member && tsearch(member, tree, compare_addresses)) return member;
    free(member);
    return NULL;
}

static void free_session(void *session) {
    tdestroy(((struct session *)session)->handles, free);
    free(session);
}

void weft_mpi_tool_free_sessions(void) {
    pthread_mutex_lock(&lock);
    tdestroy(sessions, free_session);
    sessions = NULL;
    pthread_mutex_unlock(&lock);
}

/* Takes the lock, whatever it returns. */
static int enter(MPI_T_pvar_session address, struct session **session) {
    pthread_mutex_lock(&lock);
    *session = find_in(&sessions, address);
    return weft_mpi_tool_result(*session ? MPI_SUCCESS : MPI_T_ERR_INVALID_SESSION);
}

static int leave(int code) {
    pthread_mutex_unlock(&lock);
    return code;
}

int weft_mpi_t_pvar_session_create(MPI_T_pvar_session *session) {
    if (!session) return weft_mpi_tool_result(MPI_T_ERR_INVALID);
    pthread_mutex_lock(&lock);
    int code = weft_mpi_tool_result(MPI_SUCCESS);
    if (code) return leave(code);
    *session = add_to(&sessions, sizeof(struct session));
    return leave(*session ? MPI_SUCCESS : MPI_T_ERR_OUT_OF_SESSIONS);
}

int weft_mpi_t_pvar_session_free(MPI_T_pvar_session *session) {
    if (!session) return weft_mpi_tool_result(MPI_T_ERR_INVALID);
    struct session *found;
    int code = enter(*session, &found);
    if (code) return leave(code);
    tdelete(found, &sessions, compare_addresses);
    free_session(found);
    *session = MPI_T_PVAR_SESSION_NULL;
    return leave(MPI_SUCCESS);
}

int weft_mpi_t_pvar_handle_alloc(MPI_T_pvar_session session, int pvar_index, void *obj_handle,
                                 MPI_T_pvar_handle *handle, int *count) {
    (void)obj_handle;
    struct session *found;
    int code = enter(session, &found);
    if (!code) code = weft_mpi_tool_check_index(pvar_index, (int)weft_counter_count());
    if (code) return leave(code);
    if (!handle || !count) return leave(MPI_T_ERR_INVALID);
    struct handle *made = add_to(&found->handles, sizeof *made);
    if (!made) return leave(MPI_T_ERR_OUT_OF_HANDLES);
    made->counter = weft_counter_name((size_t)pvar_index);
    made->is_peak = weft_mpi_pvar_class(pvar_index) == MPI_T_PVAR_CLASS_HIGHWATERMARK;
    made->is_started = made->is_peak;
    *handle = (MPI_T_pvar_handle)made;
    *count = 1;
    return leave(MPI_SUCCESS);
}

int weft_mpi_t_pvar_handle_free(MPI_T_pvar_session session, MPI_T_pvar_handle *handle) {
    struct session *found;
    int code = enter(session, &found);
    if (code || !handle) return leave(code ? code : MPI_T_ERR_INVALID);
    if (!tdelete(*handle, &found->handles, compare_addresses))
        return leave(MPI_T_ERR_INVALID_HANDLE);
    free(*handle);
    *handle = MPI_T_PVAR_HANDLE_NULL;
    return leave(MPI_SUCCESS);
}

/* What one call does to a handle, at one reading of its counter. */
struct use {
    enum { KEEP, START, STOP } change;
    unsigned long long *old_value;
    const unsigned long long *new_value;
};

static int apply(struct handle *handle, const struct use *use) {
    if (handle->is_peak && use->change != KEEP) return MPI_T_ERR_PVAR_NO_STARTSTOP;
    if (handle->is_peak && use->new_value) return MPI_T_ERR_PVAR_NO_WRITE;
    uint64_t now = 0;
    weft_counter_read(handle->counter, &now);
    uint64_t value = handle->value + (handle->is_started ? now : 0);
    if (use->old_value) *use->old_value = value;
    if (use->new_value) value = *use->new_value;
    if (use->change != KEEP) handle->is_started = use->change == START;
    handle->value = value - (handle->is_started ? now : 0);
    return MPI_SUCCESS;
}

static int use_one(MPI_T_pvar_session session, MPI_T_pvar_handle handle, struct use use) {
    struct session *found;
    int code = enter(session, &found);
    if (code) return leave(code);
    struct handle *one = find_in(&found->handles, handle);
    return leave(one ? apply(one, &use) : MPI_T_ERR_INVALID_HANDLE);
}

/* Handles that refuse are passed over, as MPI says. */
static void visit(const void *node, VISIT which, void *use) {
    if (which == postorder || which == leaf) apply(*(struct handle *const *)node, use);
}

static int use_one_or_all(MPI_T_pvar_session session, MPI_T_pvar_handle handle, struct use use) {
    if (handle != MPI_T_PVAR_ALL_HANDLES) return use_one(session, handle, use);
    struct session *found;
    int code = enter(session, &found);
    if (!code) twalk_r(found->handles, visit, &use);
    return leave(code);
}

static const unsigned long long zero = 0;

int weft_mpi_t_pvar_start(MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
    return use_one_or_all(session, handle, (struct use){.change = START});
}

int weft_mpi_t_pvar_stop(MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
    return use_one_or_all(session, handle, (struct use){.change = STOP});
}

int weft_mpi_t_pvar_reset(MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
    return use_one_or_all(session, handle, (struct use){.new_value = &zero});
}

int weft_mpi_t_pvar_read(MPI_T_pvar_session session, MPI_T_pvar_handle handle, void *buf) {
    if (!buf) return weft_mpi_tool_result(MPI_T_ERR_INVALID);
    return use_one(session, handle, (struct use){.old_value = buf});
}

int weft_mpi_t_pvar_write(MPI_T_pvar_session session, MPI_T_pvar_handle handle, const void *buf) {
    if (!buf) return weft_mpi_tool_result(MPI_T_ERR_INVALID);
    return use_one(session, handle, (struct use){.new_value = buf});
}

int weft_mpi_t_pvar_readreset(MPI_T_pvar_session session, MPI_T_pvar_handle handle, void *buf) {
    if (!buf) return weft_mpi_tool_result(MPI_T_ERR_INVALID);
    return use_one(session, handle, (struct use){.old_value = buf, .new_value = &zero});
}
