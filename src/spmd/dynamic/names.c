/* Published names. weftrun keeps them, unless WEFT_NAME_DIRECTORY is set: then each is a file that
 * only its owner can read, with one line. */
#include "base/error.h"
#include "base/settings.h"
#include "dispatch/dispatch.h"
#include "spmd/dynamic/calls.h"
#include "weft/process.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_NAME = 1024 };

/* A name's file starts with the version of its format. Bytes that could mean something in a path
 * are written as %XX. */
static weft_status find_path(const char *name, char path[PATH_MAX]) {
    size_t start = (size_t)snprintf(path, PATH_MAX, "%s/", weft_settings.name_directory);
    size_t length = start + (size_t)sprintf(path + start, "weft1-");
    for (const char *at = name; *at; at++) {
        if (length - start > NAME_MAX - 3)
            return weft_fail(WEFT_ERR_ARGUMENT, "the name \"%.64s...\" is too long for a file",
                             name);
        unsigned char byte = (unsigned char)*at;
        bool is_plain = (isascii(byte) && isalnum(byte)) || strchr("-_.", byte);
        length += (size_t)sprintf(path + length, is_plain ? "%c" : "%%%02X", byte);
    }
    return WEFT_OK;
}

/* The file gets its name only once it is whole, and only if that name is free. */
static weft_status write_file(const char *name, const char *path, const char *port) {
    char draft[PATH_MAX];
    snprintf(draft, sizeof draft, "%s/.weft-XXXXXX", weft_settings.name_directory);
    int fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0)
        return weft_fail_errno(errno, "cannot write in WEFT_NAME_DIRECTORY=%s",
                               weft_settings.name_directory);
    int error = dprintf(fd, "%s\n", port) < 0 ? errno : 0;
    if (close(fd) != 0 && !error) error = errno;
    if (!error && link(draft, path) != 0) error = errno;
    unlink(draft);
    if (error == EEXIST)
        return weft_fail(WEFT_ERR_NAME,
                         "\"%.64s\" is published already; if its job has ended, remove %s", name,
                         path);
    return error ? weft_fail_errno(error, "cannot write %s", path) : WEFT_OK;
}

/* Another user's file could lead to a port of theirs. */
static weft_status read_file(const char *name, const char *path, char port[WEFT_PORT_NAME_SIZE]) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0 && errno == ENOENT)
        return weft_fail(WEFT_ERR_NAME, "\"%.64s\" is not published in %s", name,
                         weft_settings.name_directory);
    if (fd < 0) return weft_fail_errno(errno, "cannot read %s", path);
    struct stat file;
    bool is_own = fstat(fd, &file) == 0 && file.st_uid == geteuid();
    ssize_t length = is_own ? read(fd, port, WEFT_PORT_NAME_SIZE) : 0;
    close(fd);
    if (length <= 0 || port[length - 1] != '\n')
        return weft_fail(WEFT_ERR_NAME, "%s was not published by this user", path);
    port[length - 1] = '\0';
    return WEFT_OK;
}

static weft_status use_directory(const char *verb, const char *name, const char *port,
                                 char found[WEFT_ANSWER_SIZE]) {
    char path[PATH_MAX];
    weft_status status = find_path(name, path);
    if (status != WEFT_OK) return status;
    if (strcmp(verb, "publish") == 0) return write_file(name, path, port);
    status = read_file(name, path, found);
    if (status != WEFT_OK || strcmp(verb, "lookup") == 0) return status;
    if (strcmp(found, port) != 0)
        return weft_fail(WEFT_ERR_NAME, "\"%.64s\" is published for another port", name);
    return unlink(path) == 0 ? WEFT_OK : weft_fail_errno(errno, "cannot remove %s", path);
}

static weft_status use_weftrun(const char *verb, const char *name, const char *port,
                               char found[WEFT_ANSWER_SIZE]) {
    if (!weft_boot.launcher->request)
        return weft_fail(WEFT_ERR_UNSUPPORTED,
                         "only weftrun keeps published names, and this job was started with %s; "
                         "use weftrun, or set WEFT_NAME_DIRECTORY",
                         weft_boot.launcher->name);
    char words[LONGEST_NAME + WEFT_PORT_NAME_SIZE + 32];
    int length = snprintf(words, sizeof words, "%s=%s%cport=%s", verb, name, '\0', port);
    return weft_ask_weftrun(weft_call_worker(), words, (size_t)length + 1, WEFT_ERR_NAME, found);
}

static weft_status serve(const char *call, const char *verb, const char *name, const char *port,
                         char found[WEFT_ANSWER_SIZE]) {
    weft_status status = weft_call_begin(call);
    if (status != WEFT_OK) return status;
    if (!name || !*name || strlen(name) > LONGEST_NAME) {
        status = weft_fail(WEFT_ERR_ARGUMENT, "%s: a name has 1 to %d bytes", call, LONGEST_NAME);
    } else if (!port || strlen(port) >= WEFT_PORT_NAME_SIZE) {
        status = weft_fail(WEFT_ERR_ARGUMENT, "%s: the port is null, or too long", call);
    } else {
        status = *weft_settings.name_directory ? use_directory(verb, name, port, found)
                                               : use_weftrun(verb, name, port, found);
    }
    return weft_call_end(status);
}

weft_status weft_name_publish(const char *name, const char *port) {
    return serve(__func__, "publish", name, port, (char[WEFT_ANSWER_SIZE]){""});
}

weft_status weft_name_unpublish(const char *name, const char *port) {
    return serve(__func__, "unpublish", name, port, (char[WEFT_ANSWER_SIZE]){""});
}

weft_status weft_name_lookup(const char *name, char port[WEFT_PORT_NAME_SIZE]) {
    char found[WEFT_ANSWER_SIZE];
    weft_status status = serve(__func__, "lookup", name, port ? "" : NULL, found);
    if (status == WEFT_OK)
        snprintf(port, WEFT_PORT_NAME_SIZE, "%.*s", WEFT_PORT_NAME_SIZE - 1, found);
    return status;
}
