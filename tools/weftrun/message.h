/* What the head (the weftrun that the user started) and its agents (one per host) say to each
 * other. An agent first prints AGENT_GREETING. After that a message is four big-endian 32-bit
 * numbers (type, rank, value, size) and `size` bytes. */
#ifndef WEFTRUN_MESSAGE_H
#define WEFTRUN_MESSAGE_H

#include "buffer.h"

#include <stdint.h>

#define AGENT_GREETING_START "weftrun agent, protocol "
#define AGENT_GREETING AGENT_GREETING_START "2\n"

enum {
    MESSAGE_HEADER_SIZE = 16,
    MESSAGE_MAX_SIZE = 256 << 20,
    EVERY_RANK = -1,
    OUTPUT_WINDOW = 256 << 10, /* output that an agent may send ahead of its credit */
    ENDED_AFTER_STOP = 1 << 16 /* added to a wait status once the ranks were told to stop */
};

enum message_type {
    /* Both ways */
    MESSAGE_HEARTBEAT,
    MESSAGE_PMI,    /* a line from a rank, or bytes for a rank or for EVERY_RANK */
    MESSAGE_CREDIT, /* value: bytes of output or input that were passed on */

    /* To an agent */
    MESSAGE_PLAN,
    MESSAGE_INPUT,  /* bytes for rank 0; none for the end */
    MESSAGE_SIGNAL, /* value: a signal to forward */
    MESSAGE_STOP,   /* value: the signal that ends the ranks */
    MESSAGE_SUSPEND,
    MESSAGE_RESUME,

    /* To the head */
    MESSAGE_OUTPUT,  /* value: 1 or 2 for the rank's stream */
    MESSAGE_NOTE,    /* a line for the user */
    MESSAGE_ENDED,   /* value: the rank's wait status */
    MESSAGE_FAILURE, /* why the agent cannot go on; value: the status for the job */
    MESSAGE_DONE,    /* nothing of the job is left on this host */
    MESSAGE_TYPE_COUNT
};

struct message {
    enum message_type type;
    int rank;
    int value;
    const char *bytes;
    size_t size;
};

enum decoding { DECODED, DECODE_NEEDS_MORE, DECODE_MALFORMED };

void message_encode(struct buffer *out, const struct message *message);

/* Decodes the first message in these bytes. The result points into them. */
enum decoding message_decode(const char *bytes, size_t size, struct message *message);

/* Finds the greeting, behind whatever a login script printed, and says where it ends. Malformed
 * means that the agent speaks another protocol. */
enum decoding greeting_decode(const char *bytes, size_t size, size_t *end);

void number_encode(struct buffer *out, uint32_t number);
uint32_t number_decode(const char bytes[4]);

#endif
