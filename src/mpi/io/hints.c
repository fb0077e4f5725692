/* Hints, under the names that MPI and ROMIO have given them. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "environment/environment.h"
#include "io/file.h"
#include "object/info.h"

enum form {
    NUMBER,   /* from 1 up; a larger one counts as `most` */
    OCTAL,    /* from 0 up */
    CHOICE,   /* by enum weft_mpi_choice */
    BOOLEAN,  /* WEFT_MPI_ENABLE for "true", and WEFT_MPI_DISABLE for "false" */
    PER_NODE, /* "*:N" or "*:*" */
};

struct row {
    const char *key;
    enum weft_mpi_file_hint hint;
    enum form form;
    int64_t most;
};

enum { LARGEST_BUFFER = 1 << 30 };

/* Of two keys for one hint, the later wins and is reported. */
static const struct row rows[] = {
    {"cb_buffer_size", WEFT_MPI_HINT_BUFFER_SIZE, NUMBER, LARGEST_BUFFER},
    {"cb_config_list", WEFT_MPI_HINT_AGGREGATORS_PER_NODE, PER_NODE, INT_MAX},
    {"cb_nodes", WEFT_MPI_HINT_AGGREGATORS, NUMBER, INT_MAX},
    {"striping_unit", WEFT_MPI_HINT_ALIGNMENT, NUMBER, LARGEST_BUFFER},
    {"collective_buffering", WEFT_MPI_HINT_GATHER_READS, BOOLEAN, 0},
    {"collective_buffering", WEFT_MPI_HINT_GATHER_WRITES, BOOLEAN, 0},
    {"romio_cb_read", WEFT_MPI_HINT_GATHER_READS, CHOICE, 0},
    {"romio_cb_write", WEFT_MPI_HINT_GATHER_WRITES, CHOICE, 0},
    {"romio_no_indep_rw", WEFT_MPI_HINT_ONLY_COLLECTIVE, BOOLEAN, 0},
    {"romio_ds_read", WEFT_MPI_HINT_SIEVE_READS, CHOICE, 0},
    {"romio_ds_write", WEFT_MPI_HINT_MAP_WRITES, CHOICE, 0},
    {"ind_rd_buffer_size", WEFT_MPI_HINT_SIEVE_SIZE, NUMBER, LARGEST_BUFFER},
    {"file_perm", WEFT_MPI_HINT_PERMISSIONS, OCTAL, 0777},
};

static const struct row *const rows_end = rows + sizeof rows / sizeof *rows;

static const char *const choices[] = {[WEFT_MPI_AUTOMATIC] = "automatic",
                                      [WEFT_MPI_ENABLE] = "enable",
                                      [WEFT_MPI_DISABLE] = "disable"};

struct weft_mpi_hints weft_mpi_default_hints(void) {
    return (struct weft_mpi_hints){{[WEFT_MPI_HINT_BUFFER_SIZE] = 4 << 20,
                                    [WEFT_MPI_HINT_AGGREGATORS_PER_NODE] = 4,
                                    [WEFT_MPI_HINT_SIEVE_SIZE] = 512 << 10,
                                    [WEFT_MPI_HINT_PERMISSIONS] = 0666}};
}

/* These two give -1 for a text that has no meaning. */
static int64_t parse_number(const char *text, const struct row *row) {
    char *end;
    long long number = strtoll(text, &end, row->form == OCTAL ? 8 : 10);
    if (end == text || *end || number < (row->form == OCTAL ? 0 : 1)) return -1;
    if (number <= row->most) return number;
    return row->form == OCTAL ? -1 : row->most;
}

static int64_t parse(const char *text, const struct row *row) {
    switch (row->form) {
    case CHOICE:
        for (int choice = 0; choice <= WEFT_MPI_DISABLE; choice++)
            if (strcasecmp(text, choices[choice]) == 0) return choice;
        return -1;
    case BOOLEAN:
        if (strcasecmp(text, "true") == 0) return WEFT_MPI_ENABLE;
        return strcasecmp(text, "false") == 0 ? WEFT_MPI_DISABLE : -1;
    case PER_NODE:
        if (strncmp(text, "*:", 2) != 0) return -1;
        return strcmp(text, "*:*") == 0 ? row->most : parse_number(text + 2, row);
    default:
        return parse_number(text, row);
    }
}

