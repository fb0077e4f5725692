#include "rma/lock/protocol.h"

static enum weft_lock_request_step move(struct weft_lock_request *request, bool allowed,
                                        enum weft_lock_request_state to,
                                        enum weft_lock_request_step step) {
    if (!allowed) return WEFT_LOCK_STEP_INVALID;
    request->state = to;
    return step;
}

enum weft_lock_request_step weft_lock_request_answered(struct weft_lock_request *request,
                                                       enum weft_answer answer, uint32_t turn) {
    bool asked = request->state == WEFT_LOCK_REQUEST_ASKED;
    switch (answer) {
    case WEFT_ANSWER_DONE:
        return move(request, asked || request->state == WEFT_LOCK_REQUEST_QUEUED,
                    WEFT_LOCK_REQUEST_HELD, WEFT_LOCK_STEP_RETIRE);
    case WEFT_ANSWER_QUEUED:
        return move(request, asked, WEFT_LOCK_REQUEST_QUEUED, WEFT_LOCK_STEP_KEEP);
    case WEFT_ANSWER_STRIPPED:
        return move(request, asked, WEFT_LOCK_REQUEST_STRIPPED, WEFT_LOCK_STEP_KEEP);
    case WEFT_ANSWER_RESEND:
        return move(request, request->state == WEFT_LOCK_REQUEST_STRIPPED, WEFT_LOCK_REQUEST_HELD,
                    WEFT_LOCK_STEP_RESEND);
    case WEFT_ANSWER_DROPPED:
        if (asked) request->turn = turn;
        return move(request, asked, WEFT_LOCK_REQUEST_DROPPED, WEFT_LOCK_STEP_RETRY);
    default:
        return WEFT_LOCK_STEP_INVALID;
    }
}

uint64_t weft_lock_request_pause_ns(const struct weft_lock_request *request) {
    assert(request->state == WEFT_LOCK_REQUEST_DROPPED);
    if (!(request->flags & WEFT_FLAG_NO_QUEUE) || request->flags & WEFT_FLAG_PASS) return 0;
    return weft_first_touch_pause_ns(request->drops);
}

void weft_lock_request_retry(struct weft_lock_request *request) {
    assert(request->state == WEFT_LOCK_REQUEST_DROPPED);
    request->state = WEFT_LOCK_REQUEST_UNASKED;
    if (request->drops < WEFT_FIRST_TOUCH_PAUSES) request->drops++;
    if (!(request->flags & WEFT_FLAG_NO_QUEUE)) {
        request->flags |= WEFT_FLAG_HAS_TURN;
    } else if (request->drops == WEFT_FIRST_TOUCH_PAUSES) {
        request->flags |= WEFT_FLAG_PASS;
    }
}

static struct weft_decision pass_queue(struct weft_admission *admission, weft_lock_word *lock,
                                       uint32_t turn) {
    if (turn != WEFT_SHARE_RESERVED || admission->reserved_shares == 0) {
        weft_lock_reserve_share(lock);
        admission->reserved_shares++;
    }
    if (weft_lock_has_writer(lock))
        return (struct weft_decision){WEFT_ANSWER_DROPPED, WEFT_SHARE_RESERVED};
    admission->reserved_shares--;
    return (struct weft_decision){WEFT_ANSWER_DONE, 0};
}

struct weft_decision weft_admit(struct weft_admission *admission, weft_lock_word *lock,
                                const struct weft_fragment_header *request, size_t bytes,
                                uint64_t most_entries, uint64_t most_bytes) {
    bool exclusive = request->flags & WEFT_FLAG_EXCLUSIVE;
    if (request->flags & WEFT_FLAG_NO_QUEUE) {
        if (request->flags & WEFT_FLAG_PASS && !exclusive)
            return pass_queue(admission, lock, request->turn);
        bool taken = weft_lock_try(lock, exclusive);
        return (struct weft_decision){taken ? WEFT_ANSWER_DONE : WEFT_ANSWER_DROPPED, 0};
    }
    uint32_t turn = request->flags & WEFT_FLAG_HAS_TURN ? request->turn : admission->next_turn++;
    struct weft_decision dropped = {WEFT_ANSWER_DROPPED, turn};
    if (turn != admission->turn) return dropped;
    bool taken = weft_lock_try(lock, exclusive);
    if (!taken && admission->entries >= most_entries) return dropped;
    admission->turn++;
    if (taken) return (struct weft_decision){WEFT_ANSWER_DONE, 0};
    bool keeps_data = admission->bytes + bytes <= most_bytes;
    admission->entries++;
    if (keeps_data) admission->bytes += bytes;
    return (struct weft_decision){keeps_data ? WEFT_ANSWER_QUEUED : WEFT_ANSWER_STRIPPED,
                                  weft_lock_join_queue(lock)};
}
