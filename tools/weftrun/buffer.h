/* A growing queue of bytes. A zeroed one is empty. */
#ifndef WEFTRUN_BUFFER_H
#define WEFTRUN_BUFFER_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

struct buffer {
    char *memory;
    size_t capacity;
    size_t start;
    size_t size;
};

static inline const char *buffer_front(const struct buffer *buffer) {
    return buffer->memory ? buffer->memory + buffer->start : "";
}

void buffer_append(struct buffer *buffer, const void *bytes, size_t size);

/* The dropped bytes stay readable until something is added. */
void buffer_drop(struct buffer *buffer, size_t size);
void buffer_free(struct buffer *buffer);

/* Reads once. Returns the bytes added, 0 if none are ready, and -1 at the end or on an error. */
ssize_t buffer_read(struct buffer *buffer, int fd);

/* Writes what a non-blocking descriptor takes. False once nobody reads it. */
bool buffer_write(struct buffer *buffer, int fd);

#endif