static void take(struct weft_mpi_hints *hints, const struct row *row, const char *text) {
    int64_t value = parse(text, row);
    if (value < 0) return;
    hints->values[row->hint] = value;
    /* A new limit for each node overrides an earlier total. */
    if (row->form == PER_NODE) hints->values[WEFT_MPI_HINT_AGGREGATORS] = 0;
}

void weft_mpi_hints_read(struct weft_mpi_hints *hints, const struct weft_mpi_info *info) {
    char text[64];
    for (const struct row *row = rows; info && row < rows_end; row++)
        if (weft_mpi_info_read(info, row->key, text, sizeof text)) take(hints, row, text);
}

/* The first line with the key counts. */
static bool find_line(FILE *stream, const char *key, char text[static 64]) {
    char line[MPI_MAX_INFO_KEY + MPI_MAX_INFO_VAL];
    char found[64];
    rewind(stream);
    while (fgets(line, sizeof line, stream))
        if (sscanf(line, "%63s %63s", found, text) == 2 && strcmp(found, key) == 0) return true;
    return false;
}

void weft_mpi_hints_load(struct weft_mpi_hints *hints) {
    const char *path = getenv("ROMIO_HINTS");
    FILE *stream = path ? fopen(path, "re") : NULL;
    if (!stream) return;
    char text[64];
    for (const struct row *row = rows; row < rows_end; row++)
        if (find_line(stream, row->key, text)) take(hints, row, text);
    fclose(stream);
}

int weft_mpi_file_settle_hints(struct weft_mpi_file *file, const struct weft_mpi_info *info,
                               int code) {
    struct weft_mpi_hints hints = file->hints;
    weft_mpi_hints_read(&hints, info);
    hints.values[WEFT_MPI_HINT_PERMISSIONS] = file->hints.values[WEFT_MPI_HINT_PERMISSIONS];
    struct weft_mpi_terms terms = {.values = hints.values, .value_count = WEFT_MPI_FILE_HINT_COUNT};
    code = weft_mpi_file_agree(file->team, file->name, code, &terms);
    if (code) return code;
    file->hints = hints;
    weft_mpi_aggregators_choose(&file->aggregators, file->team, &hints);
    return MPI_SUCCESS;
}

int weft_mpi_file_set_info(struct weft_mpi_file *file, struct weft_mpi_info *info) {
    return weft_mpi_file_settle_hints(file, info, weft_mpi_file_drain(file));
}

static int report(const struct weft_mpi_file *file, const struct row *row,
                  struct weft_mpi_info *info) {
    long long value = row->hint == WEFT_MPI_HINT_AGGREGATORS ? file->aggregators.count
                                                             : file->hints.values[row->hint];
    char text[32];
    if (row->form == BOOLEAN && row->hint != WEFT_MPI_HINT_ONLY_COLLECTIVE) return MPI_SUCCESS;
    if (row->form == BOOLEAN)
        snprintf(text, sizeof text, "%s", value == WEFT_MPI_ENABLE ? "true" : "false");
    else if (row->form == CHOICE)
        snprintf(text, sizeof text, "%s", choices[value]);
    else if (row->form == PER_NODE && value == row->most)
        snprintf(text, sizeof text, "*:*");
    else if (row->form == OCTAL)
        snprintf(text, sizeof text, "%04llo", value);
    else
        snprintf(text, sizeof text, "%s%lld", row->form == PER_NODE ? "*:" : "", value);
    return weft_mpi_info_set(info, row->key, text);
}

int weft_mpi_file_get_info(struct weft_mpi_file *file, struct weft_mpi_info **info) {
    int code = weft_mpi_info_create(info);
    for (const struct row *row = rows; !code && row < rows_end; row++)
        code = report(file, row, *info);
    if (!code) code = weft_mpi_info_set(*info, "mpi_memory_alloc_kinds", WEFT_MPI_MEMORY_KINDS);
    if (!code && strlen(file->name) < MPI_MAX_INFO_VAL)
        code = weft_mpi_info_set(*info, "filename", file->name);
    if (code && *info) weft_mpi_info_free(info);
    return code;
}
