/* Collects what is written to standard error between two calls. */
#ifndef TESTS_BASE_CAPTURE_H
#define TESTS_BASE_CAPTURE_H

void capture_start(void);
const char *capture_end(void);

#endif
