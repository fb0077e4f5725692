/* Bad calls are refused with their cause, and send nothing. */
#include "dispatch/cases.h"

static void misbehave(const weft_am *message, void *count) {
    count_message(message, count);
    FAILS(weft_am_send(0, MISBEHAVING, NULL, 0, NULL, 0), WEFT_ERR_STATE, "inside a handler");
    FAILS(weft_barrier(weft_world()), WEFT_ERR_STATE, "inside a handler");
    if (message->is_reply) {
        FAILS(weft_am_reply(message, MISBEHAVING, NULL, 0, NULL, 0), WEFT_ERR_STATE,
              "a reply cannot be answered");
        return;
    }
    FAILS(weft_am_reply(message, NEVER_REGISTERED, NULL, 0, NULL, 0), WEFT_ERR_HANDLER,
          "not registered");
    FAILS(weft_am_reply(message, MISBEHAVING, NULL, 0, NULL, 1), WEFT_ERR_ARGUMENT, "null");
    OK(weft_am_reply(message, MISBEHAVING, NULL, 0, NULL, 0));
    FAILS(weft_am_reply(message, MISBEHAVING, NULL, 0, NULL, 0), WEFT_ERR_STATE,
          "has had its reply");
}

static void refuse_sends(int next) {
    uint64_t words[WEFT_AM_MAX_ARGUMENTS + 1] = {0};
    FAILS(weft_am_send(-1, MISBEHAVING, NULL, 0, NULL, 0), WEFT_ERR_RANK, "no rank -1");
    FAILS(weft_am_send(weft_size(), MISBEHAVING, NULL, 0, NULL, 0), WEFT_ERR_RANK, "no rank");
    FAILS(weft_am_send(next, NEVER_REGISTERED, NULL, 0, NULL, 0), WEFT_ERR_HANDLER,
          "not registered");
    FAILS(weft_am_send(next, WEFT_AM_HANDLERS + MISBEHAVING, NULL, 0, NULL, 0), WEFT_ERR_HANDLER,
          "not registered");
    FAILS(weft_am_send(next, MISBEHAVING, words, WEFT_AM_MAX_ARGUMENTS + 1, NULL, 0),
          WEFT_ERR_ARGUMENT, "at most 16");
    FAILS(weft_am_send(next, MISBEHAVING, NULL, 1, NULL, 0), WEFT_ERR_ARGUMENT, "null");
    FAILS(weft_am_send(next, MISBEHAVING, NULL, 0, NULL, 1), WEFT_ERR_ARGUMENT, "null");
    FAILS(weft_am_send(next, MISBEHAVING, NULL, 0, words, SIZE_MAX), WEFT_ERR_ARGUMENT,
          "too large");
    FAILS(weft_am_reply(&(weft_am){.source = next}, MISBEHAVING, NULL, 0, NULL, 0), WEFT_ERR_STATE,
          "handler");
}

void test_refusals(void) {
    static atomic_size_t count;
    int next = (weft_rank() + 1) % weft_size();
    FAILS(weft_am_register(WEFT_AM_HANDLERS, misbehave, NULL, 0), WEFT_ERR_HANDLER, "below 256");
    FAILS(weft_am_register(MISBEHAVING, NULL, NULL, 0), WEFT_ERR_ARGUMENT, "null");
    FAILS(weft_am_register(MISBEHAVING, misbehave, NULL, 64), WEFT_ERR_ARGUMENT, "flags");
    FAILS(weft_progress_until(NULL, NULL), WEFT_ERR_ARGUMENT, "null");
    OK(weft_am_register(MISBEHAVING, misbehave, &count, 0));
    refuse_sends(next);
    OK(weft_am_send(next, MISBEHAVING, NULL, 0, NULL, 0));
    await_count(&count, 2);
    OK(weft_barrier(weft_world()));
    CHECK_EQUAL(count, 2);
}
