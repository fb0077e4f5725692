#include "dispatch/internal.h"

/* An empty poll of the network is a system call, many times the cost of the node's. So a rank that
 * has not used the network for HOT_POLLS polls reads it only on every COLD_INTERVAL-th. Where
 * ranks outnumber cores, other ranks run between two polls, so there the interval is shorter. */
enum { HOT_POLLS = 4096, COLD_INTERVAL = 32, CROWDED_COLD_INTERVAL = 8 };

void weft_polling_start(struct weft_worker *worker) {
    int neighbours = 0;
    for (int rank = 0; rank < worker->job.size; rank++)
        neighbours += weft_transport_to(worker, rank) == worker->node;
    unsigned interval = worker->oversubscribed ? CROWDED_COLD_INTERVAL : COLD_INTERVAL;
    worker->polling.cold_interval = neighbours == 1 ? 1 : interval;
}

void weft_expect_network(struct weft_worker *worker) { worker->polling.network_heat = HOT_POLLS; }

void weft_include_network(struct weft_worker *worker) {
    worker->polling.cold_polls = worker->polling.cold_interval;
}

static bool cold_poll_is_due(struct weft_worker *worker) {
    /* A program that tests gives its core away each time, perhaps for a whole time slice. */
    if (worker->oversubscribed && worker->waits.waiters == 0) return true;
    return ++worker->polling.cold_polls >= worker->polling.cold_interval;
}

static bool poll_network(struct weft_worker *worker) {
    struct weft_polling *polling = &worker->polling;
    if (polling->network_heat > 0) {
        polling->network_heat--;
    } else if (!cold_poll_is_due(worker)) {
        return false;
    }
    polling->cold_polls = 0;
    if (worker->network->ops->poll(worker->network) == 0) return false;
    weft_expect_network(worker);
    return true;
}

/* Brackets code in which nothing may wait, poll or let go of the lock. Only assertions look. */
static void set_in_progress(struct weft_worker *worker, bool inside) {
#ifdef NDEBUG
    (void)worker, (void)inside;
#else
    assert(weft_worker_is_held(worker) && worker->polling.in_progress != inside);
    worker->polling.in_progress = inside;
#endif
}

static bool poll_once(struct weft_worker *worker) {
    set_in_progress(worker, true);
    bool worked = worker->inbox.holding.first && weft_inbox_retry(worker);
    worked |= worker->node->ops->poll(worker->node) > 0;
    if (worker->network) worked |= poll_network(worker);
    if (worker->outbox.stalled.first) worked |= weft_outbox_resume(worker);
    if (worker->tasks.library.tasks.first) worked |= weft_tasks_run(&worker->tasks.library);
    if (worker->tasks.timers.first) worked |= weft_timers_run(worker);
    set_in_progress(worker, false);
    return worked;
}

static bool run_deferred(struct weft_worker *worker) {
    set_in_progress(worker, true);
    bool worked = weft_deferred_run(worker);
    set_in_progress(worker, false);
    return worked;
}

static bool tell_sleepers(struct weft_worker *worker, bool worked) {
    if (worked) weft_notify_sleepers(worker);
    return worked;
}

bool weft_poll_deferred(struct weft_worker *worker) {
    return worker->tasks.deferred.first && tell_sleepers(worker, run_deferred(worker));
}

bool weft_poll_incoming(struct weft_worker *worker) {
    weft_count_poll(worker);
    return tell_sleepers(worker, poll_once(worker));
}

bool weft_poll(struct weft_worker *worker) {
    struct weft_tasks *tasks = &worker->tasks;
    weft_count_poll(worker);
    bool worked = tasks->deferred.first && run_deferred(worker);
    worked |= poll_once(worker);
    if (tasks->deferred.first) worked |= run_deferred(worker);
    if (tasks->program.tasks.first) worked |= weft_tasks_run(&tasks->program);
    return tell_sleepers(worker, worked);
}

bool weft_poll_in_background(struct weft_worker *worker) {
    assert(worker->lock.in_background);
    bool program_deferred = worker->tasks.deferred.first != NULL;
    weft_include_network(worker);
    bool worked = poll_once(worker);
    /* What this round itself has deferred has nothing to wait for. */
    if (worker->tasks.deferred.first && (!program_deferred || weft_deferred_are_overdue(worker)))
        worked |= run_deferred(worker);
    return tell_sleepers(worker, worked);
}

bool weft_transports_are_busy(const struct weft_worker *worker) {
    return worker->node->ops->busy(worker->node) ||
           (worker->network && worker->network->ops->busy(worker->network));
}

bool weft_needs_polling(struct weft_worker *worker) {
    const struct weft_tasks *tasks = &worker->tasks;
    /* No transport signals that it has room again. */
    bool was_refused = worker->outbox.was_refused;
    worker->outbox.was_refused = false;
    if (!worker->lock.in_background && tasks->program.tasks.first) return true;
    return tasks->library.tasks.first || tasks->deferred.first || worker->outbox.stalled.first ||
           was_refused || weft_transports_are_busy(worker);
}
