#include "am/relay.h"

#include <stdlib.h>

static atomic_size_t hops_run;

static void on_relay(const weft_am *message, void *unused) {
    (void)unused;
    uint64_t arguments[] = {message->arguments[0] - 1, message->arguments[1]};
    check_payload(message, arguments[1], arguments[1]);
    hops_run++;
    if (arguments[0] == 0) return;
    if (!message->is_reply && arguments[0] % 3 == 0) {
        OK(weft_am_reply(message, RELAY, arguments, 2, message->payload, message->payload_size));
        return;
    }
    int next = (int)(((uint64_t)weft_rank() + arguments[0]) % (uint64_t)weft_size());
    OK(weft_am_forward(message, next, RELAY, arguments, 2, message->payload,
                       message->payload_size));
}

void register_relay(unsigned flags) {
    hops_run = 0;
    OK(weft_am_register(RELAY, on_relay, NULL, flags));
}

void start_relay(uint64_t hops, size_t payload_size) {
    unsigned char *payload = make_payload(payload_size, payload_size);
    OK(weft_am_send((weft_rank() + 1) % weft_size(), RELAY, (uint64_t[]){hops, payload_size}, 2,
                    payload, payload_size));
    free(payload);
}

size_t hops_here(void) { return hops_run; }

uint64_t sum_over_ranks(uint64_t mine) {
    OK(weft_allreduce(weft_world(), &mine, &mine, 1, WEFT_UINT64, WEFT_SUM));
    return mine;
}
