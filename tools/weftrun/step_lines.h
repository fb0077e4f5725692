/* srun merges the output of all its tasks, and keeps only lines of less than 1 KiB whole. So an
 * agent in a step sends its bytes in short lines that say whose they are. No I/O. */
#ifndef WEFTRUN_STEP_LINES_H
#define WEFTRUN_STEP_LINES_H

#include "buffer.h"

enum { NO_TASK = -1, LONGEST_STEP_LINE = 1000 };

void step_lines_encode(struct buffer *out, int task, const char *bytes, size_t size);

/* Adds the bytes of one line, given without its newline, and returns whose they are. NO_TASK means
 * that something else printed it, such as a prolog. */
int step_line_decode(const char *line, size_t length, struct buffer *out);

#endif
