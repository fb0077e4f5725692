/* What a program can ask about its surroundings, and memory from MPI. */
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "environment/environment.h"

int weft_mpi_get_version(int *version, int *subversion) {
    *version = MPI_VERSION;
    *subversion = MPI_SUBVERSION;
    return MPI_SUCCESS;
}

int weft_mpi_get_library_version(char *version, int *length) {
    *length = snprintf(version, MPI_MAX_LIBRARY_VERSION_STRING, "Weft %s", weft_version());
    return MPI_SUCCESS;
}

int weft_mpi_get_processor_name(char *name, int *length) {
    if (gethostname(name, MPI_MAX_PROCESSOR_NAME) != 0)
        return weft_mpi_error(MPI_ERR_OTHER, "gethostname failed");
    *length = (int)strlen(name);
    return MPI_SUCCESS;
}

double weft_mpi_wtick(void) {
    struct timespec tick = {.tv_nsec = 1};
    clock_getres(CLOCK_MONOTONIC, &tick);
    return (double)tick.tv_sec + 1e-9 * (double)tick.tv_nsec;
}

/* The answer may take a round trip to the launcher. */
static atomic_int *ask_once(atomic_int *answer, int (*ask)(void)) {
    if (*answer < 0) atomic_compare_exchange_strong(answer, &(int){-1}, ask());
    return answer;
}

bool weft_mpi_environment_attribute(int key, void **value) {
    static int tag_bound = WEFT_MPI_TAG_UB;
    static int host = MPI_PROC_NULL;
    static int io_rank = MPI_ANY_SOURCE;
    static int zero;
    static atomic_int universe_size = -1, program_number = -1;
    void *found = NULL;
    if (key == MPI_TAG_UB) found = &tag_bound;
    if (key == MPI_HOST) found = &host;
    if (key == MPI_IO) found = &io_rank;
    if (key == MPI_WTIME_IS_GLOBAL) found = &zero;
    if (key == MPI_LASTUSEDCODE) found = weft_mpi_last_used_code();
    if (key == MPI_UNIVERSE_SIZE) found = ask_once(&universe_size, weft_universe_size);
    if (key == MPI_APPNUM) found = ask_once(&program_number, weft_program_number);
    if (found) *value = found;
    return found != NULL;
}

int weft_mpi_alloc_mem(MPI_Aint size, void *baseptr) {
    if (size < 0) return weft_mpi_negative(MPI_ERR_SIZE, "size", size);
    return weft_mpi_code(weft_memory_allocate((size_t)size, baseptr));
}

int weft_mpi_free_mem(void *base) {
    weft_status status = base ? weft_memory_free(base) : WEFT_OK;
    if (status != WEFT_ERR_ARGUMENT) return weft_mpi_code(status);
    return weft_mpi_error(MPI_ERR_BASE, "%s", weft_error_detail());
}
