#include "io/strand.h"

#include <pthread.h>
#include <signal.h>

#include "environment/error.h"

static struct {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    pthread_t id;
    bool is_running;
    struct weft_mpi_strand *first;
    struct weft_mpi_strand *last;
} thread = {.mutex = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

static void go_on(struct weft_mpi_strand *strand, weft_status status) {
    if (status == WEFT_OK) {
        strand->next(strand->context);
        return;
    }
    strand->code = weft_mpi_code(status);
    strand->failed(strand->context);
}

static void resume(const weft_request_info *info, void *context) {
    struct weft_mpi_strand *strand = context;
    strand->info = *info;
    go_on(strand, info->status);
}

/* Another thread may resume the strand at once, so this does not touch it afterwards. */
static void resume_after(struct weft_mpi_strand *strand, weft_request *request) {
    weft_request_on_completion(request, resume, strand);
    weft_request_free(&request);
}

void weft_mpi_strand_await(struct weft_mpi_strand *strand, weft_status started,
                           weft_mpi_step *next) {
    strand->next = next;
    if (started == WEFT_OK)
        resume_after(strand, strand->request);
    else
        go_on(strand, started);
}

/* Null when the thread is to end. */
static struct weft_mpi_strand *dequeue(void) {
    pthread_mutex_lock(&thread.mutex);
    while (thread.is_running && !thread.first) pthread_cond_wait(&thread.changed, &thread.mutex);
    struct weft_mpi_strand *strand = thread.first;
    if (strand) thread.first = strand->next_queued;
    pthread_mutex_unlock(&thread.mutex);
    return strand;
}

static void *serve(void *unused) {
    pthread_setname_np(pthread_self(), "weft-io");
    for (struct weft_mpi_strand *strand; (strand = dequeue());) {
        strand->work(strand->context);
        weft_request_complete(strand->request);
    }
    return unused;
}

/* With the mutex held. The program's signals must not go to the thread. */
static bool start_thread(void) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    thread.is_running = pthread_create(&thread.id, NULL, serve, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return thread.is_running;
}

static bool enqueue(struct weft_mpi_strand *strand) {
    strand->next_queued = NULL;
    pthread_mutex_lock(&thread.mutex);
    bool has_thread = thread.is_running || start_thread();
    if (has_thread) {
        *(thread.first ? &thread.last->next_queued : &thread.first) = strand;
        thread.last = strand;
    }
    pthread_mutex_unlock(&thread.mutex);
    pthread_cond_signal(&thread.changed);
    return has_thread;
}

void weft_mpi_strand_work(struct weft_mpi_strand *strand, weft_mpi_step *work,
                          weft_mpi_step *next) {
    weft_request *request = NULL;
    if (!strand->uses_thread || weft_request_start(NULL, NULL, &request) != WEFT_OK) {
        work(strand->context);
        next(strand->context);
        return;
    }
    strand->work = work;
    strand->next = next;
    strand->request = request;
    if (!enqueue(strand)) {
        work(strand->context);
        weft_request_complete(request);
    }
    resume_after(strand, request);
}

void weft_mpi_strands_stop(void) {
    pthread_mutex_lock(&thread.mutex);
    bool was_running = thread.is_running;
    thread.is_running = false;
    pthread_mutex_unlock(&thread.mutex);
    pthread_cond_signal(&thread.changed);
    if (was_running) pthread_join(thread.id, NULL);
}
