/* Which call of weft_am_quiesce a message belongs to.
 *
 * A rank's stage goes up by one when it enters such a call, and again when it leaves. A message has
 * the stage in which the weft_am_send at its root was made. A call waits for the two stages before
 * it, so it ends however much other threads go on sending. No rank leaves a call before all have
 * entered it, so only two calls' messages exist at a time, and five stages. */
#include "am/internal.h"

/* Whether the call that waits for messages of this stage is an odd one. */
static unsigned parity_of(unsigned stage) { return (stage + 1) / 2 % 2; }

static bool is_awaited(const struct weft_am_state *am, unsigned stage) {
    return weft_am_is_quiescing(am) && parity_of(stage) == parity_of(am->stage - 1);
}

uint64_t weft_am_sent(const struct weft_worker *worker) {
    uint64_t sent = 0;
    for (unsigned stage = 0; stage < WEFT_AM_STAGES; stage++) sent += worker->am->sent[stage];
    return sent;
}

void weft_am_note_blocked(struct weft_am_state *am, int source, struct weft_am_header header) {
    if (!is_awaited(am, header.stage)) return;
    am->blocked_source = source;
    am->blocked_handler = header.handler;
}

bool weft_am_begin_quiescing(struct weft_worker *worker, uint64_t **run_in_job) {
    struct weft_am_state *am = worker->am;
    if (weft_am_is_quiescing(am)) return false;
    *run_in_job = &am->run_in_job[parity_of(am->stage)];
    am->stage++;
    /* The messages that wait here say again whether they lack a handler. */
    am->blocked_source = -1;
    weft_records_retry(worker);
    return true;
}

void weft_am_end_quiescing(struct weft_worker *worker, bool succeeded) {
    struct weft_am_state *am = worker->am;
    am->stage = (succeeded ? am->stage + 1 : am->stage - 1) % WEFT_AM_STAGES;
    weft_records_retry(worker);
}

struct weft_am_tally weft_am_take_tally(const struct weft_worker *worker) {
    const struct weft_am_state *am = worker->am;
    struct weft_am_tally tally = {0, 0, am->backlog.bytes, am->blocked_source, am->blocked_handler};
    for (unsigned stage = 0; stage < WEFT_AM_STAGES; stage++) {
        if (!is_awaited(am, stage)) continue;
        tally.sent += am->sent[stage];
        tally.run += am->run[stage];
    }
    return tally;
}
