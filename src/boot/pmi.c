/* PMI-1.1 on the socket PMI_FD, as weftrun, Hydra and Slurm's pmi2 plugin serve it. */
#include "base/bytes.h"
#include "base/clock.h"
#include "base/error.h"
#include "boot/boot.h"
#include "boot/pmi_line.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* Slurm reads a whole command into 1 KiB, whatever get_maxes says of values. */
    VALUE_BYTES_MAX = 384,
    VALUE_BYTES_MIN = 8,
    SPACE_NAME_MAX = 257
};

static struct {
    int socket;
    char space[SPACE_NAME_MAX];
    size_t value_bytes;
    unsigned round;
    void (*meanwhile)(void); /* set in a wait that has no time limit */
    pthread_mutex_t turn;    /* held from a question to its answer, once the program runs */
    struct weft_family family;

    char input[WEFT_PMI_LINE_MAX];
    size_t unread_from;
    size_t unread_to;
    char text[WEFT_PMI_LINE_MAX];
    struct weft_pmi_line answer; /* points into text */
} pmi = {.socket = -1, .turn = PTHREAD_MUTEX_INITIALIZER};

static bool is_ready(short events, int milliseconds) {
    struct pollfd entry = {.fd = pmi.socket, .events = events};
    return poll(&entry, 1, milliseconds) > 0;
}

static weft_status await_socket(short events) {
    uint64_t deadline = weft_boot_deadline();
    while (!is_ready(events, pmi.meanwhile ? 1 : 100)) {
        if (pmi.meanwhile) {
            pmi.meanwhile();
        } else if (weft_clock_ns() > deadline) {
            return weft_boot_fail_late();
        }
    }
    return WEFT_OK;
}

static weft_status fail_closed(void) {
    return weft_fail(WEFT_ERR_LAUNCHER, "the launcher closed its connection (PMI_FD)");
}

static bool is_transient(int error) { return error == EINTR || error == EAGAIN; }

__attribute__((format(printf, 1, 2))) static weft_status say(const char *format, ...) {
    char line[WEFT_PMI_LINE_MAX];
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    for (size_t sent = 0; sent < length;) {
        ssize_t count = send(pmi.socket, line + sent, length - sent, MSG_NOSIGNAL);
        if (count < 0 && !is_transient(errno)) return fail_closed();
        weft_status status = count < 0 ? await_socket(POLLOUT) : WEFT_OK;
        if (status != WEFT_OK) return status;
        if (count > 0) sent += (size_t)count;
    }
    return WEFT_OK;
}

static weft_status fill_input(void) {
    while (pmi.unread_from == pmi.unread_to) {
        weft_status status = await_socket(POLLIN);
        if (status != WEFT_OK) return status;
        ssize_t count = recv(pmi.socket, pmi.input, sizeof pmi.input, 0);
        if (count == 0 || (count < 0 && !is_transient(errno))) return fail_closed();
        pmi.unread_from = 0;
        pmi.unread_to = count < 0 ? 0 : (size_t)count;
    }
    return WEFT_OK;
}

static weft_status read_bytes(char *to, size_t bytes) {
    while (bytes > 0) {
        weft_status status = fill_input();
        if (status != WEFT_OK) return status;
        size_t count = weft_min(bytes, pmi.unread_to - pmi.unread_from);
        memcpy(to, pmi.input + pmi.unread_from, count);
        pmi.unread_from += count;
        to += count;
        bytes -= count;
    }
    return WEFT_OK;
}

static weft_status read_line(void) {
    for (size_t length = 0; length < sizeof pmi.text; length++) {
        weft_status status = read_bytes(&pmi.text[length], 1);
        if (status != WEFT_OK) return status;
        if (pmi.text[length] != '\n') continue;
        pmi.text[length] = '\0';
        return WEFT_OK;
    }
    return weft_fail(WEFT_ERR_LAUNCHER, "the launcher sent a PMI line of over %zu bytes",
                     sizeof pmi.text);
}

/* Reads the answer to a command, if sending it went well. */
static weft_status expect(const char *command, weft_status sent) {
    weft_status status = sent == WEFT_OK ? read_line() : sent;
    if (status != WEFT_OK) return status;
    char quote[128];
    snprintf(quote, sizeof quote, "%.120s", pmi.text);
    if (weft_pmi_parse(pmi.text, &pmi.answer) && strcmp(pmi.answer.command, command) == 0) {
        const char *result = weft_pmi_field(&pmi.answer, "rc");
        if (!result || strcmp(result, "0") == 0) return WEFT_OK;
    }
    return weft_fail(WEFT_ERR_LAUNCHER, "the launcher answered \"%s\" where PMI's %s was due",
                     quote, command);
}

static weft_status barrier(void (*meanwhile)(void)) {
    pmi.meanwhile = meanwhile;
    weft_status status = expect("barrier_out", say("cmd=barrier_in\n"));
    pmi.meanwhile = NULL;
    return status;
}

