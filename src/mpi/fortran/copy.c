#include "copy.h"

#include <stdlib.h>
#include <string.h>

static size_t run_length(const struct weft_fortran_copy *copy, size_t done) {
    size_t run = (size_t)copy->section.run;
    return copy->size - done < run ? copy->size - done : run;
}

void weft_fortran_copies_read(struct weft_fortran_copy *copies) {
    for (struct weft_fortran_copy *copy = copies; copy; copy = copy->next) {
        ptrdiff_t number = 0;
        for (size_t done = 0; done < copy->size; done += (size_t)copy->section.run)
            memcpy(copy->data + done, weft_fortran_section_run(&copy->section, number++),
                   run_length(copy, done));
        if (copy->original) memcpy(copy->original, copy->data, copy->size);
    }
}

/* Only bytes that MPI has changed go back, since the program or another operation may meanwhile
 * have written to those parts of the section that this one leaves alone. */
static void write_back(struct weft_fortran_copy *copy) {
    ptrdiff_t number = 0;
    for (size_t done = 0; done < copy->size; done += (size_t)copy->section.run) {
        char *to = weft_fortran_section_run(&copy->section, number++);
        const char *now = copy->data + done, *before = copy->original + done;
        for (size_t i = 0, length = run_length(copy, done); i < length; i++)
            if (now[i] != before[i]) to[i] = now[i];
    }
}

void weft_fortran_copies_write_back(struct weft_fortran_copy *copies) {
    for (struct weft_fortran_copy *copy = copies; copy; copy = copy->next)
        if (copy->original) write_back(copy);
}

struct weft_fortran_copy *weft_fortran_copy_new(const struct weft_fortran_section *section,
                                                size_t size, bool is_written) {
    struct weft_fortran_copy *copy = malloc(sizeof *copy);
    char *data = malloc(is_written ? 2 * size : size);
    if (!copy || !data) {
        free(copy);
        free(data);
        return NULL;
    }
    *copy = (struct weft_fortran_copy){.section = *section,
                                       .size = size,
                                       .data = data,
                                       .original = is_written ? data + size : NULL};
    weft_fortran_copies_read(copy);
    return copy;
}

void weft_fortran_copies_free(struct weft_fortran_copy *copies) {
    while (copies) {
        struct weft_fortran_copy *next = copies->next;
        free(copies->data);
        free(copies);
        copies = next;
    }
}
