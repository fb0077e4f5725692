#include "program.h"

#include <stdlib.h>

struct program *programs_add(struct programs *programs) {
    if ((programs->count & (programs->count - 1)) == 0)
        programs->items =
            reallocate(programs->items, 2 * (size_t)programs->count + 1, sizeof *programs->items);
    programs->items[programs->count] = (struct program){0};
    return &programs->items[programs->count++];
}

void programs_free(struct programs *programs) {
    for (int i = 0; i < programs->count; i++) {
        free(programs->items[i].directory);
        words_free(&programs->items[i].command);
        words_free(&programs->items[i].variables);
    }
    free(programs->items);
    *programs = (struct programs){0};
}

int programs_find(const struct programs *programs, int rank) {
    int number = 0;
    while (number < programs->count - 1 && rank >= programs->items[number].size)
        rank -= programs->items[number++].size;
    return number;
}

bool programs_count_ranks(const struct programs *programs, int *size, struct problem *problem) {
    *size = 0;
    for (int i = 0; i < programs->count && *size <= MAX_RANKS; i++)
        *size += programs->items[i].size;
    return *size <= MAX_RANKS || refuse(problem, "a job has at most %d ranks", MAX_RANKS);
}