static weft_status fail_size(void) {
    return weft_fail(WEFT_ERR_MISMATCH, "the ranks' start-up data differ in size: do all use the "
                                        "same version of Weft?");
}

static weft_status put_piece(size_t offset, const char *piece, size_t bytes) {
    char value[2 * VALUE_BYTES_MAX + 1];
    weft_hex_encode(piece, bytes, value);
    return expect("put_result", say("cmd=put kvsname=%s key=weft-%u-%d-%zu value=%s\n", pmi.space,
                                    pmi.round, weft_boot.rank, offset, value));
}

static weft_status get_piece(int rank, size_t offset, char *piece, size_t bytes) {
    weft_status status = expect("get_result", say("cmd=get kvsname=%s key=weft-%u-%d-%zu\n",
                                                  pmi.space, pmi.round, rank, offset));
    if (status != WEFT_OK) return status;
    const char *value = weft_pmi_field(&pmi.answer, "value");
    return value && weft_hex_decode(value, piece, bytes) ? WEFT_OK : fail_size();
}

static weft_status gather_by_keys(const void *mine, void *all, size_t bytes) {
    weft_status status = WEFT_OK;
    size_t step = pmi.value_bytes;
    pmi.round++;
    for (size_t at = 0; status == WEFT_OK && at < bytes; at += step)
        status = put_piece(at, (const char *)mine + at, weft_min(step, bytes - at));
    if (status == WEFT_OK) status = barrier(NULL);
    for (int rank = 0; rank < weft_boot.size; rank++) {
        char *place = (char *)all + (size_t)rank * bytes;
        for (size_t at = 0; status == WEFT_OK && at < bytes; at += step)
            status = get_piece(rank, at, place + at, weft_min(step, bytes - at));
    }
    return status;
}

static weft_status gather_piece(const char *mine, char *all, size_t bytes, size_t stride) {
    char value[2 * WEFT_PMI_GATHER_MAX + 1];
    weft_hex_encode(mine, bytes, value);
    weft_status status =
        expect("weft_allgather_result", say("cmd=weft_allgather value=%s\n", value));
    if (status != WEFT_OK) return status;
    long total = (long)bytes * weft_boot.size;
    if (!weft_pmi_number(&pmi.answer, "bytes", total, total, &total)) return fail_size();
    for (int rank = 0; status == WEFT_OK && rank < weft_boot.size; rank++)
        status = read_bytes(all + (size_t)rank * stride, bytes);
    return status;
}

/* One round trip, where keys would take one for each rank. */
static weft_status gather_by_weftrun(const void *mine, void *all, size_t bytes) {
    weft_status status = WEFT_OK;
    for (size_t at = 0; status == WEFT_OK && at < bytes; at += WEFT_PMI_GATHER_MAX)
        status = gather_piece((const char *)mine + at, (char *)all + at,
                              weft_min(WEFT_PMI_GATHER_MAX, bytes - at), bytes);
    return status;
}

static int ask_number(const char *question, const char *answer, const char *field) {
    long number = -1;
    pthread_mutex_lock(&pmi.turn);
    bool is_known = expect(answer, say("cmd=%s\n", question)) == WEFT_OK &&
                    weft_pmi_number(&pmi.answer, field, 0, INT_MAX, &number);
    pthread_mutex_unlock(&pmi.turn);
    return is_known ? (int)number : -1;
}

static int program_number(void) { return ask_number("get_appnum", "appnum", "appnum"); }
static int universe_size(void) { return ask_number("get_universe_size", "universe_size", "size"); }

static weft_status read_result(bool *granted, char answer[WEFT_ANSWER_SIZE]) {
    const char *digits = weft_pmi_field(&pmi.answer, "value");
    size_t length = digits ? strlen(digits) / 2 : 0;
    if (!digits || length >= WEFT_ANSWER_SIZE || !weft_hex_decode(digits, answer, length))
        return weft_fail(WEFT_ERR_LAUNCHER, "weftrun's answer is damaged");
    answer[length] = '\0';
    *granted = weft_pmi_number(&pmi.answer, "granted", 1, 1, &(long){0});
    return WEFT_OK;
}

static weft_status request(const char *words, size_t bytes, void (*meanwhile)(void), bool *granted,
                           char answer[WEFT_ANSWER_SIZE]) {
    if (bytes > WEFT_REQUEST_MAX)
        return weft_fail(WEFT_ERR_LIMIT, "weftrun takes at most %d MiB of arguments and variables",
                         WEFT_REQUEST_MAX >> 20);
    weft_status status = WEFT_OK;
    pthread_mutex_lock(&pmi.turn);
    pmi.meanwhile = meanwhile;
    for (size_t at = 0; status == WEFT_OK && at < bytes; at += WEFT_PMI_GATHER_MAX) {
        char value[2 * WEFT_PMI_GATHER_MAX + 1];
        weft_hex_encode(words + at, weft_min(WEFT_PMI_GATHER_MAX, bytes - at), value);
        status = say("cmd=weft_piece value=%s\n", value);
    }
    if (status == WEFT_OK) status = expect("weft_result", say("cmd=weft_request\n"));
    if (status == WEFT_OK) status = read_result(granted, answer);
    pmi.meanwhile = NULL;
    pthread_mutex_unlock(&pmi.turn);
    return status;
}

