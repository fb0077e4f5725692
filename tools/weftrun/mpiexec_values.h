/* The values of mpiexec's options that have a syntax of their own. */
#ifndef WEFTRUN_MPIEXEC_VALUES_H
#define WEFTRUN_MPIEXEC_VALUES_H

#include "text.h"

/* Lowers `size` to the largest number in a list such as "2:10:2,7" that does not exceed it. */
bool choose_soft_size(const char *list, int *size, struct problem *problem);

/* Gives the words of a file with one program on each line, and ":" between programs. There is at
 * least one word. A backslash continues a line, and "#" begins a line of comment. */
bool read_config_file(const char *path, struct words *words, struct problem *problem);

#endif
