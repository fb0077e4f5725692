#include "buffer.h"

#include "text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { READ_SIZE = 64 << 10 };

void buffer_append(struct buffer *buffer, const void *bytes, size_t size) {
    if (size == 0) return;
    if (buffer->start >= buffer->size && buffer->start > 0) {
        memcpy(buffer->memory, buffer->memory + buffer->start, buffer->size);
        buffer->start = 0;
    }
    size_t end = buffer->start + buffer->size;
    if (end + size > buffer->capacity) {
        buffer->capacity = 2 * (end + size);
        buffer->memory = reallocate(buffer->memory, buffer->capacity, 1);
    }
    memcpy(buffer->memory + end, bytes, size);
    buffer->size += size;
}

void buffer_drop(struct buffer *buffer, size_t size) {
    buffer->start += size;
    buffer->size -= size;
}

void buffer_free(struct buffer *buffer) {
    free(buffer->memory);
    *buffer = (struct buffer){0};
}

ssize_t buffer_read(struct buffer *buffer, int fd) {
    char bytes[READ_SIZE];
    ssize_t size = read(fd, bytes, sizeof bytes);
    if (size < 0 && (errno == EAGAIN || errno == EINTR)) return 0;
    if (size <= 0) return -1;
    buffer_append(buffer, bytes, (size_t)size);
    return size;
}

bool buffer_write(struct buffer *buffer, int fd) {
    while (buffer->size > 0) {
        ssize_t size = write(fd, buffer_front(buffer), buffer->size);
        if (size < 0) return errno == EAGAIN || errno == EINTR;
        buffer_drop(buffer, (size_t)size);
    }
    return true;
}
