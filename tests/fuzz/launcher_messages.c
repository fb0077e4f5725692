/* What weftrun and its agents read from each other. What decodes must encode to the same bytes. */
#include "fuzz.h"
#include "tools/weftrun/message.h"
#include "tools/weftrun/plan.h"

static void require_same(struct buffer *encoded, const char *bytes, size_t size) {
    REQUIRE(encoded->size == size && memcmp(buffer_front(encoded), bytes, size) == 0);
    buffer_free(encoded);
}

static void read_plan(const char *bytes, size_t size) {
    struct plan plan;
    struct buffer encoded = {0};
    if (plan_decode(bytes, size, &plan)) {
        REQUIRE(plan.programs.items[0].command.count > 0 &&
                plan.ranks[plan.rank_count - 1] < plan.job_size);
        plan_encode(&encoded, &plan);
        require_same(&encoded, bytes, size);
    }
    plan_free(&plan);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    const char *text = (const char *)bytes;
    size_t at = 0;
    read_plan(text, size);
    greeting_decode(text, size, &at);
    REQUIRE(at <= size);
    for (struct message message; message_decode(text + at, size - at, &message) == DECODED;) {
        struct buffer encoded = {0};
        message_encode(&encoded, &message);
        require_same(&encoded, text + at, MESSAGE_HEADER_SIZE + message.size);
        at += MESSAGE_HEADER_SIZE + message.size;
    }
    return 0;
}
