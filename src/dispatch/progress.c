/* One round of progress, and the tasks that run in it. */
#include "dispatch/progress.h"

#include "base/clock.h"
#include "base/settings.h"
#include "dispatch/dispatch.h"
#include "dispatch/engine.h"
#include "dispatch/internal.h"

/* An empty poll of the fabric is a system call, many times the cost of the queue's. So a rank that
 * has not used the fabric for HOT_POLLS polls reads it only on every COLD_INTERVAL-th. */
enum { HOT_POLLS = 4096, COLD_INTERVAL = 32 };

_Atomic uint64_t weft_polls;

struct task_list {
    struct weft_list tasks;
    struct weft_link *next; /* of a round under way */
};

static struct task_list library_tasks;
static struct task_list program_tasks;
static struct weft_list deferred;
static uint64_t deferred_since; /* when a helper first saw them, or 0 */
static unsigned fabric_heat;
static unsigned cold_polls;
static bool fabric_stays_hot;

void weft_progress_start(void) {
    int neighbours = 0;
    for (int rank = 0; rank < weft_job.size; rank++) neighbours += weft_is_near(rank);
    fabric_stays_hot = neighbours == 1 || weft_job.oversubscribed;
}

void weft_progress_stop(void) {
    while (weft_list_pop(&library_tasks.tasks) || weft_list_pop(&program_tasks.tasks) ||
           weft_list_pop(&deferred))
        continue;
}

static struct task_list *list_for(const struct weft_task *task) {
    return task->calls_program ? &program_tasks : &library_tasks;
}

void weft_task_add(struct weft_task *task) {
    struct task_list *list = list_for(task);
    if (weft_list_holds(&list->tasks, &task->link)) return;
    weft_list_append(&list->tasks, &task->link);
    if (weft_sleepers > 0) weft_notify();
    if (!task->calls_program) weft_helper_watch();
}

void weft_task_remove(struct weft_task *task) {
    struct task_list *list = list_for(task);
    if (!weft_list_holds(&list->tasks, &task->link)) return;
    if (list->next == &task->link) list->next = task->link.next;
    weft_list_remove(&list->tasks, &task->link);
}

void weft_task_defer(struct weft_task *task) {
    if (weft_list_holds(&deferred, &task->link)) return;
    if (!deferred.first) deferred_since = 0;
    weft_list_append(&deferred, &task->link);
    weft_helper_watch();
}

void weft_task_cancel(struct weft_task *task) {
    if (weft_list_holds(&deferred, &task->link)) weft_list_remove(&deferred, &task->link);
}

bool weft_run_deferred(void) {
    bool ran = false;
    for (struct weft_link *link; (link = weft_list_pop(&deferred));) {
        struct weft_task *task = WEFT_CONTAINER(link, struct weft_task, link);
        ran |= task->run(task);
    }
    return ran;
}

static bool run_tasks(struct task_list *list) {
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

void weft_expect_fabric(void) { fabric_heat = HOT_POLLS; }

static bool poll_fabric(void) {
    if (fabric_heat > 0) {
        fabric_heat--;
    } else if (!fabric_stays_hot && ++cold_polls % COLD_INTERVAL != 0) {
        return false;
    }
    if (weft_job.far->ops->poll(weft_job.far) == 0) return false;
    weft_expect_fabric();
    return true;
}

static bool poll_once(void) {
    bool worked = weft_inbox_retry();
    worked |= weft_job.near->ops->poll(weft_job.near) > 0;
    if (weft_job.far) worked |= poll_fabric();
    if (weft_outbox_is_stalled()) worked |= weft_outbox_resume();
    if (library_tasks.tasks.first) worked |= run_tasks(&library_tasks);
    return worked;
}

static bool tell_sleepers(bool worked) {
    if (worked && weft_sleepers > 0) weft_notify();
    return worked;
}

void weft_note_activity(void) {
    /* Relaxed: a helper only compares it with what it saw before, to decide whether to park. */
    uint64_t polls = atomic_load_explicit(&weft_polls, memory_order_relaxed);
    atomic_store_explicit(&weft_polls, polls + 1, memory_order_relaxed);
}

bool weft_poll_incoming(void) {
    weft_note_activity();
    return tell_sleepers(poll_once());
}

bool weft_poll(void) {
    if (weft_thread.depth > 1) return false; /* inside a handler, and so inside a poll */
    weft_note_activity();
    bool worked = deferred.first && weft_run_deferred();
    worked |= poll_once();
    if (deferred.first) worked |= weft_run_deferred();
    if (program_tasks.tasks.first) worked |= run_tasks(&program_tasks);
    return tell_sleepers(worked);
}

static bool deferred_are_overdue(void) {
    uint64_t now = weft_clock_ns();
    if (deferred_since == 0) deferred_since = now;
    return now - deferred_since >= weft_settings.helper_delay;
}

bool weft_poll_as_helper(void) {
    bool program_deferred = deferred.first != NULL;
    weft_expect_fabric();
    bool worked = poll_once();
    if (deferred.first && (!program_deferred || deferred_are_overdue()))
        worked |= weft_run_deferred();
    return tell_sleepers(worked);
}

bool weft_has_timed_work(void) {
    if (!weft_thread.is_helper && program_tasks.tasks.first) return true;
    return library_tasks.tasks.first || deferred.first || weft_outbox_is_stalled() ||
           weft_frames_were_refused() || (weft_job.far && weft_job.far->ops->busy(weft_job.far));
}
