#include "fabric/backlog.h"

static bool has_stood_still(const struct weft_backlog *backlog) {
    return backlog->ticks > 0 && backlog->finished == backlog->finished_at_tick;
}

unsigned weft_backlog_tick(struct weft_backlog *backlog) {
    if (has_stood_still(backlog)) return backlog->ticks++;
    backlog->finished_at_tick = backlog->finished;
    backlog->ticks = weft_backlog_size(backlog) > 0;
    backlog->misses = 0;
    backlog->requested = false;
    return 0;
}

void weft_backlog_note_request(struct weft_backlog *backlog) {
    backlog->requested = has_stood_still(backlog);
}

void weft_backlog_note_answer(struct weft_backlog *backlog) {
    if (backlog->requested && has_stood_still(backlog)) backlog->misses++;
    backlog->requested = false;
}
