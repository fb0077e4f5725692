/* The job's standard output and error. A thread writes them, so that a reader who pauses (a
 * pager, Ctrl-S) holds up only the ranks' output, never heartbeats or signals. */
#ifndef WEFTRUN_OUTPUT_H
#define WEFTRUN_OUTPUT_H

#include "buffer.h"

#include <pthread.h>
#include <stdint.h>

struct output {
    bool tags;
    bool one_file;        /* both streams lead to the same place */
    int64_t open_line[2]; /* for each place, the source whose line is unfinished; or -1 */
    int wake_fd;          /* readable when the thread has written something */
    bool has_thread;
    pthread_t thread;

    pthread_mutex_t mutex; /* guards the rest */
    pthread_cond_t changed;
    struct buffer queue; /* output messages */
    size_t unwritten;
    int error; /* the errno of the first write that failed */
    bool closing;
};

void output_open(struct output *output, bool tags);

/* Call it only when nothing is unwritten. */
void output_close(struct output *output);

/* `job` is 0 for the user's, and `stream` 1 or 2. The bytes are whole lines, but for a last or a
 * very long one. */
void output_write(struct output *output, int job, int rank, int stream, const char *bytes,
                  size_t size);

/* A line of weftrun's own on standard error. */
__attribute__((format(printf, 2, 3))) void output_say(struct output *output, const char *format,
                                                      ...);

/* Whole lines of another program on standard error. */
void output_quote(struct output *output, const char *bytes, size_t size);

/* Empties wake_fd; `context` is the output. */
void output_on_wake(void *context);
size_t output_unwritten(struct output *output);
int output_error(struct output *output);

#endif
