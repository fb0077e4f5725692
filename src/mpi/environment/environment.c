/* Starting and ending MPI. Weft starts only once in a process. So once a session has been used,
 * after which the program may start another at any time, it runs until the process exits. */
#include "environment/environment.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "collective/op.h"
#include "communicator/group.h"
#include "io/file.h"
#include "message/buffered.h"
#include "message/freed.h"
#include "object/attribute.h"
#include "object/info.h"
#include "onesided/window.h"
#include "process/parent.h"
#include "request/request.h"

enum phase { NOT_STARTED, RUNNING, ENDED };

static _Atomic enum phase front_end, world_model;
static atomic_bool ends_at_exit, is_exiting;

/* Guards the rest. Unlike the front end's other locks, it is held across calls into Weft. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static bool owns_weft; /* false if the program started Weft itself, and so will end it */
static int sessions;
static pid_t process;
static pthread_t main_thread;

static const int thread_levels[] = {[WEFT_THREAD_SINGLE] = MPI_THREAD_SINGLE,
                                    [WEFT_THREAD_FUNNELED] = MPI_THREAD_FUNNELED,
                                    [WEFT_THREAD_SERIALIZED] = MPI_THREAD_SERIALIZED,
                                    [WEFT_THREAD_MULTIPLE] = MPI_THREAD_MULTIPLE};

bool weft_mpi_is_running(void) { return front_end == RUNNING; }

bool weft_mpi_has_stopped(void) { return front_end == ENDED; }

bool weft_mpi_ends_at_exit(void) { return ends_at_exit; }

int weft_mpi_check_running(void) {
    if (front_end == RUNNING) return MPI_SUCCESS;
    return weft_mpi_error(MPI_ERR_OTHER, front_end == NOT_STARTED ? "MPI_Init has not been called"
                                                                  : "MPI_Finalize has been called");
}

static int start(weft_thread_level level) {
    if (front_end != NOT_STARTED) return weft_mpi_check_running();
    owns_weft = !weft_is_running();
    weft_init_options options = {.struct_size = sizeof options, .thread_level = level};
    int code = owns_weft ? weft_mpi_code(weft_init(&options)) : MPI_SUCCESS;
    if (code) return code;
    weft_mpi_set_threaded(weft_provided_thread_level() == WEFT_THREAD_MULTIPLE);
    process = getpid();
    main_thread = pthread_self();
    code = weft_mpi_types_start();
    if (!code) code = weft_mpi_groups_start();
    if (!code) code = weft_mpi_infos_start();
    if (!code) code = weft_mpi_messages_start();
    if (!code) code = weft_mpi_comms_start();
    if (!code) front_end = RUNNING;
    return code || !owns_weft ? code : weft_mpi_parent_start();
}

/* Info objects and error handlers stay, since the program may still use and free them. */
static int stop(void) {
    weft_mpi_files_stop();
    weft_mpi_requests_stop();
    weft_mpi_windows_stop();
    front_end = ENDED;
    weft_mpi_comms_stop();
    weft_status status = owns_weft ? weft_finalize() : WEFT_OK;
    weft_mpi_types_stop();
    weft_mpi_ops_stop();
    weft_mpi_groups_stop();
    weft_mpi_keyvals_stop();
    return weft_mpi_code(status);
}

/* A rank that leaves a session open has failed, and must not wait for the others. But one of the
 * program's exit handlers may still finalize it, and this is then called again. */
static int stop_if_exiting(void) {
    bool is_unused = front_end == RUNNING && sessions == 0 && world_model != RUNNING;
    bool stops = is_exiting && is_unused && process == getpid() && weft_is_running();
    return stops ? stop() : MPI_SUCCESS;
}

/* Nor must a rank that fails between two sessions, for which the others may be waiting. */
static void stop_at_exit(int status, void *unused) {
    (void)unused;
    if (status != EXIT_SUCCESS && world_model == NOT_STARTED) return;
    is_exiting = true;
    weft_mpi_raise(NULL, "MPI_Session_finalize", stop_if_exiting());
}

int weft_mpi_hold_for_session(void) {
    pthread_mutex_lock(&mutex);
    int code = start(WEFT_THREAD_MULTIPLE);
    if (!code && !ends_at_exit && on_exit(stop_at_exit, NULL) != 0) code = weft_mpi_no_memory();
    if (!code) {
        ends_at_exit = true;
        sessions++;
    }
    pthread_mutex_unlock(&mutex);
    return code;
}

int weft_mpi_release_for_session(void) {
    pthread_mutex_lock(&mutex);
    sessions--;
    int code = stop_if_exiting();
    pthread_mutex_unlock(&mutex);
    return code;
}

int weft_mpi_init(int required, int *provided) {
    weft_thread_level level = WEFT_THREAD_SINGLE;
    while (level < WEFT_THREAD_MULTIPLE && thread_levels[level] != required) level++;
    if (world_model != NOT_STARTED)
        return weft_mpi_error(MPI_ERR_OTHER, "MPI can be started only once");
    if (thread_levels[level] != required)
        return weft_mpi_error(MPI_ERR_ARG, "%d is not a thread level", required);
    pthread_mutex_lock(&mutex);
    int code = start(level);
    if (!code) {
        main_thread = pthread_self();
        world_model = RUNNING;
    }
    pthread_mutex_unlock(&mutex);
    return code || !provided ? code : weft_mpi_query_thread(provided);
}

/* Libraries clean up in these callbacks, and may still use all of MPI there. */
static int delete_predefined_attributes(void) {
    int code = weft_mpi_attributes_delete(&weft_mpi_comm_of(MPI_COMM_SELF)->object);
    return code ? code : weft_mpi_attributes_delete(&weft_mpi_comm_of(MPI_COMM_WORLD)->object);
}

int weft_mpi_finalize(void) {
    if (world_model != RUNNING)
        return weft_mpi_error(MPI_ERR_OTHER, world_model == ENDED ? "MPI_Finalize has been called"
                                                                  : "MPI_Init has not been called");
    /* A forked child inherits the rank's exit handlers, but has no part in the job. */
    if (process != getpid()) {
        world_model = ENDED;
        return MPI_SUCCESS;
    }
    if (!weft_is_running()) return weft_mpi_error(MPI_ERR_OTHER, "weft_finalize was called first");
    int code = delete_predefined_attributes();
    if (!code && ends_at_exit) code = weft_mpi_detach(&weft_mpi_process_buffer, NULL, NULL);
    if (!code) code = weft_mpi_await_freed_sends(NULL);
    if (code) return code;
    pthread_mutex_lock(&mutex);
    if (!ends_at_exit) code = stop();
    world_model = ENDED;
    if (!code) code = stop_if_exiting();
    pthread_mutex_unlock(&mutex);
    return code;
}

int weft_mpi_abort(int code) {
    /* An exit status has eight bits, and a failure must not look like success. */
    int status = code != 0 && code % 256 == 0 ? EXIT_FAILURE : code & 255;
    if (weft_is_running()) weft_exit(status);
    exit(status);
}

int weft_mpi_initialized(int *flag) {
    *flag = world_model != NOT_STARTED;
    return MPI_SUCCESS;
}

int weft_mpi_finalized(int *flag) {
    *flag = world_model == ENDED;
    return MPI_SUCCESS;
}

int weft_mpi_query_thread(int *provided) {
    *provided = thread_levels[weft_provided_thread_level()];
    return MPI_SUCCESS;
}

int weft_mpi_is_thread_main(int *flag) {
    *flag = pthread_equal(pthread_self(), main_thread) != 0;
    return MPI_SUCCESS;
}
