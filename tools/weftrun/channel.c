#include "channel.h"

#include "base/bytes.h"

enum { BEATS_PER_TIMEOUT = 16 };

void channel_open(struct channel *channel, int read_fd, int write_fd, const struct events *events) {
    if (read_fd >= 0) make_non_blocking(read_fd);
    if (write_fd >= 0) make_non_blocking(write_fd);
    *channel = (struct channel){.read_fd = read_fd,
                                .write_fd = write_fd,
                                .task = NO_TASK,
                                .events = events,
                                .heard_at = events->now};
}

void channel_close(struct channel *channel) {
    close_descriptor(&channel->read_fd);
    close_descriptor(&channel->write_fd);
    buffer_free(&channel->received);
    buffer_free(&channel->unsent);
}

void channel_send_bytes(struct channel *channel, const char *bytes, size_t size) {
    if (channel->task == NO_TASK)
        buffer_append(&channel->unsent, bytes, size);
    else
        step_lines_encode(&channel->unsent, channel->task, bytes, size);
}

void channel_send(struct channel *channel, struct message message) {
    if (channel->write_fd < 0) return;
    if (channel->task == NO_TASK) {
        message_encode(&channel->unsent, &message);
        return;
    }
    struct buffer bytes = {0};
    message_encode(&bytes, &message);
    channel_send_bytes(channel, buffer_front(&bytes), bytes.size);
    buffer_free(&bytes);
}

void channel_receive(struct channel *channel, const char *bytes, size_t size) {
    buffer_append(&channel->received, bytes, size);
    channel->heard_at = channel->events->now;
}

static void write_some(void *context) {
    struct channel *channel = context;
    if (buffer_write(&channel->unsent, channel->write_fd)) return;
    close_descriptor(&channel->write_fd);
    buffer_free(&channel->unsent);
}

static void read_some(void *context) {
    struct channel *channel = context;
    ssize_t size = buffer_read(&channel->received, channel->read_fd);
    if (size > 0) channel->heard_at = channel->events->now;
    if (size < 0) close_descriptor(&channel->read_fd);
}

void channel_watch(struct channel *channel, struct events *events) {
    write_some(channel);
    events_watch(events, channel->read_fd, POLLIN, read_some, channel);
    if (channel->unsent.size > 0)
        events_watch(events, channel->write_fd, POLLOUT, write_some, channel);
}

void channel_flush(struct channel *channel, int patience) {
    struct pollfd room = {.fd = channel->write_fd, .events = POLLOUT};
    do write_some(channel);
    while (channel->unsent.size > 0 && poll(&room, 1, patience) != 0);
}

enum decoding channel_take(struct channel *channel, struct message *message) {
    struct buffer *received = &channel->received;
    enum decoding result = message_decode(buffer_front(received), received->size, message);
    if (result == DECODED) buffer_drop(received, MESSAGE_HEADER_SIZE + message->size);
    return result;
}

uint64_t channel_beat(struct channel *channel, uint64_t timeout) {
    if (timeout == 0) return NO_DEADLINE;
    if (channel->events->now >= channel->beat_at) {
        if (channel->unsent.size == 0)
            channel_send(channel, (struct message){.type = MESSAGE_HEARTBEAT});
        channel->beat_at = channel->events->now + weft_max(timeout / BEATS_PER_TIMEOUT, 1);
    }
    return channel->beat_at;
}

bool channel_is_silent(const struct channel *channel, uint64_t timeout) {
    return timeout > 0 && channel->events->now - channel->heard_at >= timeout;
}
