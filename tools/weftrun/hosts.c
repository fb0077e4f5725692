#include "hosts.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* The size is a prime above twice MAX_HOSTS, so any stride visits every place. */
enum { INDEX_SIZE = 32771, INDEX_STRIDE = 1009 };

/* A name becomes an argument of ssh, so it must not pass for an option or hold shell syntax. */
static bool check_name(const char *name, struct problem *problem) {
    size_t length = strlen(name);
    if (length == 0 || name[length - 1] == '@') return refuse(problem, "a host name is missing");
    if (length > MAX_HOST_NAME)
        return refuse(problem, "a host name is longer than %d characters", MAX_HOST_NAME);
    if (name[0] == '-' || strstr(name, "@-"))
        return refuse(problem, "the host name '%s' starts with '-'", name);
    for (const char *at = name; *at; at++) {
        unsigned char c = (unsigned char)*at;
        if (isalnum(c) || strchr("-._@:%", c)) continue;
        if (isprint(c)) return refuse(problem, "'%s' is not a host name: it has '%c'", name, c);
        return refuse(problem, "the host name that starts '%.*s' has the byte 0x%02x",
                      (int)(at - name), name, c);
    }
    return true;
}

static int at_least_one(int slots) { return slots ? slots : 1; }

static bool add_slots(struct host *known, const struct host *more, struct problem *problem) {
    known->slots = at_least_one(known->slots) + at_least_one(more->slots);
    known->max_ranks = known->max_ranks && more->max_ranks ? known->max_ranks + more->max_ranks : 0;
    if (known->slots <= MAX_RANKS && known->max_ranks <= MAX_RANKS) return true;
    return refuse(problem, "%s has more than %d slots", known->name, MAX_RANKS);
}

/* Where the name is in the index, or where it belongs. */
static int *find_in_index(struct hosts *hosts, const char *name) {
    if (!hosts->index) hosts->index = allocate(INDEX_SIZE, sizeof *hosts->index);
    size_t place = 0;
    for (const char *at = name; *at; at++)
        place = (place * 257 + (size_t)tolower((unsigned char)*at)) % INDEX_SIZE;
    while (hosts->index[place] && strcasecmp(hosts->items[hosts->index[place] - 1].name, name) != 0)
        place = (place + INDEX_STRIDE) % INDEX_SIZE;
    return &hosts->index[place];
}

int hosts_find(struct hosts *hosts, const char *name) { return *find_in_index(hosts, name) - 1; }

bool hosts_add(struct hosts *hosts, struct host host, struct problem *problem) {
    if (!check_name(host.name, problem)) return false;
    int *number = find_in_index(hosts, host.name);
    if (*number) {
        hosts->repeats = true;
        return add_slots(&hosts->items[*number - 1], &host, problem);
    }
    if (hosts->count == MAX_HOSTS) return refuse(problem, "there are over %d hosts", MAX_HOSTS);
    if ((hosts->count & (hosts->count - 1)) == 0)
        hosts->items = reallocate(hosts->items, 2 * (size_t)hosts->count + 1, sizeof host);
    host.name = text_copy(host.name, strlen(host.name));
    hosts->items[hosts->count++] = host;
    *number = hosts->count;
    return true;
}

void hosts_free(struct hosts *hosts) {
    for (int i = 0; i < hosts->count; i++) free(hosts->items[i].name);
    free(hosts->items);
    free(hosts->index);
    *hosts = (struct hosts){0};
}

static bool is_ipv6_address(const char *word) {
    int colons = 0;
    for (const char *at = word; *at; at++) colons += *at == ':';
    return colons == 7 || strstr(word, "::");
}

bool host_parse(char *word, struct host *host, struct problem *problem) {
    *host = (struct host){.name = word};
    char *colon = is_ipv6_address(word) ? NULL : strchr(word, ':');
    char *bracket = word[0] == '[' ? strchr(word, ']') : NULL;
    if (bracket && (bracket[1] == ':' || bracket[1] == '\0')) {
        host->name = word + 1;
        colon = bracket[1] ? bracket + 1 : NULL;
        *bracket = '\0';
    }
    if (!colon) return true;
    *colon = '\0';
    if (text_to_count(colon + 1, &host->slots)) return true;
    return refuse(problem, "the slot count '%s' is not a number from 1 to %d", colon + 1,
                  MAX_RANKS);
}

bool hosts_parse_list(struct hosts *hosts, const char *list, struct problem *problem) {
    char *copy = text_copy(list, strlen(list));
    char *rest;
    char *word = strtok_r(copy, ", \t\r\n", &rest);
    bool good = word || refuse(problem, "no host is named");
    for (struct host host; good && word; word = strtok_r(NULL, ", \t\r\n", &rest))
        good = host_parse(word, &host, problem) && hosts_add(hosts, host, problem);
    free(copy);
    return good;
}
