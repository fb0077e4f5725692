#include "mpiexec_values.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_CONFIG_FILE_SIZE = 16 << 20 };

/* Reads FIRST[:LAST[:STEP]], and returns what follows it or null. */
static const char *read_range(const char *text, long *first, long *last, long *step) {
    long numbers[3] = {0, 0, 1};
    int count = 0;
    for (char *end;; text = end + 1) {
        numbers[count] = strtol(text, &end, 10);
        if (end == text || numbers[count] < INT_MIN || numbers[count] > INT_MAX) return NULL;
        if (++count < 3 && *end == ':') continue;
        *first = numbers[0];
        *last = numbers[count > 1];
        *step = numbers[2];
        return *step != 0 && (*end == ',' || *end == '\0') ? end : NULL;
    }
}

static bool is_in_range(long number, long first, long last, long step) {
    bool is_between =
        step > 0 ? first <= number && number <= last : last <= number && number <= first;
    return is_between && (number - first) % step == 0;
}

bool choose_soft_size(const char *list, int *size, struct problem *problem) {
    if (*size == 0) return refuse(problem, "-soft: -n must give the most ranks to start");
    int best = 0;
    for (const char *rest = list;; rest++) {
        long first, last, step;
        rest = read_range(rest, &first, &last, &step);
        if (!rest) return refuse(problem, "-soft: '%s' is not a list such as 2:10:2,7", list);
        for (int number = *size; number > best; number--)
            if (is_in_range(number, first, last, step)) best = number;
        if (*rest == '\0') break;
    }
    if (best == 0) return refuse(problem, "-soft: '%s' has no number from 1 to %d", list, *size);
    *size = best;
    return true;
}

static void split_lines(char *text, struct words *words) {
    static const char spaces[] = " \t\r";
    bool goes_on = false;
    for (char *line; (line = strsep(&text, "\n"));) {
        size_t length = strlen(line);
        while (length > 0 && strchr(spaces, line[length - 1])) line[--length] = '\0';
        if (line[strspn(line, spaces)] == '#') continue;
        bool needs_colon = !goes_on && words->count > 0;
        goes_on = length > 0 && line[length - 1] == '\\';
        if (goes_on) line[length - 1] = '\0';
        if (needs_colon && length > 0) words_add(words, ":");
        for (char *word; (word = strsep(&line, spaces));)
            if (*word) words_add(words, word);
    }
}

bool read_config_file(const char *path, struct words *words, struct problem *problem) {
    FILE *file = fopen(path, "re");
    if (!file) return refuse(problem, "cannot read %s: %s", path, strerror(errno));
    char *text = allocate(MAX_CONFIG_FILE_SIZE + 1, 1);
    size_t size = fread(text, 1, MAX_CONFIG_FILE_SIZE, file);
    int error = ferror(file) ? errno : size == MAX_CONFIG_FILE_SIZE ? EFBIG : 0;
    fclose(file);
    bool good = !error || refuse(problem, "cannot read %s: %s", path, strerror(error));
    if (good && strlen(text) != size) good = refuse(problem, "%s is not a text file", path);
    if (good) split_lines(text, words);
    free(text);
    return good && (words->count > 0 || refuse(problem, "%s names no program", path));
}
