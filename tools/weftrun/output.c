#include "output.h"

#include "message.h"
#include "text.h"

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NOBODY = -1, WEFTRUN_ITSELF = MAX_RANKS };

void output_open(struct output *output, bool tags) {
    struct stat out;
    struct stat err;
    *output = (struct output){.tags = tags,
                              .open_line = {NOBODY, NOBODY},
                              .wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                              .mutex = PTHREAD_MUTEX_INITIALIZER,
                              .changed = PTHREAD_COND_INITIALIZER};
    if (output->wake_fd < 0) die(STATUS_FAILED, "cannot start: %s", describe_errno(errno));
    output->one_file = fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &err) == 0 &&
                       out.st_dev == err.st_dev && out.st_ino == err.st_ino;
}

/* Returns 0 or an errno. ssh makes the standard error that it shares with us non-blocking. */
static int write_all(int fd, const char *bytes, size_t size) {
    while (size > 0) {
        ssize_t written = write(fd, bytes, size);
        if (written >= 0) {
            bytes += written;
            size -= (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return errno;
        }
    }
    return 0;
}

static void write_batch(struct output *output, struct buffer *batch) {
    struct message piece;
    while (message_decode(buffer_front(batch), batch->size, &piece) == DECODED) {
        int error = write_all(piece.value, piece.bytes, piece.size);
        buffer_drop(batch, MESSAGE_HEADER_SIZE + piece.size);
        pthread_mutex_lock(&output->mutex);
        output->unwritten -= piece.size;
        if (!output->error) output->error = error;
        pthread_mutex_unlock(&output->mutex);
    }
    eventfd_write(output->wake_fd, 1);
}

static void *write_until_closed(void *context) {
    struct output *output = context;
    struct buffer batch = {0};
    pthread_mutex_lock(&output->mutex);
    while (!output->closing) {
        if (output->queue.size == 0) {
            pthread_cond_wait(&output->changed, &output->mutex);
            continue;
        }
        struct buffer emptied = batch;
        batch = output->queue;
        output->queue = emptied;
        pthread_mutex_unlock(&output->mutex);
        write_batch(output, &batch);
        pthread_mutex_lock(&output->mutex);
    }
    pthread_mutex_unlock(&output->mutex);
    buffer_free(&batch);
    return NULL;
}

static void enqueue(struct output *output, int stream, const char *bytes, size_t size) {
    pthread_mutex_lock(&output->mutex);
    message_encode(&output->queue,
                   &(struct message){.value = stream, .bytes = bytes, .size = size});
    output->unwritten += size;
    pthread_cond_signal(&output->changed);
    pthread_mutex_unlock(&output->mutex);
    if (output->has_thread) return;
    int error = pthread_create(&output->thread, NULL, write_until_closed, output);
    if (error) die(STATUS_FAILED, "cannot start a thread: %s", describe_errno(error));
    output->has_thread = true;
}

static void enqueue_tagged(struct output *output, int job, int rank, int stream, bool continues,
                           const char *bytes, size_t size) {
    char tag[32];
    size_t tag_size = (size_t)(job ? snprintf(tag, sizeof tag, "[%d:%d] ", job, rank)
                                   : snprintf(tag, sizeof tag, "[%d] ", rank));
    struct buffer tagged = {0};
    for (const char *end = bytes + size; bytes < end; continues = false) {
        const char *newline = memchr(bytes, '\n', (size_t)(end - bytes));
        const char *next = newline ? newline + 1 : end;
        if (!continues) buffer_append(&tagged, tag, tag_size);
        buffer_append(&tagged, bytes, (size_t)(next - bytes));
        bytes = next;
    }
    enqueue(output, stream, buffer_front(&tagged), tagged.size);
    buffer_free(&tagged);
}

void output_write(struct output *output, int job, int rank, int stream, const char *bytes,
                  size_t size) {
    if (size == 0) return;
    int64_t source = 2 * ((int64_t)job * (MAX_RANKS + 1) + rank) + stream - 1;
    int64_t *open_line = &output->open_line[output->one_file ? 0 : stream - 1];
    bool continues = *open_line == source;
    if (!continues && *open_line != NOBODY) enqueue(output, stream, "\n", 1);
    *open_line = bytes[size - 1] == '\n' ? NOBODY : source;
    if (output->tags && rank != WEFTRUN_ITSELF)
        enqueue_tagged(output, job, rank, stream, continues, bytes, size);
    else
        enqueue(output, stream, bytes, size);
}

void output_quote(struct output *output, const char *bytes, size_t size) {
    output_write(output, 0, WEFTRUN_ITSELF, STDERR_FILENO, bytes, size);
}

void output_say(struct output *output, const char *format, ...) {
    char line[4096] = "weftrun: ";
    size_t length = strlen(line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + length, sizeof line - length, format, arguments);
    va_end(arguments);
    length = strlen(line);
    line[length++] = '\n';
    output_quote(output, line, length);
}

void output_on_wake(void *context) {
    eventfd_t count;
    eventfd_read(((struct output *)context)->wake_fd, &count);
}

size_t output_unwritten(struct output *output) {
    pthread_mutex_lock(&output->mutex);
    size_t unwritten = output->unwritten;
    pthread_mutex_unlock(&output->mutex);
    return unwritten;
}

int output_error(struct output *output) {
    pthread_mutex_lock(&output->mutex);
    int error = output->error;
    pthread_mutex_unlock(&output->mutex);
    return error;
}

void output_close(struct output *output) {
    pthread_mutex_lock(&output->mutex);
    output->closing = true;
    pthread_cond_signal(&output->changed);
    pthread_mutex_unlock(&output->mutex);
    if (output->has_thread) pthread_join(output->thread, NULL);
    buffer_free(&output->queue);
    close(output->wake_fd);
}
