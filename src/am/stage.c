/* Which call of weft_am_quiesce a message belongs to.
 *
 * A rank's stage goes up by one when it enters such a call, and again when it leaves. A message has
 * the stage in which the weft_am_send at its root was made. A call waits for the two stages before
 * it, so it ends however much other threads go on sending. No rank leaves a call before all have
 * entered it, so only two calls' messages exist at a time, and five stages. */
#include "am/internal.h"

static struct weft_am_counts *awaited_counts(struct weft_am_state *am) {
    assert(weft_am_is_quiescing(am));
    return weft_am_counts_of(am, am->stage - 1);
}

uint64_t weft_am_sent(const struct weft_worker *worker) {
    return worker->am->counts[0].sent + worker->am->counts[1].sent;
}

void weft_am_note_blocked(struct weft_am_state *am, int source, struct weft_am_header header) {
    if (!weft_am_is_quiescing(am) || weft_am_counts_of(am, header.stage) != awaited_counts(am))
        return;
    am->blocked_source = source;
    am->blocked_handler = header.handler;
}

bool weft_am_begin_quiescing(struct weft_worker *worker, uint64_t **run_in_job) {
    struct weft_am_state *am = worker->am;
    if (weft_am_is_quiescing(am)) return false;
    am->stage = (am->stage + 1) % WEFT_AM_STAGES;
    *run_in_job = &awaited_counts(am)->run_in_job;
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
    struct weft_am_state *am = worker->am;
    const struct weft_am_counts *counts = awaited_counts(am);
    return (struct weft_am_tally){counts->sent, counts->run, am->backlog.bytes, am->blocked_source,
                                  am->blocked_handler};
}
