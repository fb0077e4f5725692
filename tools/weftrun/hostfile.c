/* Hostfiles as they are written for Open MPI ("a slots=4"), Hydra ("a:4") and PBS (a line per
 * slot). */
#include "hosts.h"

#include "buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BLANKS " \t"

struct entry {
    struct host host;
    const char *user;
};

static bool set_count(int *count, const char *key, const char *value, struct problem *problem) {
    if (*count != 0) return refuse(problem, "%s is given twice", key);
    if (text_to_count(value, count)) return true;
    return refuse(problem, "%s must be a number from 1 to %d, not '%s'", key, MAX_RANKS, value);
}

static bool is_either(const char *key, const char *one, const char *other) {
    return strcasecmp(key, one) == 0 || strcasecmp(key, other) == 0;
}

static bool parse_field(char *field, struct entry *entry, struct problem *problem) {
    char *value = field;
    const char *key = strsep(&value, "=");
    if (!value && key[strspn(key, "0123456789")] == '\0')
        return set_count(&entry->host.slots, "slots", key, problem);
    if (!value)
        return refuse(problem, "unexpected '%s': write one host per line, as HOST or HOST slots=N",
                      key);
    if (is_either(key, "slots", "cpu") || strcasecmp(key, "count") == 0)
        return set_count(&entry->host.slots, "slots", value, problem);
    if (is_either(key, "max_slots", "max-slots"))
        return set_count(&entry->host.max_ranks, "max_slots", value, problem);
    if (is_either(key, "user", "username")) {
        entry->user = value;
        return *value || refuse(problem, "a user name is missing");
    }
    if (strcasecmp(key, "ifhn") == 0)
        return refuse(problem, "ifhn is not supported: set WEFT_INTERFACE instead");
    if (strcasecmp(key, "binding") == 0)
        return refuse(problem, "binding is not supported: use --map-by and --bind-to instead");
    return refuse(problem, "unknown field '%s': slots, max_slots and user are known", key);
}

/* Turns "slots = 4" into "slots=4", and "a: 4" into "a:4". */
static void close_gaps(char *line) {
    char *end = line;
    for (const char *at = line; *at; at++) {
        bool blank = strchr(BLANKS, *at);
        if (blank && end > line && strchr("=:" BLANKS, end[-1])) continue;
        if (strchr("=:", *at) && end > line && strchr(BLANKS, end[-1])) end--;
        *end++ = *at;
    }
    *end = '\0';
}

static bool parse_line(struct hosts *hosts, char *line, struct problem *problem) {
    line[strcspn(line, "#")] = '\0';
    close_gaps(line);
    char *rest;
    char *word = strtok_r(line, BLANKS, &rest);
    if (!word) return true;
    struct entry entry = {0};
    struct host *host = &entry.host;
    if (!host_parse(word, host, problem)) return false;
    while ((word = strtok_r(NULL, BLANKS, &rest)))
        if (!parse_field(word, &entry, problem)) return false;
    if (host->slots == 0) host->slots = host->max_ranks;
    if (host->max_ranks > 0 && host->slots > host->max_ranks)
        return refuse(problem, "slots=%d is more than max_slots=%d", host->slots, host->max_ranks);

    char *login = entry.user ? text_format("%s@%s", entry.user, host->name) : NULL;
    if (login) host->name = login;
    bool good = hosts_add(hosts, *host, problem);
    free(login);
    return good;
}

/* Returns UTF-8 without a byte order mark, or null if the bytes are not text. */
static char *decode_text(const char *bytes, size_t size) {
    bool wide = size >= 2 && (!memcmp(bytes, "\xff\xfe", 2) || !memcmp(bytes, "\xfe\xff", 2));
    if (!wide) {
        size_t mark = size >= 3 && !memcmp(bytes, "\xef\xbb\xbf", 3) ? 3 : 0;
        return memchr(bytes, '\0', size) ? NULL : text_copy(bytes + mark, size - mark);
    }
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if (converter == (iconv_t)-1) return NULL;
    size_t room = 2 * size;
    char *text = allocate(room + 1, 1);
    char *in = (char *)bytes;
    char *out = text;
    bool good = iconv(converter, &in, &size, &out, &room) != (size_t)-1;
    iconv_close(converter);
    if (good && text + strlen(text) == out) return text;
    free(text);
    return NULL;
}

/* Cuts off the first line, which ends with LF, CR LF or CR. */
static char *next_line(char **rest) {
    char *line = *rest;
    char *end = line + strcspn(line, "\r\n");
    *rest = *end == '\0' ? NULL : end + 1 + (end[0] == '\r' && end[1] == '\n');
    *end = '\0';
    return line;
}

bool hosts_parse_file(struct hosts *hosts, const char *path, const char *bytes, size_t size,
                      struct problem *problem) {
    char *text = decode_text(bytes, size);
    if (!text) return refuse(problem, "%s: this is not a text file; save it as UTF-8", path);
    struct problem cause;
    bool good = true;
    int number = 0;
    for (char *rest = text; good && rest; number++)
        good = parse_line(hosts, next_line(&rest), &cause);
    free(text);
    if (!good) return refuse(problem, "%s:%d: %s", path, number, cause.text);
    return hosts->count > 0 || refuse(problem, "%s: no host is named", path);
}

bool hosts_read_file(struct hosts *hosts, const char *path, struct problem *problem) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return refuse(problem, "cannot read the hostfile %s: %s", path, strerror(errno));
    struct buffer content = {0};
    do errno = 0;
    while (buffer_read(&content, fd) >= 0 && content.size <= MAX_HOSTFILE_SIZE);
    int error = content.size > MAX_HOSTFILE_SIZE ? EFBIG : errno;
    close(fd);
    bool good = error
                    ? refuse(problem, "cannot read the hostfile %s: %s", path, strerror(error))
                    : hosts_parse_file(hosts, path, buffer_front(&content), content.size, problem);
    buffer_free(&content);
    return good;
}
