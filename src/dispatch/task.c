#include "base/clock.h"
#include "base/settings.h"
#include "dispatch/internal.h"

static struct weft_task_list *list_for(struct weft_worker *worker, const struct weft_task *task) {
    return task->calls_program ? &worker->tasks.program : &worker->tasks.library;
}

void weft_task_add(struct weft_worker *worker, struct weft_task *task) {
    assert(weft_worker_is_held(worker));
    struct weft_task_list *list = list_for(worker, task);
    if (weft_list_holds(&list->tasks, &task->link)) return;
    weft_list_append(&list->tasks, &task->link);
    weft_notify_sleepers(worker);
    if (!task->calls_program) weft_ensure_progress(worker);
}

void weft_task_remove(struct weft_worker *worker, struct weft_task *task) {
    struct weft_task_list *list = list_for(worker, task);
    if (!weft_list_holds(&list->tasks, &task->link)) return;
    if (list->next == &task->link) list->next = task->link.next;
    weft_list_remove(&list->tasks, &task->link);
}

bool weft_tasks_run(struct weft_task_list *list) {
    bool worked = false;
    for (struct weft_link *link = list->tasks.first; link; link = list->next) {
        struct weft_task *task = WEFT_CONTAINER(link, struct weft_task, link);
        /* A task that calls the program may find another round begun meanwhile, which moves
         * `next`. This round then ends early, and that one has run the rest. */
        list->next = link->next;
        worked |= task->run(task);
    }
    return worked;
}

void weft_task_defer(struct weft_worker *worker, struct weft_task *task) {
    assert(weft_worker_is_held(worker));
    struct weft_tasks *tasks = &worker->tasks;
    if (weft_list_holds(&tasks->deferred, &task->link)) return;
    if (!tasks->deferred.first) tasks->deferred_since = 0;
    weft_list_append(&tasks->deferred, &task->link);
    weft_ensure_progress(worker);
}

void weft_task_cancel(struct weft_worker *worker, struct weft_task *task) {
    struct weft_list *deferred = &worker->tasks.deferred;
    if (weft_list_holds(deferred, &task->link)) weft_list_remove(deferred, &task->link);
}

bool weft_deferred_run(struct weft_worker *worker) {
    bool worked = false;
    for (struct weft_link *link; (link = weft_list_pop(&worker->tasks.deferred));) {
        struct weft_task *task = WEFT_CONTAINER(link, struct weft_task, link);
        worked |= task->run(task);
    }
    return worked;
}

bool weft_deferred_are_overdue(struct weft_worker *worker) {
    uint64_t now = weft_clock_ns();
    if (worker->tasks.deferred_since == 0) worker->tasks.deferred_since = now;
    return now - worker->tasks.deferred_since >= weft_settings.helper_delay;
}

static struct weft_timer *timer_of(struct weft_link *link) {
    return WEFT_CONTAINER(link, struct weft_timer, link);
}

void weft_timer_stop(struct weft_worker *worker, struct weft_timer *timer) {
    struct weft_list *timers = &worker->tasks.timers;
    if (weft_list_holds(timers, &timer->link)) weft_list_remove(timers, &timer->link);
}

void weft_timer_start(struct weft_worker *worker, struct weft_timer *timer, uint64_t delay_ns) {
    assert(weft_worker_is_held(worker));
    struct weft_list *timers = &worker->tasks.timers;
    weft_timer_stop(worker, timer);
    timer->deadline = weft_clock_ns() + delay_ns;
    /* From the end, since a new timer is usually the latest. */
    struct weft_link *earlier = timers->last;
    while (earlier && timer_of(earlier)->deadline > timer->deadline) earlier = earlier->previous;
    weft_list_insert_after(timers, earlier, &timer->link);
    if (earlier) return;
    /* Whoever sleeps has to shorten the sleep. */
    weft_notify_sleepers(worker);
    weft_ensure_progress(worker);
}

bool weft_timers_run(struct weft_worker *worker) {
    struct weft_list *timers = &worker->tasks.timers;
    bool worked = false;
    uint64_t now = weft_clock_ns();
    while (timers->first && timer_of(timers->first)->deadline < now) {
        struct weft_timer *timer = timer_of(weft_list_pop(timers));
        worked |= timer->fire(timer);
    }
    return worked;
}

uint64_t weft_time_to_next_timer(const struct weft_worker *worker) {
    if (!worker->tasks.timers.first) return WEFT_FOREVER;
    uint64_t now = weft_clock_ns(), deadline = timer_of(worker->tasks.timers.first)->deadline;
    return deadline < now ? 0 : deadline - now + 1;
}
