#include "dispatch/traffic.h"

#include <stdlib.h>
#include <unistd.h>

static unsigned char byte_at(size_t offset, uint64_t seed) {
    return (unsigned char)(((offset + seed) * 0x9e3779b97f4a7c15) >> 56);
}

unsigned char *make_payload(size_t size, uint64_t seed) {
    unsigned char *payload = malloc(size ? size : 1);
    CHECK(payload);
    for (size_t i = 0; i < size; i++) payload[i] = byte_at(i, seed);
    return payload;
}

void check_payload(const weft_am *message, size_t size, uint64_t seed) {
    const unsigned char *payload = message->payload;
    CHECK_EQUAL(message->payload_size, size);
    CHECK_EQUAL((uintptr_t)payload % 8, 0);
    size_t right_bytes = 0;
    while (right_bytes < size && payload[right_bytes] == byte_at(right_bytes, seed)) right_bytes++;
    CHECK_EQUAL(right_bytes, size);
}

void count_message(const weft_am *message, void *count) {
    (void)message;
    ++*(atomic_size_t *)count;
}

struct goal {
    atomic_size_t *count;
    size_t value;
};

static bool is_reached(void *context) {
    const struct goal *goal = context;
    return *goal->count >= goal->value;
}

void await_count(atomic_size_t *count, size_t goal) {
    OK(weft_progress_until(is_reached, &(struct goal){count, goal}));
}

void stay_away(unsigned milliseconds) { usleep(1000 * milliseconds); }
