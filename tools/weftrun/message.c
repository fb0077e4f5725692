#include "message.h"

#include <endian.h>
#include <string.h>

void number_encode(struct buffer *out, uint32_t number) {
    number = htobe32(number);
    buffer_append(out, &number, sizeof number);
}

uint32_t number_decode(const char bytes[4]) {
    uint32_t number;
    memcpy(&number, bytes, sizeof number);
    return be32toh(number);
}

void message_encode(struct buffer *out, const struct message *message) {
    number_encode(out, message->type);
    number_encode(out, (uint32_t)message->host);
    number_encode(out, (uint32_t)message->rank);
    number_encode(out, (uint32_t)message->value);
    number_encode(out, (uint32_t)message->size);
    buffer_append(out, message->bytes, message->size);
}

enum decoding message_decode(const char *bytes, size_t size, struct message *message) {
    if (size < MESSAGE_HEADER_SIZE) return DECODE_NEEDS_MORE;
    uint32_t type = number_decode(bytes);
    *message = (struct message){.host = (int)number_decode(bytes + 4),
                                .rank = (int)number_decode(bytes + 8),
                                .value = (int)number_decode(bytes + 12),
                                .size = number_decode(bytes + 16),
                                .bytes = bytes + MESSAGE_HEADER_SIZE};
    if (type >= MESSAGE_TYPE_COUNT || message->host < EVERY_HOST || message->rank < 0 ||
        message->value < 0 || message->size > MESSAGE_MAX_SIZE)
        return DECODE_MALFORMED;
    message->type = (enum message_type)type;
    return size - MESSAGE_HEADER_SIZE < message->size ? DECODE_NEEDS_MORE : DECODED;
}

enum decoding greeting_decode(const char *bytes, size_t size, size_t *end) {
    const char *start = memmem(bytes, size, AGENT_GREETING_START, strlen(AGENT_GREETING_START));
    const char *newline = start ? memchr(start, '\n', size - (size_t)(start - bytes)) : NULL;
    if (!newline) return DECODE_NEEDS_MORE;
    size_t length = (size_t)(newline + 1 - start);
    *end = (size_t)(newline + 1 - bytes);
    bool same = length == strlen(AGENT_GREETING) && memcmp(start, AGENT_GREETING, length) == 0;
    return same ? DECODED : DECODE_MALFORMED;
}
