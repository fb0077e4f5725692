#include "fabric/mappings.h"

#include "base/own_pages.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Reading more would take longer than it can save, and each watched mapping may add a line. */
enum { MOST_LINES = 8192 };

struct mapping {
    uintptr_t start, end;
    bool has_file;
};

/* From "start-end permissions offset device inode name". */
static struct mapping parse(char *line) {
    struct mapping mapping = {.start = strtoul(line, &line, 16)};
    mapping.end = strtoul(line + 1, &line, 16);
    for (int field = 0; field < 2 && line; field++) line = strchr(line + 1, ' ');
    mapping.has_file = !line || strncmp(line, " 00:00 0 ", strlen(" 00:00 0 ")) != 0;
    return mapping;
}

bool weft_mappings_find_private(uintptr_t start, uintptr_t end, struct weft_mappings *found) {
    FILE *list = fopen("/proc/self/maps", "re");
    if (!list) return false;
    bool allows_files = weft_own_pages_hold(start, end);
    char *line = NULL;
    size_t size = 0;
    found->count = 0;
    for (int lines = 0; start < end && lines < MOST_LINES && getline(&line, &size, list) > 0;
         lines++) {
        struct mapping mapping = parse(line);
        if (mapping.end <= start) continue;
        if (mapping.start > start || (mapping.has_file && !allows_files) ||
            found->count == WEFT_MOST_MAPPINGS)
            break;
        if (found->count == 0) found->bounds[0] = mapping.start;
        start = found->bounds[++found->count] = mapping.end;
    }
    free(line);
    fclose(list);
    return start >= end;
}
