/* Nobody waits for anything, yet all has arrived when finalize returns. With an argument, rank 0
 * also sends to a handler that rank 1 never registers, which must end the job. */
#include "dispatch/traffic.h"

#include <stdlib.h>

enum { REQUEST, REPLY, STRAY = 9, MESSAGES = 50, REPLY_SIZE = 100000 };

static unsigned char *reply_payload;

static void on_request(const weft_am *message, void *count) {
    count_message(message, count);
    OK(weft_am_reply(message, REPLY, NULL, 0, reply_payload, REPLY_SIZE));
}

static void on_reply(const weft_am *message, void *count) {
    count_message(message, count);
    check_payload(message, REPLY_SIZE, 0);
}

static void check_refused(const char *words) {
    FAILS(weft_am_register(REQUEST, on_request, NULL, 0), WEFT_ERR_STATE, words);
    FAILS(weft_am_send(0, REQUEST, NULL, 0, NULL, 0), WEFT_ERR_STATE, words);
    FAILS(weft_am_reply(NULL, REPLY, NULL, 0, NULL, 0), WEFT_ERR_STATE, words);
    FAILS(weft_progress(), WEFT_ERR_STATE, words);
}

int main(int argc, char **argv) {
    (void)argv;
    static atomic_size_t requests, replies;
    reply_payload = make_payload(REPLY_SIZE, 0);
    check_refused("before start-up");
    OK(weft_init(NULL));
    int size = weft_size();
    /* The last rank sends nothing, and so is in finalize long before the others. */
    bool sends = weft_rank() < size - 1;
    OK(weft_am_register(REPLY, on_reply, &replies, 0));
    OK(weft_am_register(REQUEST, on_request, &requests, 0));
    for (int i = 0; sends && i < MESSAGES * size; i++)
        OK(weft_am_send(i % size, REQUEST, NULL, 0, NULL, 0));
    if (argc > 1 && weft_rank() == 0) {
        OK(weft_am_register(STRAY, count_message, &requests, 0));
        OK(weft_am_send(1, STRAY, NULL, 0, NULL, 0));
    }
    OK(weft_finalize());
    CHECK_EQUAL(requests, MESSAGES * (size - 1));
    CHECK_EQUAL(replies, sends ? MESSAGES * size : 0);
    check_refused("after weft_finalize");
    free(reply_payload);
    return 0;
}
