/* Starting and ending MPI, and what a program can ask about its surroundings. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "group.h"
#include "info.h"
#include "op.h"
#include "request.h"
#include "window.h"

enum phase { NOT_STARTED, RUNNING, FINALIZING, FINALIZED };

static _Atomic enum phase phase;
static bool owns_weft; /* false if the program started Weft itself, and so will end it */
static pthread_t main_thread;
static int universe_size;

bool weft_mpi_is_running(void) { return phase == RUNNING; }

bool weft_mpi_is_finalized(void) { return phase == FINALIZED; }

int weft_mpi_check_running(void) {
    if (phase == RUNNING) return MPI_SUCCESS;
    return weft_mpi_error(MPI_ERR_OTHER, phase == NOT_STARTED ? "MPI_Init has not been called"
                                                              : "MPI_Finalize has been called");
}

static int start(int level) {
    if (phase != NOT_STARTED) return weft_mpi_error(MPI_ERR_OTHER, "MPI can be started only once");
    if (level < MPI_THREAD_SINGLE || level > MPI_THREAD_MULTIPLE)
        return weft_mpi_error(MPI_ERR_ARG, "%d is not a thread level", level);
    owns_weft = !weft_is_running();
    weft_init_options options = {.struct_size = sizeof options,
                                 .thread_level = weft_mpi_weft_thread_level(level)};
    int code = owns_weft ? weft_mpi_code(weft_init(&options)) : MPI_SUCCESS;
    if (code) return code;
    weft_mpi_set_threaded(weft_provided_thread_level() == WEFT_THREAD_MULTIPLE);
    main_thread = pthread_self();
    universe_size = weft_size();
    code = weft_mpi_types_start();
    if (!code) code = weft_mpi_groups_start();
    if (!code) code = weft_mpi_infos_start();
    if (!code) code = weft_mpi_comms_start();
    if (!code) phase = RUNNING;
    return code;
}

int MPI_Init(int *argc, char ***argv) {
    (void)argc, (void)argv;
    return weft_mpi_raise(NULL, __func__, start(MPI_THREAD_SINGLE));
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided) {
    (void)argc, (void)argv;
    int code = start(required);
    if (!code && provided) *provided = weft_mpi_thread_level(weft_provided_thread_level());
    return weft_mpi_raise(NULL, __func__, code);
}

int MPI_Finalize(void) {
    int code = weft_mpi_check_running();
    if (!code && !weft_is_running())
        code = weft_mpi_error(MPI_ERR_OTHER, "weft_finalize was called first");
    /* Libraries clean up in these callbacks, and may still use all of MPI there. */
    if (!code) code = weft_mpi_attributes_delete(&weft_mpi_comm_of(MPI_COMM_SELF)->object);
    if (!code) code = weft_mpi_attributes_delete(&weft_mpi_comm_of(MPI_COMM_WORLD)->object);
    if (code) return weft_mpi_raise(NULL, __func__, code);
    weft_mpi_requests_stop();
    weft_mpi_windows_stop();
    phase = FINALIZING;
    weft_mpi_comms_stop();
    weft_status status = owns_weft ? weft_finalize() : WEFT_OK;
    weft_mpi_types_stop();
    weft_mpi_ops_stop();
    weft_mpi_groups_stop();
    weft_mpi_keyvals_stop();
    /* Info objects and error handlers stay, since the program may still use and free them. */
    phase = FINALIZED;
    return weft_mpi_raise(NULL, __func__, weft_mpi_code(status));
}

int MPI_Abort(MPI_Comm comm, int errorcode) {
    (void)comm;
    /* An exit status has eight bits, and a failure must not look like success. */
    int status = errorcode != 0 && errorcode % 256 == 0 ? EXIT_FAILURE : errorcode & 255;
    if (weft_is_running()) weft_exit(status);
    exit(status);
}

