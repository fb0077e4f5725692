/* Frames from any rank, delivered to a rank that has windows, epochs and messages under way. The
 * input is a list of steps, so that what the rank does can fall between the frames. */
#include "dispatch/dispatch.h"
#include "dispatch/frame.h"
#include "fuzz.h"
#include "rank.h"
#include "wire.h"

enum step {
    RECORD,
    FRAME,
    POLL,
    BACKGROUND_POLL,
    FILL,
    DIRECT,
    HANDLER,
    RECEIVE,
    SEND,
    CANCEL,
    COLLECT,
    STEPS
};

static void deliver(int source, void *frame, size_t size) {
    weft_worker_enter(weft_call_worker());
    weft_transport_to(weft_call_worker(), source)->deliver(weft_call_worker(), source, frame, size);
    weft_worker_leave(weft_call_worker());
    free(frame);
}

static void deliver_frame(struct input *input) {
    int source = (int)take_below(input, RANKS);
    size_t size = take_number(input, 2) % (WIRE_FRAME + 1);
    deliver(source, take_copy(input, size, 0), size);
}

/* One record under right headers, which spares the fuzzer from guessing them. */
static void deliver_record(struct input *input) {
    int source = (int)take_below(input, RANKS);
    unsigned kind = take_below(input, WEFT_KINDS);
    struct weft_frame_header header = {.lane = (uint8_t)weft_call_worker()->kinds[kind].lane};
    struct weft_record_header record = {kind, (uint32_t)take_number(input, 1)};
    size_t size = sizeof header + weft_record_space(record.size);
    char *frame = calloc(size, 1);
    void *data = take_copy(input, record.size, 0);
    REQUIRE(frame != NULL);
    memcpy(frame, &header, sizeof header);
    memcpy(frame + sizeof header, &record, sizeof record);
    memcpy(frame + sizeof header + sizeof record, data, record.size);
    free(data);
    deliver(source, frame, size);
}

static void poll_in_background(void) {
    struct weft_worker *worker = weft_call_worker();
    REQUIRE(weft_worker_try_claim(worker));
    weft_poll_in_background(worker);
    weft_worker_unclaim(worker);
}

static void start_message(struct input *input, bool is_send) {
    unsigned choice = take_below(input, 256);
    size_t count = take_number(input, 1);
    int peer = (int)(choice % RANKS);
    bool strided = choice & 4;
    if (is_send) {
        rank_start_send(peer, choice & 8 ? 100 * count : count, strided);
    } else {
        rank_post_receive(choice & 8 ? WEFT_ANY_SOURCE : peer, (int)(choice >> 4 & 3) - 1, count,
                          strided);
    }
}

static void take_step(struct input *input) {
    enum step step = (enum step)take_below(input, STEPS);
    if (step == RECORD) deliver_record(input);
    if (step == FRAME) deliver_frame(input);
    if (step == POLL) REQUIRE(weft_progress() == WEFT_OK);
    if (step == BACKGROUND_POLL) poll_in_background();
    if (step == FILL) wire.is_full = !wire.is_full;
    if (step == DIRECT) wire.has_direct = !wire.has_direct;
    if (step == HANDLER) rank_register_handler(take_below(input, WEFT_AM_HANDLERS));
    if (step == RECEIVE || step == SEND) start_message(input, step == SEND);
    if (step == CANCEL) rank_cancel(take_below(input, 256));
    if (step == COLLECT) rank_start_collectives();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    struct input input = {bytes, size};
    rank_start(take_below(&input, 256));
    while (input.left > 0) take_step(&input);
    rank_stop();
    return 0;
}
