#include "relay.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    LONGEST_WHOLE_LINE = 16 << 20,
    LONGEST_PMI_LINE = 16 << 10,
    PROMPT_DELAY = 100 /* milliseconds */
};

void relay_open(struct relay *relay, struct uplink *uplink, struct pmi_server *pmi, int index,
                const struct process *process) {
    int rank = uplink->plan.ranks[index];
    *relay = (struct relay){.uplink = uplink,
                            .pmi = pmi,
                            .index = index,
                            .rank = rank,
                            .pid = process->pid,
                            .shows_prompts = rank == 0 && uplink->plan.interactive,
                            .pmi_fd = process->pmi_fd,
                            .input_fd = process->input_fd};
    make_non_blocking(relay->pmi_fd);
    if (relay->input_fd >= 0) make_non_blocking(relay->input_fd);
    for (int i = 0; i < 2; i++) {
        relay->streams[i] = (struct stream){.relay = relay,
                                            .number = i + 1,
                                            .fd = process->output_fds[i],
                                            .release_at = NO_DEADLINE};
        make_non_blocking(process->output_fds[i]);
    }
}

static void send_output(struct stream *stream, size_t size) {
    stream->release_at = NO_DEADLINE;
    if (size == 0) return;
    stream->relay->uplink->output_credit -= (int64_t)size;
    uplink_send(stream->relay->uplink, (struct message){.type = MESSAGE_OUTPUT,
                                                        .rank = stream->relay->rank,
                                                        .value = stream->number,
                                                        .bytes = buffer_front(&stream->line),
                                                        .size = size});
    buffer_drop(&stream->line, size);
}

static void close_stream(struct stream *stream) {
    send_output(stream, stream->line.size);
    close_descriptor(&stream->fd);
    buffer_free(&stream->line);
}

static ssize_t read_stream(struct stream *stream) {
    ssize_t added = stream->fd < 0 ? -1 : buffer_read(&stream->line, stream->fd);
    if (added < 0) close_stream(stream);
    if (added <= 0) return added;

    const char *front = buffer_front(&stream->line);
    const char *newline = memrchr(front + stream->line.size - added, '\n', (size_t)added);
    if (newline) send_output(stream, (size_t)(newline + 1 - front));
    if (stream->line.size >= LONGEST_WHOLE_LINE) send_output(stream, stream->line.size);
    if (stream->relay->shows_prompts && stream->line.size > 0 && stream->release_at == NO_DEADLINE)
        stream->release_at = stream->relay->uplink->events.now + PROMPT_DELAY;
    return added;
}

/* Once the credit is gone only the last writer is read, whose other stream would else starve. */
static void on_output(void *context) {
    struct stream *stream = context;
    struct uplink *uplink = stream->relay->uplink;
    if (uplink->output_credit > 0) uplink->last_writer = stream->relay->index;
    if (uplink->last_writer == stream->relay->index) read_stream(stream);
}

static void serve_line(struct relay *relay, size_t size) {
    pmi_agent_serve(relay->pmi, relay->uplink, relay->index, buffer_front(&relay->pmi_requests),
                    size);
    buffer_drop(&relay->pmi_requests, size);
}

static ssize_t read_requests(struct relay *relay) {
    struct buffer *requests = &relay->pmi_requests;
    ssize_t added = relay->pmi_fd < 0 ? -1 : buffer_read(requests, relay->pmi_fd);
    for (const char *end; (end = memchr(buffer_front(requests), '\n', requests->size));)
        serve_line(relay, (size_t)(end + 1 - buffer_front(requests)));
    /* The server refuses a line without an end, and the head tells the user. */
    if (requests->size > LONGEST_PMI_LINE) {
        serve_line(relay, requests->size);
        added = -1;
    }
    if (added < 0) close_descriptor(&relay->pmi_fd);
    return added;
}

static void on_requests(void *relay) { read_requests(relay); }

static void write_replies(void *context) {
    struct relay *relay = context;
    if (!buffer_write(&relay->pmi_replies, relay->pmi_fd) || relay->pmi_replies.size == 0)
        buffer_free(&relay->pmi_replies);
}

/* A rank that closes its input earns no more credit, so the head stops reading. */
static void write_input(void *context) {
    struct relay *relay = context;
    if (relay->input_fd < 0) return;
    size_t before = relay->input.size;
    bool open = buffer_write(&relay->input, relay->input_fd);
    int written = (int)(before - relay->input.size);
    if (written > 0)
        uplink_send(relay->uplink, (struct message){.type = MESSAGE_CREDIT, .value = written});
    if (!open || (relay->input_ended && relay->input.size == 0)) close_descriptor(&relay->input_fd);
}

void relay_reply(struct relay *relay, const char *bytes, size_t size) {
    buffer_append(&relay->pmi_replies, bytes, size);
    write_replies(relay);
}

void relay_input(struct relay *relay, const char *bytes, size_t size) {
    buffer_append(&relay->input, bytes, size);
    relay->input_ended = size == 0;
    write_input(relay);
}

uint64_t relay_watch(struct relay *relay, struct events *events) {
    events_watch(events, relay->pmi_fd, POLLIN, on_requests, relay);
    if (relay->pmi_replies.size > 0)
        events_watch(events, relay->pmi_fd, POLLOUT, write_replies, relay);
    if (relay->input.size > 0) events_watch(events, relay->input_fd, POLLOUT, write_input, relay);

    uint64_t deadline = NO_DEADLINE;
    for (int i = 0; i < 2 && relay->uplink->output_credit > 0; i++) {
        struct stream *stream = &relay->streams[i];
        if (events->now >= stream->release_at) send_output(stream, stream->line.size);
        if (stream->release_at < deadline) deadline = stream->release_at;
        events_watch(events, stream->fd, POLLIN, on_output, stream);
    }
    return deadline;
}

static ssize_t bytes_waiting(int fd) {
    int size = 0;
    return fd >= 0 && ioctl(fd, FIONREAD, &size) == 0 ? size : 0;
}

/* Each loop reads once past what is waiting, to see the end, and no further: a child of the rank
 * may still be writing. */
void relay_drain(struct relay *relay) {
    ssize_t added;
    for (int i = 0; i < 2; i++) {
        ssize_t left = bytes_waiting(relay->streams[i].fd);
        while (left >= 0 && (added = read_stream(&relay->streams[i])) > 0) left -= added;
    }
    ssize_t left = bytes_waiting(relay->pmi_fd);
    while (left >= 0 && (added = read_requests(relay)) > 0) left -= added;
}

bool relay_has_writers(const struct relay *relay) {
    return relay->streams[0].fd >= 0 || relay->streams[1].fd >= 0;
}

void relay_close(struct relay *relay) {
    relay_drain(relay);
    for (int i = 0; i < 2; i++) close_stream(&relay->streams[i]);
    close_descriptor(&relay->pmi_fd);
    close_descriptor(&relay->input_fd);
    buffer_free(&relay->pmi_requests);
    buffer_free(&relay->pmi_replies);
    buffer_free(&relay->input);
}