static int answer(const char *function, int *result, int value) {
    if (!result) return weft_mpi_raise_null(NULL, function, "for the result");
    *result = value;
    return MPI_SUCCESS;
}

int MPI_Initialized(int *flag) { return answer(__func__, flag, phase != NOT_STARTED); }

int MPI_Finalized(int *flag) { return answer(__func__, flag, phase == FINALIZED); }

int MPI_Query_thread(int *provided) {
    int code = weft_mpi_raise(NULL, __func__, weft_mpi_check_running());
    if (code) return code;
    return answer(__func__, provided, weft_mpi_thread_level(weft_provided_thread_level()));
}

int MPI_Is_thread_main(int *flag) {
    int code = weft_mpi_raise(NULL, __func__, weft_mpi_check_running());
    return code ? code : answer(__func__, flag, pthread_equal(pthread_self(), main_thread) != 0);
}

int MPI_Get_version(int *version, int *subversion) {
    int code = answer(__func__, version, MPI_VERSION);
    return code ? code : answer(__func__, subversion, MPI_SUBVERSION);
}

int MPI_Get_library_version(char *version, int *resultlen) {
    if (!version) return weft_mpi_raise_null(NULL, __func__, "version");
    int length = snprintf(version, MPI_MAX_LIBRARY_VERSION_STRING, "Weft %s", weft_version());
    return answer(__func__, resultlen, length);
}

int MPI_Get_processor_name(char *name, int *resultlen) {
    if (!name) return weft_mpi_raise_null(NULL, __func__, "name");
    if (gethostname(name, MPI_MAX_PROCESSOR_NAME) != 0)
        return weft_mpi_raise(NULL, __func__, weft_mpi_error(MPI_ERR_OTHER, "gethostname failed"));
    return answer(__func__, resultlen, (int)strlen(name));
}

/* It exists for profiling layers to replace. */
int MPI_Pcontrol(int level, ...) {
    (void)level;
    return MPI_SUCCESS;
}

double MPI_Wtime(void) { return weft_time(); }

double MPI_Wtick(void) {
    struct timespec tick = {.tv_nsec = 1};
    clock_getres(CLOCK_MONOTONIC, &tick);
    return (double)tick.tv_sec + 1e-9 * (double)tick.tv_nsec;
}

bool weft_mpi_environment_attribute(int key, void **value) {
    static int tag_bound = WEFT_MPI_TAG_UB;
    static int host = MPI_PROC_NULL;
    static int io_rank = MPI_ANY_SOURCE;
    static int zero;
    int *found = NULL;
    if (key == MPI_TAG_UB) found = &tag_bound;
    if (key == MPI_HOST) found = &host;
    if (key == MPI_IO) found = &io_rank;
    if (key == MPI_WTIME_IS_GLOBAL || key == MPI_APPNUM) found = &zero;
    if (key == MPI_UNIVERSE_SIZE) found = &universe_size;
    if (key == MPI_LASTUSEDCODE) found = weft_mpi_last_used_code();
    if (found) *value = found;
    return found != NULL;
}

static int allocate(MPI_Aint size, MPI_Info info, void *baseptr) {
    if (size < 0) return weft_mpi_error(MPI_ERR_SIZE, "the size %ld is negative", size);
    if (!baseptr) return weft_mpi_null_argument("baseptr");
    int code = weft_mpi_check_info(info);
    return code ? code : weft_mpi_code(weft_memory_allocate((size_t)size, baseptr));
}

int MPI_Alloc_mem(MPI_Aint size, MPI_Info info, void *baseptr) {
    return weft_mpi_raise(NULL, __func__, allocate(size, info, baseptr));
}

int MPI_Free_mem(void *base) {
    weft_status status = base ? weft_memory_free(base) : WEFT_OK;
    int code = status == WEFT_ERR_ARGUMENT ? weft_mpi_error(MPI_ERR_BASE, "%s", weft_error_detail())
                                           : weft_mpi_code(status);
    return weft_mpi_raise(NULL, __func__, code);
}
