/* Messages over a pair of pipes. Sending never blocks: credits bound what can pile up. */
#ifndef WEFTRUN_CHANNEL_H
#define WEFTRUN_CHANNEL_H

#include "events.h"
#include "message.h"
#include "step_lines.h"

struct channel {
    int read_fd; /* -1 once the other end has gone; what was read can still be taken */
    int write_fd;
    int task; /* NO_TASK, unless srun merges what is sent with what other tasks send */
    struct buffer received;
    struct buffer unsent;
    const struct events *events;
    uint64_t heard_at;
    uint64_t beat_at;
};

void channel_open(struct channel *channel, int read_fd, int write_fd, const struct events *events);
void channel_close(struct channel *channel);

void channel_send(struct channel *channel, struct message message);
void channel_send_bytes(struct channel *channel, const char *bytes, size_t size);

/* Adds bytes that came another way than through read_fd. */
void channel_receive(struct channel *channel, const char *bytes, size_t size);

/* Writes what it can, and has the next events_wait read and write more. */
void channel_watch(struct channel *channel, struct events *events);

/* Writes everything, unless the other end takes nothing for this many milliseconds. */
void channel_flush(struct channel *channel, int patience);

/* Takes the next message, which is valid until the next events_wait. */
enum decoding channel_take(struct channel *channel, struct message *message);

/* Sends a heartbeat if one is due, and returns when to call again. */
uint64_t channel_beat(struct channel *channel, uint64_t timeout);
bool channel_is_silent(const struct channel *channel, uint64_t timeout);

#endif
