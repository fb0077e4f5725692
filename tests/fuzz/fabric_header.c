/* The fabric's frame header, and putting frames back in order. Only frames with the job's key may
 * pass, each source's once and in order. */
#include "fabric/frame.h"
#include "fabric/order.h"
#include "fuzz.h"

enum { RANKS = 3 };

static const uint64_t job_key = 0x0123456789abcdef;

/* Each frame is passed on with its header, to see which one comes out. */
static void accept(const void *frame, uint32_t source, uint32_t *expected) {
    struct weft_fabric_header header;
    memcpy(&header, frame, sizeof header);
    REQUIRE(header.job_key == job_key && header.source == source && header.number == *expected);
    ++*expected;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    struct input input = {bytes, size};
    /* The last source's numbers are about to wrap around. */
    uint32_t expected[RANKS] = {0, 1, UINT32_MAX};
    struct weft_order orders[RANKS];
    for (int i = 0; i < RANKS; i++) orders[i] = (struct weft_order){.expected = expected[i]};
    while (input.left > 0) {
        size_t length = take_below(&input, 32);
        void *frame = take_copy(&input, length, 0);
        struct weft_fabric_header header;
        if (weft_fabric_decode(frame, length, job_key, RANKS, &header)) {
            struct weft_order *order = &orders[header.source];
            if (weft_order_admit(order, header.number, frame, length) == WEFT_SEQUENCE_NEXT)
                accept(frame, header.source, &expected[header.source]);
            for (struct weft_early_frame *kept; (kept = weft_order_take_next(order)); free(kept))
                accept(kept->bytes, header.source, &expected[header.source]);
        }
        free(frame);
    }
    for (int i = 0; i < RANKS; i++) weft_order_clear(&orders[i]);
    return 0;
}
