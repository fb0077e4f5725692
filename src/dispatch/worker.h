/* A worker owns all communication state: a lock, the transports, an endpoint for each peer in use,
 * tasks and timers, and the tables of the layers above. Two workers share nothing but the settings,
 * the log and the counters. */
#ifndef WEFT_DISPATCH_WORKER_H
#define WEFT_DISPATCH_WORKER_H

#include "dispatch/record.h"
#include "transport/transport.h"

#include <pthread.h>
#include <stdatomic.h>

/* What all processes, of whichever job, call a process. Peer numbers differ between jobs. */
struct weft_process {
    uint64_t job;
    int32_t node; /* in that job, as is the rank */
    int32_t rank;
};

/* By job, then node, then rank. */
static inline int weft_process_compare(struct weft_process one, struct weft_process other) {
    if (one.job != other.job) return one.job < other.job ? -1 : 1;
    return one.node != other.node ? one.node - other.node : one.rank - other.rank;
}

/* What the loss of another job's rank means here. */
enum weft_need {
    WEFT_NEED_NONE,    /* nothing */
    WEFT_NEED_PARTING, /* operations with it fail, and no more; no drain waits for it */
    WEFT_NEED_FULL     /* as much as that of a rank of this job */
};

/* A rank of another job. */
struct weft_outsider {
    struct weft_process process;
    bool is_connected; /* until then it cannot be reached, and its node is not known */
    enum weft_need need;
};

/* This process's place in its job, and among the jobs that it has met. */
struct weft_job {
    int rank;
    int size;
    const int *node_of; /* by rank; must outlive the worker */
    uint64_t id;
    struct weft_outsider *outsiders; /* peers `size` and up */
};

static inline struct weft_process weft_process_of(const struct weft_job *job, int peer) {
    if (peer >= job->size) return job->outsiders[peer - job->size].process;
    return (struct weft_process){job->id, job->node_of[peer], peer};
}

/* A number for the peer's node that tells it from those of all jobs, and is below `peer_count`. */
static inline int weft_node_number(const struct weft_job *job, int peer) {
    struct weft_process process = weft_process_of(job, peer);
    return peer - process.rank + process.node;
}

struct weft_worker_config {
    struct weft_job job;
    struct weft_transport *node;    /* reaches this node's ranks, this one included */
    struct weft_transport *network; /* reaches all other peers; null if there are none */
    bool threads;                   /* several threads of the program may call at once */
    bool oversubscribed;            /* this machine's ranks outnumber their cores */
    /* Decides what becomes of the job when a peer is lost. If it returns, the worker goes on, and
     * every operation that depended on the peer fails. */
    void (*on_loss)(const struct weft_endpoint *endpoint);
};

enum weft_worker_state {
    WEFT_WORKER_UNSTARTED,
    WEFT_WORKER_STOPPED,
    WEFT_WORKER_RUNNING,
    WEFT_WORKER_EXITING /* still running, but the job's exit callback may not communicate */
};

/* See lock.h. */
struct weft_worker_lock {
    _Atomic(const void *) holder; /* the weft_thread_id of the thread that has it, or null */
    atomic_bool inside;           /* a thread of the program has it, or is about to */
    atomic_bool claimed;          /* a background thread has it; always set if not biased */
    bool biased;
    bool in_background;         /* the holder is one of the library's threads */
    atomic_uint contenders;     /* threads blocked on `mutex` */
    pthread_mutex_t mutex;      /* the lock itself, if not biased */
    pthread_mutex_t background; /* held by a background thread for as long as it has the lock */
};

struct weft_task_list {
    struct weft_list tasks;
    struct weft_link *next; /* of a round under way */
};

/* See task.h. */
struct weft_tasks {
    struct weft_task_list library;
    struct weft_task_list program;
    struct weft_list deferred;
    uint64_t deferred_since; /* when a progress thread first saw them, or 0 */
    struct weft_list timers; /* the earliest first */
};

struct weft_polling {
    _Atomic uint64_t count; /* of the program's polls; progress threads read it without the lock */
    bool in_progress;       /* for assertions: the holder is inside the library's part of a poll */
    unsigned network_heat;
    unsigned cold_interval;
    unsigned cold_polls; /* since the network was last read */
};

struct weft_waits {
    unsigned waiters;  /* threads of the program in weft_await */
    unsigned sleepers; /* those of them that sleep */
    size_t overlaps;   /* nonblocking messages and collectives under way */
    /* When a waiting thread ran out of things to do; 0 if none has since a wait last ended. */
    uint64_t blocked_since;
    uint64_t debt_ends; /* see core.c */
    bool keep_polling;  /* past WEFT_SPIN_TIME, for as long as the core is theirs */
    bool slept_briefly;
    bool in_condition; /* the lock's holder is in the program's condition of weft_progress_until */
    atomic_uint reports_asked;
};

