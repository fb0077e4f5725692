/* The programs of a job. Each runs on the next ranks in turn. */
#ifndef WEFTRUN_PROGRAM_H
#define WEFTRUN_PROGRAM_H

#include "text.h"

struct program {
    int size;
    char *directory;        /* null or "" for the job's */
    struct words command;   /* at least the program */
    struct words variables; /* NAME=VALUE, on top of the job's */
};

struct programs {
    struct program *items;
    int count;
};

/* Returns the new program, zeroed. It moves when another is added. */
struct program *programs_add(struct programs *programs);
void programs_free(struct programs *programs);

/* Which of them the rank runs. */
int programs_find(const struct programs *programs, int rank);

/* Sets `size` to their ranks in all. */
bool programs_count_ranks(const struct programs *programs, int *size, struct problem *problem);

#endif
