/* What the head (the weftrun that the user started) and its agents say to each other. An agent
 * first prints AGENT_GREETING. After that a message is five big-endian 32-bit numbers (type, host,
 * rank, value, size) and `size` bytes. On each link, hosts count from the one at its lower end. */
#ifndef WEFTRUN_MESSAGE_H
#define WEFTRUN_MESSAGE_H

#include "buffer.h"

#include <stdint.h>

#define AGENT_GREETING_START "weftrun agent, protocol "
#define AGENT_GREETING AGENT_GREETING_START "3\n"

enum {
    MESSAGE_HEADER_SIZE = 20,
    MESSAGE_MAX_SIZE = 256 << 20,
    EVERY_HOST = -1,
    EVERY_RANK = -1,
    PAIRS_PER_MESSAGE = 1 << 20, /* bytes, after which another message begins */
    OUTPUT_WINDOW = 256 << 10,   /* output that an agent may send ahead of its credit */
    ENDED_AFTER_STOP = 1 << 16   /* added to a wait status once the ranks were told to stop */
};

enum message_type {
    /* Both ways */
    MESSAGE_HEARTBEAT, /* the only one that is not passed on */
    MESSAGE_PAIRS,     /* what ranks have put, as "key\0value\0" */
    MESSAGE_CREDIT,    /* value: bytes of output or input that may follow */

    /* To an agent */
    MESSAGE_PLAN,
    MESSAGE_INPUT,  /* bytes for rank 0; none for the end */
    MESSAGE_SIGNAL, /* value: a signal to forward */
    MESSAGE_STOP,   /* value: the signal that ends the ranks */
    MESSAGE_SUSPEND,
    MESSAGE_RESUME,
    MESSAGE_RELEASE, /* all hosts have arrived; what was gathered */
    MESSAGE_ANSWER,  /* to a rank's request; value: whether it was granted */

    /* To the head, about a rank */
    MESSAGE_OUTPUT,  /* value: 1 or 2 for the rank's stream */
    MESSAGE_ENDED,   /* value: the rank's wait status; a number: its progress */
    MESSAGE_WAITING, /* it is the host's first in a barrier; value: 1 for an allgather */
    MESSAGE_ARRIVED, /* it is the last; for an allgather, each rank's size and bytes */
    MESSAGE_EXIT,    /* value: the status of the job exit that it began */
    MESSAGE_ABORT,   /* value: the status */
    MESSAGE_REQUEST, /* the words of boot/request.h */
    MESSAGE_REFUSED, /* what is wrong with its PMI line */

    /* To the head, about a host */
    MESSAGE_FINISHED,  /* numbers: ranks that have ended with nothing to judge */
    MESSAGE_NOTE,      /* a line for the user */
    MESSAGE_COMPLAINT, /* lines from the standard error of an ssh */
    MESSAGE_FAILURE,   /* why the agent cannot go on; value: the status for the job */
    MESSAGE_DONE,      /* nothing of the job is left on this host */
    MESSAGE_LOST,      /* why, if that is news; value: how many hosts from this one on */
    MESSAGE_UNREACHED, /* likewise, of hosts that never got a plan */
    MESSAGE_TYPE_COUNT
};

struct message {
    enum message_type type;
    int host;
    int rank;
    int value;
    const char *bytes;
    size_t size;
};

/* Returns false for a message that makes no sense. */
typedef bool message_handler(void *context, const struct message *message);

static inline struct message message_of(enum message_type type, const struct buffer *bytes) {
    return (struct message){.type = type, .bytes = buffer_front(bytes), .size = bytes->size};
}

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
