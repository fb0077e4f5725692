#include "script.h"

#include "base/settings.h"

weft_window *window;
char buffers[SLOTS][LARGE];

int script_start(void **state) {
    (void)state;
    rank_start_idle();
    wire.has_direct = true;
    wire.most_transfers = WIRE_TRANSFERS;
    wire.network.can.direct_threshold = LARGE;
    weft_settings.spin_time = 100000000; /* of the mock's clock, after which a wait aborts */
    window = rank_make_window(WEFT_WINDOW_CREATED, RANKS, sizeof buffers, true);
    return 0;
}

int script_stop(void **state) {
    (void)state;
    wire.holds_transfers = false;
    rank_stop();
    return 0;
}

void answer_fragments(const weft_window *of, int rank) {
    struct weft_channel *channel = of->targets[rank].channel;
    struct weft_answer_header answer = {.window = of->number, .target = (uint32_t)rank};
    memset(channel->endpoint->credits, (int)weft_settings.network_depth, WEFT_CREDITED_LANES);
    while (channel->in_flight.first)
        assert_int_equal(weft_answer_received(channel->endpoint, &answer, sizeof answer),
                         WEFT_HANDLED);
}
