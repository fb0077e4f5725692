/* Ranks that disagree on a collective may choose different algorithms, and then wait for messages
 * that nobody will send. So a rank that has waited a while sends an inquiry to those that it waits
 * for. They answer once they have nothing more for it: when they have finished that collective, or
 * have begun it with other arguments. An answer follows their messages in the same lane, so a
 * receive that is still unmatched then will stay so. */
#include "collective/execution.h"

#include <stdlib.h>

enum { KIND_INQUIRY = WEFT_KINDS_COLLECTIVE, KIND_ANSWER };

static const uint64_t PATIENCE_NS = 1000000000;

/* Both records. */
struct question {
    uint64_t context;
    int64_t number;
    uint32_t signature;
    uint32_t status; /* in an answer */
};

struct held_inquiry {
    struct weft_link link;
    struct weft_endpoint *asker;
    struct question question;
};

static size_t transfers_in_use(const struct weft_schedule *schedule) {
    return weft_min(schedule->begun, schedule->plan.window);
}

static bool inquire(struct weft_timer *timer) {
    struct weft_schedule *schedule = WEFT_CONTAINER(timer, struct weft_schedule, inquiry_timer);
    const struct weft_execution *execution = schedule->execution;
    weft_team *team = execution->team;
    struct question question = {team->collective_context, execution->number,
                                execution->arguments.signature, WEFT_OK};
    schedule->timer_runs = false;
    /* As in weft_area_watch, a sleeping neighbour may have to see that the two disagree. */
    if (team->area) weft_area_wake(team->area);
    for (size_t i = 0; i < transfers_in_use(schedule); i++) {
        struct weft_scheduled_transfer *scheduled = &schedule->transfers[i];
        if (weft_transfer_is_over(&scheduled->transfer) || scheduled->has_inquired) continue;
        scheduled->has_inquired = true;
        weft_record_send(weft_endpoint_to(team->worker, scheduled->transfer.entry.key.peer),
                         KIND_INQUIRY, &question, sizeof question);
    }
    return false;
}

void weft_inquire_later(struct weft_execution *execution) {
    struct weft_schedule *schedule = execution->schedule;
    /* A team that is being made cannot be asked about, and its collectives are the library's. */
    if (schedule->timer_runs || execution->has_failed || execution->team->id == 0) return;
    for (size_t i = 0; i < transfers_in_use(schedule); i++) {
        const struct weft_scheduled_transfer *scheduled = &schedule->transfers[i];
        if (weft_transfer_is_over(&scheduled->transfer) || scheduled->has_inquired) continue;
        schedule->inquiry_timer = (struct weft_timer){.fire = inquire};
        schedule->timer_runs = true;
        weft_timer_start(execution->team->worker, &schedule->inquiry_timer, PATIENCE_NS);
        return;
    }
}

/* The execution that the question is about, if it is under way. */
static struct weft_execution *subject_of(const weft_team *team, const struct question *question) {
    struct weft_execution *first = team ? weft_first_execution(team) : NULL;
    bool is_it =
        first && first->has_begun && !first->is_closed && first->number == question->number;
    return is_it && question->context == team->collective_context ? first : NULL;
}

static bool try_to_answer(struct weft_endpoint *asker, struct question question) {
    const weft_team *team = weft_team_of_context(asker->worker, question.context);
    const struct weft_execution *subject = subject_of(team, &question);
    question.status = WEFT_OK;
    if (!team) {
        /* It has been freed, unless it is still being made. */
        if (asker->worker->teams->open_creations > 0) return false;
    } else if (question.number < team->finished_collectives) {
        if (question.number == team->last_failed) question.status = team->last_error;
    } else if (subject && subject->arguments.signature != question.signature) {
        question.status = WEFT_ERR_MISMATCH;
    } else {
        return false;
    }
    weft_record_send(asker, KIND_ANSWER, &question, sizeof question);
    return true;
}

void weft_inquiries_review(struct weft_worker *worker) {
    struct weft_list *held = &worker->collectives->inquiries;
    for (struct weft_link *link = held->first, *next; link; link = next) {
        struct held_inquiry *inquiry = WEFT_CONTAINER(link, struct held_inquiry, link);
        next = link->next;
        if (!try_to_answer(inquiry->asker, inquiry->question)) continue;
        weft_list_remove(held, link);
        free(inquiry);
    }
}

/* A rank waits in one collective of a team at a time, so its new inquiry replaces its last. */
static struct held_inquiry *place_for(struct weft_endpoint *asker, uint64_t context) {
    struct weft_list *held = &asker->worker->collectives->inquiries;
    for (struct weft_link *link = held->first; link; link = link->next) {
        struct held_inquiry *inquiry = WEFT_CONTAINER(link, struct held_inquiry, link);
        if (inquiry->asker == asker && inquiry->question.context == context) return inquiry;
    }
    struct held_inquiry *inquiry = calloc(1, sizeof *inquiry);
    if (inquiry) weft_list_append(held, &inquiry->link);
    return inquiry;
}

static enum weft_verdict handle_inquiry(struct weft_endpoint *source, const void *data,
                                        size_t size) {
    const struct question *question = data;
    if (size != sizeof *question || question->context % WEFT_SPACES != WEFT_SPACE_COLLECTIVE)
        return WEFT_MALFORMED;
    if (try_to_answer(source, *question)) return WEFT_HANDLED;
    /* Without memory it stays unanswered, which no correct program notices. */
    struct held_inquiry *inquiry = place_for(source, question->context);
    if (inquiry) {
        inquiry->asker = source;
        inquiry->question = *question;
    }
    return WEFT_HANDLED;
}

static bool awaits_message_from(const struct weft_schedule *schedule, int peer) {
    for (size_t i = 0; i < transfers_in_use(schedule); i++) {
        const struct weft_transfer *transfer = &schedule->transfers[i].transfer;
        if (transfer->stage == WEFT_RECEIVE_POSTED && transfer->entry.key.peer == peer) return true;
    }
    return false;
}

static enum weft_verdict handle_answer(struct weft_endpoint *source, const void *data,
                                       size_t size) {
    const struct question *answer = data;
    if (size != sizeof *answer) return WEFT_MALFORMED;
    struct weft_execution *subject =
        subject_of(weft_team_of_context(source->worker, answer->context), answer);
    if (subject &&
        (answer->status != WEFT_OK || awaits_message_from(subject->schedule, source->peer)))
        weft_execution_fail(subject, weft_failure_from_peer(answer->status), source->peer);
    return WEFT_HANDLED;
}

void weft_inquiries_start(struct weft_worker *worker) {
    weft_record_register(worker, KIND_INQUIRY,
                         (struct weft_record_kind){WEFT_LANE_MESSAGE, true, handle_inquiry});
    weft_record_register(worker, KIND_ANSWER,
                         (struct weft_record_kind){WEFT_LANE_MESSAGE, false, handle_answer});
}

void weft_inquiries_stop(struct weft_worker *worker) {
    struct weft_list *held = &worker->collectives->inquiries;
    while (held->first) free(WEFT_CONTAINER(weft_list_pop(held), struct held_inquiry, link));
}
