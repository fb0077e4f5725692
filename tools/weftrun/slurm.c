/* Slurm's compressed lists of nodes and of their task counts. */
#include "hosts.h"

#include "buffer.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DIGITS = 9 };

static bool read_number(const char **at, int *number) {
    size_t digits = strspn(*at, "0123456789");
    if (digits == 0 || digits > MAX_DIGITS) return false;
    *number = (int)strtol(*at, NULL, 10);
    *at += digits;
    return true;
}

static bool skip(const char **at, const char *expected) {
    if (!text_starts_with(*at, expected)) return false;
    *at += strlen(expected);
    return true;
}

static bool add_node(struct hosts *hosts, char *name, struct problem *problem) {
    if (!hosts_add(hosts, (struct host){.name = name}, problem)) return false;
    return !hosts->repeats || refuse(problem, "%s is listed twice", name);
}

/* Adds every name that is the first `length` characters of `name` followed by a match for
 * `pattern`. Each bracket lengthens the name, which bounds the recursion. */
static bool expand(struct hosts *hosts, char *name, size_t length, const char *pattern,
                   struct problem *problem) {
    size_t plain = strcspn(pattern, "[");
    if (length + plain > MAX_HOST_NAME) return refuse(problem, "a name is too long");
    memcpy(name + length, pattern, plain);
    length += plain;
    name[length] = '\0';
    if (pattern[plain] == '\0') return add_node(hosts, name, problem);

    const char *at = pattern + plain + 1;
    const char *end = strchr(at, ']');
    if (!end) return refuse(problem, "a '[' is not closed");
    do {
        int width = (int)strspn(at, "0123456789");
        int first;
        if (!read_number(&at, &first)) return refuse(problem, "a number is missing in brackets");
        int last = first;
        if (skip(&at, "-") && (!read_number(&at, &last) || last < first))
            return refuse(problem, "a range does not rise");
        for (int number = first; number <= last; number++) {
            int digits = snprintf(name + length, MAX_DIGITS + 1, "%0*d", width, number);
            if (!expand(hosts, name, length + (size_t)digits, end + 1, problem)) return false;
        }
    } while (skip(&at, ","));
    return at == end || refuse(problem, "unexpected '%c' in brackets", *at);
}

static bool parse_nodes(struct hosts *hosts, const char *nodes, struct problem *problem) {
    char name[MAX_HOST_NAME + MAX_DIGITS + 1];
    do {
        size_t length = 0;
        for (bool inside = false; nodes[length] && (inside || nodes[length] != ','); length++)
            inside = nodes[length] == '[' || (inside && nodes[length] != ']');
        char *pattern = text_copy(nodes, length);
        bool good = expand(hosts, name, 0, pattern, problem);
        free(pattern);
        if (!good) return false;
        nodes += length;
    } while (skip(&nodes, ","));
    return true;
}

static bool parse_counts(struct hosts *hosts, const char *at) {
    int host = 0;
    do {
        int slots;
        int times = 1;
        if (!read_number(&at, &slots) || slots < 1 || slots > MAX_RANKS) return false;
        if (skip(&at, "(x") && !(read_number(&at, &times) && skip(&at, ")"))) return false;
        if (times > hosts->count - host) return false;
        for (; times > 0; times--) hosts->items[host++].slots = slots;
    } while (skip(&at, ","));
    return *at == '\0' && host == hosts->count;
}

bool hosts_parse_slurm(struct hosts *hosts, const char *nodes, const char *counts,
                       struct problem *problem) {
    struct problem cause;
    if (!parse_nodes(hosts, nodes, &cause))
        return refuse(problem, "cannot read Slurm's node list '%.200s': %s", nodes, cause.text);
    if (!counts || parse_counts(hosts, counts)) return true;
    return refuse(problem, "Slurm's task counts '%.200s' do not match its %d nodes", counts,
                  hosts->count);
}

/* Where the number begins that a name ends in. */
static int stem_length(const char *name) {
    size_t length = strlen(name);
    size_t stem = length;
    while (stem > 0 && length - stem < MAX_DIGITS && isdigit((unsigned char)name[stem - 1])) stem--;
    return (int)stem;
}

static bool comes_next(const char *name, const char *next) {
    int stem = stem_length(name);
    return name[stem] && stem_length(next) == stem && strlen(next) == strlen(name) &&
           strncmp(name, next, (size_t)stem) == 0 &&
           strtol(next + stem, NULL, 10) == strtol(name + stem, NULL, 10) + 1;
}

char *slurm_node_list(const struct words *names) {
    struct buffer list = {0};
    for (size_t first = 0, last; first < names->count; first = last + 1) {
        for (last = first; last + 1 < names->count; last++)
            if (!comes_next(names->items[last], names->items[last + 1])) break;
        const char *name = names->items[first];
        int stem = stem_length(name);
        char *item = first == last ? text_format(",%s", name)
                                   : text_format(",%.*s[%s-%s]", stem, name, name + stem,
                                                 names->items[last] + stem);
        buffer_append(&list, item + !first, strlen(item + !first));
        free(item);
    }
    char *text = text_copy(buffer_front(&list), list.size);
    buffer_free(&list);
    return text;
}
