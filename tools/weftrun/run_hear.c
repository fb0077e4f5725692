/* What a job's agents tell the head. */
#include "head.h"

#include "base/bytes.h"

#include <stdlib.h>

enum { MOST_UNWRITTEN = 1 << 20 }; /* output past which the agents get no credit */

static bool is_on_host(const struct run *run, int rank, int host) {
    return rank >= 0 && rank < run->plan.job_size && run->host_of_rank[rank] == host;
}

static void refuse_pmi(struct run *run, int rank, const char *why, size_t size) {
    struct culprit who = run_culprit(run, rank);
    verdict_fail(&run->verdict, STATUS_FAILED,
                 text_format("rank %d on %s sent a bad PMI request: %.*s", who.rank, who.host,
                             (int)size, why));
}

static bool hear_fence(struct run *run, const struct message *message) {
    struct problem problem;
    enum fence_result result = fence_hear(&run->fence, message, &problem);
    if (result == FENCE_REFUSED) refuse_pmi(run, message->rank, problem.text, strlen(problem.text));
    return result != FENCE_DAMAGED;
}

static void note_end(struct run *run, int rank) {
    run->ended[rank] = true;
    if (run->first_ended < 0) run->first_ended = rank;
}

static bool hear_end(struct run *run, const struct message *message) {
    if (message->size != 4 || number_decode(message->bytes) > ABORTED) return false;
    note_end(run, message->rank);
    /* What the head itself kills explains nothing. */
    if (run->phase != RUN_KILLING)
        verdict_rank_ended(&run->verdict, run_culprit(run, message->rank), message->value,
                           (enum progress)number_decode(message->bytes));
    return true;
}

static bool hear_finished(struct run *run, const struct message *message) {
    for (size_t at = 0; at + 4 <= message->size; at += 4) {
        int rank = (int)number_decode(message->bytes + at);
        if (!is_on_host(run, rank, message->host)) return false;
        note_end(run, rank);
    }
    return message->size % 4 == 0;
}

static bool hear_output(struct run *run, const struct message *message) {
    if (message->value != 1 && message->value != 2) return false;
    output_write(&run->head->output, run->number, message->rank, message->value, message->bytes,
                 message->size);
    run->output_owed[message->host] += message->size;
    if (run->output_owed[message->host] >= OUTPUT_WINDOW / 4) run->owes_credit = true;
    return true;
}

void run_grant_credit(struct run *run) {
    if (!run->owes_credit || output_unwritten(&run->head->output) >= MOST_UNWRITTEN) return;
    run->owes_credit = false;
    for (int host = 0; host < run->plan.host_count; host++) {
        while (run->output_owed[host] >= OUTPUT_WINDOW / 4) {
            size_t credit = weft_min(run->output_owed[host], MESSAGE_MAX_SIZE);
            links_send(
                &run->links,
                (struct message){.type = MESSAGE_CREDIT, .host = host, .value = (int)credit});
            run->output_owed[host] -= credit;
        }
    }
}

static bool hear_about_rank(struct run *run, const struct message *message) {
    if (!is_on_host(run, message->rank, message->host)) return false;
    switch (message->type) {
    case MESSAGE_OUTPUT:
        return hear_output(run, message);
    case MESSAGE_ENDED:
        return hear_end(run, message);
    case MESSAGE_WAITING:
    case MESSAGE_ARRIVED:
        return hear_fence(run, message);
    case MESSAGE_REQUEST:
        return run_serve_request(run, message);
    case MESSAGE_REFUSED:
        refuse_pmi(run, message->rank, message->bytes, message->size);
        return true;
    case MESSAGE_ABORT:
        if (message->value > UINT8_MAX) return false;
        verdict_abort(&run->verdict, run_culprit(run, message->rank), message->value);
        return true;
    default:
        return false;
    }
}

bool run_hear(void *context, const struct message *message) {
    struct run *run = context;
    struct head *head = run->head;
    int size = (int)message->size;
    switch (message->type) {
    case MESSAGE_CREDIT:
        return !__builtin_add_overflow(head->input_credit, message->value, &head->input_credit);
    case MESSAGE_NOTE:
        output_say(&head->output, "%.*s", size, message->bytes);
        return true;
    case MESSAGE_COMPLAINT:
        output_quote(&head->output, message->bytes, message->size);
        return true;
    case MESSAGE_FAILURE:
        /* A status has eight bits, and a failure must not turn into success. */
        if (message->value < 1 || message->value > UINT8_MAX) return false;
        verdict_fail(
            &run->verdict, message->value,
            text_format("on %s: %.*s", run->plan.hosts[message->host].name, size, message->bytes));
        return true;
    case MESSAGE_LOST:
        /* Without a cause, it only follows from an ending that is under way. */
        if (size > 0 || !run->verdict.ending)
            verdict_fail(&run->verdict, STATUS_FAILED,
                         size ? text_copy(message->bytes, message->size)
                              : text_format("lost host %s", run->plan.hosts[message->host].name));
        return true;
    case MESSAGE_EXIT:
        if (message->rank < 0 || message->rank >= run->plan.job_size || message->value > UINT8_MAX)
            return false;
        verdict_job_exit(&run->verdict, run_culprit(run, message->rank), message->value);
        return true;
    case MESSAGE_PAIRS:
        return hear_fence(run, message);
    case MESSAGE_FINISHED:
        return hear_finished(run, message);
    case MESSAGE_DONE:
        return true;
    default:
        return hear_about_rank(run, message);
    }
}
