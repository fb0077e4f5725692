/* Nobody waits for the forwarded requests, yet all have run when finalize returns. */
#include "dispatch/traffic.h"

enum { CIRCLING, MESSAGES = 50, LAPS = 20 };

static void on_circling(const weft_am *message, void *count) {
    count_message(message, count);
    uint64_t hops = message->arguments[0] - 1;
    if (hops > 0)
        OK(weft_am_forward(message, (weft_rank() + 1) % weft_size(), CIRCLING, &hops, 1,
                           message->payload, message->payload_size));
}

int main(void) {
    static atomic_size_t count;
    static char payload[100000];
    OK(weft_init(NULL));
    OK(weft_am_register(CIRCLING, on_circling, &count, 0));
    /* The messages belong to a later call of this than the first. */
    OK(weft_am_quiesce());
    uint64_t hops = LAPS * (uint64_t)weft_size();
    for (int i = 0; weft_rank() == 0 && i < MESSAGES; i++)
        OK(weft_am_send(0, CIRCLING, &hops, 1, payload, i % 10 == 0 ? sizeof payload : 0));
    OK(weft_finalize());
    CHECK_EQUAL(count, MESSAGES * LAPS);
    return 0;
}
