/* The fabric's packet header, and putting frames back in order. Each source's frames may pass
 * only once and in order. */
#include "fabric/frame.h"
#include "fabric/order.h"
#include "fuzz.h"

enum { RANKS = 3 };

static const uint64_t job_key = 0x0123456789abcdef;

/* Each frame is passed on with its header, to see which one comes out. */
static void accept(const void *frame, uint32_t source, uint32_t *expected) {
    struct weft_fabric_header header;
    memcpy(&header, frame, sizeof header);
    REQUIRE(header.kind == WEFT_PACKET_FRAME && header.source == source);
    REQUIRE(header.number == (uint16_t)*expected);
    ++*expected;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    struct input input = {bytes, size};
    /* The last source's numbers are about to wrap around. */
    uint32_t expected[RANKS] = {0, 1, UINT32_MAX};
    struct weft_frame_order orders[RANKS];
    for (int i = 0; i < RANKS; i++) orders[i] = (struct weft_frame_order){.expected = expected[i]};
    while (input.left > 0) {
        size_t length = take_below(&input, 32);
        void *frame = take_copy(&input, length, 0);
        struct weft_fabric_header header;
        bool is_valid = weft_fabric_decode(frame, length, &header) && header.key == job_key &&
                        header.source < RANKS;
        if (is_valid && header.kind != WEFT_PACKET_FRAME) {
            REQUIRE(header.kind < WEFT_PACKET_KINDS && length == sizeof(struct weft_control));
        } else if (is_valid) {
            struct weft_frame_order *order = &orders[header.source];
            uint32_t number = weft_widen_number(header.number, order->expected);
            if (weft_order_admit(order, number, frame, length) == WEFT_SEQUENCE_NEXT)
                accept(frame, header.source, &expected[header.source]);
            for (struct weft_early_frame *kept; (kept = weft_order_take_next(order)); free(kept))
                accept(kept->bytes, header.source, &expected[header.source]);
        }
        free(frame);
    }
    for (int i = 0; i < RANKS; i++) weft_order_clear(&orders[i]);
    return 0;
}
