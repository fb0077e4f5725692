/* PMI-1.1 on the socket PMI_FD, as weftrun, Hydra and Slurm's pmi2 plugin serve it. */
#include "base/allocate.h"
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
    LENGTH_DIGITS = 8, /* before the digits of a value's first piece, and then a colon */
    LONGEST_VALUE = 64 << 20,
    SPACE_NAME_MAX = 257
};

static struct {
    int socket;
    char space[SPACE_NAME_MAX];
    size_t value_bytes;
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

/* Reads the answer to a command, if sending it went well. With `succeeded`, the command may fail.
 */
static weft_status read_answer(const char *command, weft_status sent, bool *succeeded) {
    weft_status status = sent == WEFT_OK ? read_line() : sent;
    if (status != WEFT_OK) return status;
    char quote[128];
    snprintf(quote, sizeof quote, "%.120s", pmi.text);
    if (weft_pmi_parse(pmi.text, &pmi.answer) && strcmp(pmi.answer.command, command) == 0) {
        const char *result = weft_pmi_field(&pmi.answer, "rc");
        bool is_success = !result || strcmp(result, "0") == 0;
        if (succeeded) *succeeded = is_success;
        if (succeeded || is_success) return WEFT_OK;
    }
    return weft_fail(WEFT_ERR_LAUNCHER, "the launcher answered \"%s\" where PMI's %s was due",
                     quote, command);
}

static weft_status expect(const char *command, weft_status sent) {
    return read_answer(command, sent, NULL);
}

static weft_status fence(void (*overlap)(void)) {
    weft_status sent = say("cmd=barrier_in\n");
    if (sent == WEFT_OK && overlap) overlap();
    return expect("barrier_out", sent);
}

static weft_status barrier(void (*meanwhile)(void)) {
    pmi.meanwhile = meanwhile;
    weft_status status = fence(NULL);
    pmi.meanwhile = NULL;
    return status;
}

static weft_status put(unsigned round, const void *data, size_t bytes) {
    char length[32];
    snprintf(length, sizeof length, "%zu:", bytes);
    weft_status status = WEFT_OK;
    for (size_t at = 0; status == WEFT_OK && at < bytes; at += pmi.value_bytes) {
        char digits[2 * VALUE_BYTES_MAX + 1];
        weft_hex_encode((const char *)data + at, weft_min(pmi.value_bytes, bytes - at), digits);
        status = expect("put_result",
                        say("cmd=put kvsname=%s key=weft-%u-%d-%zu value=%s%s\n", pmi.space, round,
                            weft_boot.rank, at, at == 0 ? length : "", digits));
    }
    return status;
}

/* The text lasts until the next answer. */
static weft_status get_piece(unsigned round, int rank, size_t offset, const char **text) {
    weft_status status = expect("get_result", say("cmd=get kvsname=%s key=weft-%u-%d-%zu\n",
                                                  pmi.space, round, rank, offset));
    if (status != WEFT_OK) return status;
    *text = weft_pmi_field(&pmi.answer, "value");
    if (!*text) *text = "";
    return WEFT_OK;
}

static weft_status get(unsigned round, int rank, void **data, size_t *bytes) {
    const char *text = "";
    weft_status status = get_piece(round, rank, 0, &text);
    if (status != WEFT_OK) return status;
    char *colon;
    *bytes = strtoul(text, &colon, 10);
    if (*colon != ':' || *bytes == 0 || *bytes > LONGEST_VALUE) return weft_boot_fail_garbled();
    *data = weft_allocate_or_die(*bytes, "the ranks' start-up data");
    text = colon + 1;
    for (size_t at = 0; status == WEFT_OK && at < *bytes; at += pmi.value_bytes) {
        if (at > 0) status = get_piece(round, rank, at, &text);
        if (status == WEFT_OK &&
            !weft_hex_decode(text, (char *)*data + at, weft_min(pmi.value_bytes, *bytes - at)))
            status = weft_boot_fail_garbled();
    }
    return status;
}

/* A launcher may refuse a key that another rank has put already, which is as good. */
static weft_status raise_flag(unsigned round) {
    return read_answer("put_result",
                       say("cmd=put kvsname=%s key=weft-%u-flag value=1\n", pmi.space, round),
                       &(bool){false});
}

static weft_status read_flag(unsigned round, bool *is_raised) {
    return read_answer("get_result", say("cmd=get kvsname=%s key=weft-%u-flag\n", pmi.space, round),
                       is_raised);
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
                                                  .put = put,
                                                  .fence = fence,
                                                  .get = get,
                                                  .raise_flag = raise_flag,
                                                  .read_flag = read_flag,
                                                  .barrier = barrier,
                                                  .abort = abort_job,
                                                  .finalize = finalize,
                                                  .disown = close_socket,
                                                  .program_number = program_number,
                                                  .universe_size = universe_size};

static const struct weft_launcher weftrun = {.name = "weftrun",
                                             .put = put,
                                             .fence = fence,
                                             .get = get,
                                             .raise_flag = raise_flag,
                                             .read_flag = read_flag,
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
    if (!weft_pmi_number(&pmi.answer, "vallen_max", 2 * VALUE_BYTES_MIN + LENGTH_DIGITS + 2,
                         LONG_MAX, &length))
        return weft_fail(WEFT_ERR_LAUNCHER, "the launcher's PMI gives no usable vallen_max");
    pmi.value_bytes = weft_min((size_t)(length - LENGTH_DIGITS - 2) / 2, VALUE_BYTES_MAX);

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

static bool is_between(const char *variable, long low, long high) {
    return weft_parse_decimal(getenv(variable), low, high, &(long){0});
}

/* Variables spare every rank a get of PMI_process_mapping. An outer launcher's may be set too. */
static bool spans_hosts(void) {
    const char *local_size =
        weft_boot.launcher == &weftrun ? "WEFTRUN_LOCAL_SIZE" : "MPI_LOCALNRANKS";
    if (getenv(local_size)) return is_between(local_size, 1, weft_boot.size - 1);
    return is_between("SLURM_STEP_NUM_TASKS", weft_boot.size, weft_boot.size) &&
           is_between("SLURM_STEP_NUM_NODES", 2, LONG_MAX);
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
    weft_boot.spans_hosts = spans_hosts();
    if (weft_boot.launcher != &weftrun) return learn_key_space();
    const char *port = weft_pmi_field(&pmi.answer, "parent");
    if (port) snprintf(pmi.family.parent_port, sizeof pmi.family.parent_port, "%s", port);
    pmi.family.has_several_hosts = weft_pmi_field(&pmi.answer, "several_hosts");
    return learn_key_space();
}