const struct weft_family *weft_boot_family(void) { return &pmi.family; }

static void announce_exit(int status, int origin) {
    say("cmd=weft_exit exitcode=%d origin=%d\n", status, origin);
}

static void abort_job(int status) { say("cmd=abort exitcode=%d\n", status); }

static void close_socket(void) {
    close(pmi.socket);
    pmi.socket = -1;
}

static void finalize(void) {
    expect("finalize_ack", say("cmd=finalize\n"));
    close_socket();
}

static const struct weft_launcher any_launcher = {.name = "PMI-1",
                                                  .allgather = gather_by_keys,
                                                  .barrier = barrier,
                                                  .abort = abort_job,
                                                  .finalize = finalize,
                                                  .disown = close_socket,
                                                  .program_number = program_number,
                                                  .universe_size = universe_size};

static const struct weft_launcher weftrun = {.name = "weftrun",
                                             .allgather = gather_by_weftrun,
                                             .barrier = barrier,
                                             .announce_exit = announce_exit,
                                             .abort = abort_job,
                                             .finalize = finalize,
                                             .disown = close_socket,
                                             .program_number = program_number,
                                             .universe_size = universe_size,
                                             .request = request};

static weft_status learn_key_space(void) {
    weft_status status = expect("maxes", say("cmd=get_maxes\n"));
    if (status != WEFT_OK) return status;
    long length = 0;
    if (!weft_pmi_number(&pmi.answer, "vallen_max", 2 * VALUE_BYTES_MIN + 1, LONG_MAX, &length))
        return weft_fail(WEFT_ERR_LAUNCHER, "the launcher's PMI gives no usable vallen_max");
    pmi.value_bytes = weft_min((size_t)(length - 1) / 2, VALUE_BYTES_MAX);

    status = expect("my_kvsname", say("cmd=get_my_kvsname\n"));
    if (status != WEFT_OK) return status;
    const char *space = weft_pmi_field(&pmi.answer, "kvsname");
    if (!space || strlen(space) >= sizeof pmi.space)
        return weft_fail(WEFT_ERR_LAUNCHER, "the launcher's PMI gives no usable kvsname");
    memcpy(pmi.space, space, strlen(space) + 1);
    return WEFT_OK;
}

static weft_status read_variable(const char *name, long low, long high, int *value) {
    const char *text = getenv(name);
    long number = 0;
    if (!text) return weft_fail(WEFT_ERR_LAUNCHER, "the launcher set PMI_FD but not %s", name);
    if (!weft_parse_decimal(text, low, high, &number))
        return weft_fail(WEFT_ERR_LAUNCHER, "%s=%s is not a number from %ld to %ld", name, text,
                         low, high);
    *value = (int)number;
    return WEFT_OK;
}

weft_status weft_pmi_open(void) {
    weft_status status = read_variable("PMI_FD", 0, INT_MAX, &pmi.socket);
    if (status == WEFT_OK) status = read_variable("PMI_SIZE", 1, INT_MAX, &weft_boot.size);
    if (status == WEFT_OK)
        status = read_variable("PMI_RANK", 0, weft_boot.size - 1, &weft_boot.rank);
    if (status != WEFT_OK) return status;

    struct stat file;
    if (fstat(pmi.socket, &file) != 0 || !S_ISSOCK(file.st_mode))
        return weft_fail(WEFT_ERR_LAUNCHER,
                         "PMI_FD=%d is not an open socket: a wrapper closed it, or a rank started "
                         "this program, which then needs a weftrun of its own",
                         pmi.socket);
    fcntl(pmi.socket, F_SETFD, FD_CLOEXEC);

    status = expect("response_to_init", say("cmd=init pmi_version=1 pmi_subversion=1\n"));
    if (status != WEFT_OK) return status;
    weft_boot.launcher = weft_pmi_field(&pmi.answer, "weftrun") ? &weftrun : &any_launcher;
    if (weft_boot.launcher != &weftrun) return learn_key_space();
    const char *port = weft_pmi_field(&pmi.answer, "parent");
    if (port) snprintf(pmi.family.parent_port, sizeof pmi.family.parent_port, "%s", port);
    pmi.family.has_several_hosts = weft_pmi_field(&pmi.answer, "several_hosts");
    return WEFT_OK;
}
