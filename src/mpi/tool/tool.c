/* Starting and ending the tool interface, and the conventions that its calls share. */
#include "tool/tool.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

static struct {
    pthread_mutex_t lock; /* for writers */
    atomic_int users;     /* its increase publishes began_late to those who read a count above 0 */
    bool has_begun;
    bool began_late;
} tool = {.lock = PTHREAD_MUTEX_INITIALIZER};

int weft_mpi_t_init_thread(int required, int *provided) {
    bool is_level = required == MPI_THREAD_SINGLE || required == MPI_THREAD_FUNNELED ||
                    required == MPI_THREAD_SERIALIZED || required == MPI_THREAD_MULTIPLE;
    if (!is_level || !provided) return MPI_T_ERR_INVALID;
    pthread_mutex_lock(&tool.lock);
    if (!tool.has_begun) tool.began_late = !weft_mpi_setting_at(0).is_writable;
    tool.has_begun = true;
    tool.users++;
    pthread_mutex_unlock(&tool.lock);
    *provided = required;
    return MPI_SUCCESS;
}

int weft_mpi_t_finalize(void) {
    pthread_mutex_lock(&tool.lock);
    int code = weft_mpi_tool_result(MPI_SUCCESS);
    if (!code && --tool.users == 0) weft_mpi_tool_free_sessions();
    pthread_mutex_unlock(&tool.lock);
    return code;
}

bool weft_mpi_tool_began_late(void) { return tool.began_late; }

int weft_mpi_tool_result(int code) { return tool.users > 0 ? code : MPI_T_ERR_NOT_INITIALIZED; }

int weft_mpi_tool_check_index(int index, int count) {
    return weft_mpi_tool_result(index >= 0 && index < count ? MPI_SUCCESS
                                                            : MPI_T_ERR_INVALID_INDEX);
}

int weft_mpi_tool_give_int(int value, int *place) {
    int code = weft_mpi_tool_result(place ? MPI_SUCCESS : MPI_T_ERR_INVALID);
    if (!code) weft_mpi_tool_set(place, value);
    return code;
}

int weft_mpi_tool_find(const char *(*name_at)(size_t index), const char *name, int *index) {
    if (!name) return weft_mpi_tool_result(MPI_T_ERR_INVALID);
    for (size_t i = 0; name_at(i); i++)
        if (strcmp(name_at(i), name) == 0) return weft_mpi_tool_give_int((int)i, index);
    return weft_mpi_tool_result(MPI_T_ERR_INVALID_NAME);
}

void weft_mpi_tool_copy_text(const char *text, char *buffer, int *length) {
    if (!length) return;
    *length = snprintf(buffer, buffer && *length > 0 ? (size_t)*length : 0, "%s", text) + 1;
}
