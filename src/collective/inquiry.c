/* Ranks that disagree on a collective may choose different algorithms, and then wait for messages
 * that nobody will send. So a rank that has waited a while sends an inquiry to those that it waits
 * for. They answer once they have nothing more for it: when they have finished that collective,
 * have begun it with other arguments, or are stalled in it too and have sent all that they will. An
 * answer follows their messages in the same lane, so a receive that is still unmatched then will
 * stay so. */
#include "collective/execution.h"
#include "message/message.h"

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
    weft_inquiries_review(team);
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
    if (schedule->timer_runs || execution->team->id == 0) return;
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

static bool has_sent_all(const struct weft_execution *execution) {
    const struct weft_schedule *schedule = execution->schedule;
    const struct weft_plan *plan = &schedule->plan;
    return !execution->has_failed && schedule->next_step >= plan->sends_end &&
           (!plan->decide || plan->has_decided);
}

/* `team` is null if it has been freed. */
static bool try_to_answer(weft_team *team, struct weft_endpoint *asker, struct question question) {
    const struct weft_execution *subject = subject_of(team, &question);
    question.status = WEFT_OK;
    if (team && question.number < team->finished_collectives) {
        if (question.number == team->last_failed) question.status = team->last_error;
        /* The asker may be waiting to send what nobody here has wanted. */
        weft_messages_refuse_late(team);
    } else if (subject && subject->arguments.signature != question.signature) {
        question.status = WEFT_ERR_MISMATCH;
    } else if (team && !(subject && has_sent_all(subject))) {
        return false;
    }
    weft_record_send(asker, KIND_ANSWER, &question, sizeof question);
    return true;
}

/* False if it must wait for a team that is still being made. */
static bool place_inquiry(struct held_inquiry *inquiry) {
    struct weft_worker *worker = inquiry->asker->worker;
    weft_team *team = weft_team_of_context(worker, inquiry->question.context);
    if (!team && worker->teams->open_creations > 0) return false;
    if (try_to_answer(team, inquiry->asker, inquiry->question)) {
        free(inquiry);
    } else {
        weft_list_append(&team->inquiries, &inquiry->link);
    }
    return true;
}

/* Each goes back into its list unless it can be placed elsewhere. */
static void place_again(struct weft_list *held) {
    struct weft_list all = *held;
    *held = (struct weft_list){0};
    for (struct weft_link *link; (link = weft_list_pop(&all));)
        if (!place_inquiry(WEFT_CONTAINER(link, struct held_inquiry, link)))
            weft_list_append(held, link);
}

void weft_inquiries_review(weft_team *team) { place_again(&team->inquiries); }

void weft_inquiries_adopt_early(struct weft_worker *worker) {
    place_again(&worker->collectives->early_inquiries);
}

void weft_inquiries_dismiss(weft_team *team) {
    for (struct weft_link *link; (link = weft_list_pop(&team->inquiries));) {
        struct held_inquiry *inquiry = WEFT_CONTAINER(link, struct held_inquiry, link);
        try_to_answer(NULL, inquiry->asker, inquiry->question);
        free(inquiry);
    }
}

static enum weft_verdict handle_inquiry(struct weft_endpoint *source, const void *data,
                                        size_t size) {
    const struct question *question = data;
    if (size != sizeof *question || question->context % WEFT_SPACES != WEFT_SPACE_COLLECTIVE)
        return WEFT_MALFORMED;
    /* Without memory it stays unanswered, which no correct program notices. */
    struct held_inquiry *inquiry = malloc(sizeof *inquiry);
    if (!inquiry) return WEFT_HANDLED;
    *inquiry = (struct held_inquiry){.asker = source, .question = *question};
    if (!place_inquiry(inquiry))
        weft_list_append(&source->worker->collectives->early_inquiries, &inquiry->link);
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

static void free_all(struct weft_list *held) {
    while (held->first) free(WEFT_CONTAINER(weft_list_pop(held), struct held_inquiry, link));
}

void weft_inquiries_stop(struct weft_worker *worker) {
    free_all(&worker->collectives->early_inquiries);
    for (struct weft_link *link = worker->teams->used.first; link; link = link->next)
        free_all(&WEFT_CONTAINER(link, weft_team, link)->inquiries);
}
