/* Whole jobs, from before start-up to the end of the process. The Python tests judge their output.
 */
#ifndef TESTS_SPMD_SCENARIO_H
#define TESTS_SPMD_SCENARIO_H

#include "support/ranks.h"

enum { START_FAILED = 3 };

/* Starts Weft, or prints why not and exits with START_FAILED. */
void start_or_report(const weft_init_options *options);

/* Locked increments and large transfers between all ranks, with the results checked. */
void exercise(void);

int number(const char *text);

/* Each takes the words after its name. */
int scenario_hello(char **words);
int scenario_exit(char **words);
int scenario_caller(char **words);
int scenario_limit(char **words);
int scenario_wait(char **words);

#endif
