#include "step_lines.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static const char mark[] = "weft-agent ";

enum { MARK_LENGTH = sizeof mark - 1, TASK_DIGITS = 5, ESCAPE = '\\', ESCAPED_BIT = 0x40 };

void step_lines_encode(struct buffer *out, int task, const char *bytes, size_t size) {
    for (const char *end = bytes + size; bytes < end;) {
        char line[LONGEST_STEP_LINE];
        size_t length = (size_t)snprintf(line, sizeof line, "%s%0*d", mark, TASK_DIGITS, task);
        for (; bytes < end && length + 3 <= sizeof line; bytes++) {
            bool is_special = *bytes == '\n' || *bytes == '\0' || *bytes == ESCAPE;
            if (is_special) line[length++] = ESCAPE;
            line[length++] = (char)(is_special ? *bytes ^ ESCAPED_BIT : *bytes);
        }
        line[length++] = '\n';
        buffer_append(out, line, length);
    }
}

int step_line_decode(const char *line, size_t length, struct buffer *out) {
    const char *end = line + length;
    /* A site may make srun put a label in front. */
    const char *at = memmem(line, length, mark, MARK_LENGTH);
    if (!at || end - at < MARK_LENGTH + TASK_DIGITS || end - at > LONGEST_STEP_LINE) return NO_TASK;
    at += MARK_LENGTH;
    int task = 0;
    for (int i = 0; i < TASK_DIGITS; i++, at++) {
        if (!isdigit((unsigned char)*at)) return NO_TASK;
        task = 10 * task + *at - '0';
    }
    char bytes[LONGEST_STEP_LINE];
    size_t size = 0;
    for (; at < end; at++)
        bytes[size++] = (char)(*at == ESCAPE && at + 1 < end ? *++at ^ ESCAPED_BIT : *at);
    buffer_append(out, bytes, size);
    return task;
}