struct weft_inbox {
    struct weft_list holding; /* endpoints with frames that were put off */
    /* Separate, since a thread of the program can run records that a progress thread cannot. */
    bool program_should_retry;
    bool background_should_retry;
};

struct weft_outbox {
    struct weft_list stalled; /* endpoints with something that found no room */
    bool was_refused;         /* a transport has said "no room" since the last look */
    uint64_t records_sent;
    size_t unanswered_markers; /* see drain.c */
};

struct weft_progress_thread {
    pthread_t id;
    atomic_bool started;
};

/* See alarm.h. */
struct weft_alarm {
    int fd;
    unsigned budget;        /* for postponing it; 0 if there is no alarm */
    uint64_t deadline;      /* or 0 */
    _Atomic uint64_t polls; /* the program's, when it was last set or postponed */
};

/* See watchdog.h. */
struct weft_watchdog {
    unsigned is_on; /* as wide as the alarm's budget, so that a wait tests both at once */
    int fd;
    pthread_t thread;
    _Atomic uint64_t deadline; /* 0 if it has never been set */
    _Atomic uint64_t polls;    /* the program's, when it last left a wait */
    atomic_bool has_rung;
};

/* See progress_thread.c. */
struct weft_progress_threads {
    struct weft_progress_thread node;
    struct weft_progress_thread network;
    atomic_bool stopping;
    bool node_sleeps_long; /* and must be woken for any new work */
    unsigned sleeps_to_linger;
    bool network_is_watched;      /* as far as is known, the network's thread sleeps on it */
    bool was_needed;              /* a turn has served a peer since the program was last seen */
    atomic_bool network_is_asked; /* saves repeating a request */
    int network_request;          /* an eventfd */
    struct weft_alarm alarm;
    struct weft_watchdog watchdog;
};

enum { WEFT_LOSS_HANDLERS = 4 };

/* Everything that is not atomic or constant is guarded by the lock. */
struct weft_worker {
    _Atomic enum weft_worker_state state;
    struct weft_worker_lock lock;
    _Atomic(const void *) exit_thread; /* the weft_thread_id that runs the exit callback */

    struct weft_job job;
    struct weft_transport *node;
    struct weft_transport *network;
    bool threads;
    bool oversubscribed;

    struct weft_endpoint **endpoints; /* by peer; null until first use */
    int peer_count;                   /* the job's ranks, and then peers outside it */
    struct weft_endpoint *first_lost;
    bool has_losses;      /* also of peers that are parting, which `first_lost` leaves out */
    bool peers_may_leave; /* the final barrier has passed, so a loss is no failure of the job */
    void (*on_loss)(const struct weft_endpoint *endpoint);
    void (*loss_handlers[WEFT_LOSS_HANDLERS])(struct weft_endpoint *endpoint);

    struct weft_polling polling;
    struct weft_waits waits;
    struct weft_tasks tasks;
    struct weft_inbox inbox;
    struct weft_outbox outbox;
    struct weft_progress_threads progress_threads;
    struct weft_record_kind kinds[WEFT_KINDS];

    /* Windows that are open. Peers can change their memory without sending a frame. */
    unsigned open_windows;
    /* Calls that may still return without a poll; see weft_poll_now_and_then. */
    atomic_uint calls_until_poll;

    /* Any thread may complete a request without the lock, even during finalize. These tell it
     * whether `requests` is there, and tell finalize to wait for it. */
    atomic_bool takes_completions;
    atomic_uint completing;

    /* Each layer above makes its own state when it starts, and frees it when it stops. */
    struct weft_requests *requests;
    struct weft_am_state *am;
    struct weft_teams *teams;
    struct weft_messages *messages;
    struct weft_collectives *collectives;
    struct weft_rma *rma;
};

/* No frame is read before the first poll or weft_progress_threads_start, so the layers above can
 * register their records in between. */
weft_status weft_worker_start(struct weft_worker *worker, const struct weft_worker_config *config);

/* With the lock held, for a worker that started without a network. After a failure it has none. */
weft_status weft_worker_add_network(struct weft_worker *worker, struct weft_transport *network);

/* Without the lock. The transports are the caller's to close afterwards. */
void weft_worker_stop(struct weft_worker *worker);

/* In a forked child: refuses all further calls, and touches nothing that the parent shares. */
void weft_worker_disown(struct weft_worker *worker);

/* Without the lock. They do nothing with WEFT_HELPER=no. */
weft_status weft_progress_threads_start(struct weft_worker *worker);
void weft_progress_threads_stop(struct weft_worker *worker);

static inline bool weft_worker_is_running(const struct weft_worker *worker) {
    /* Relaxed: the program orders its own calls after weft_init. */
    return atomic_load_explicit(&worker->state, memory_order_relaxed) >= WEFT_WORKER_RUNNING;
}

#endif
