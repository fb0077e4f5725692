/* Error codes and their texts. A code is its class in the low byte and, above that, the serial
 * number of a description. Classes and codes of the program's own lie above MPI_ERR_LASTCODE. */
#include "environment/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "object/object.h"
#include "tool/tool.h"

enum { CLASS_SPAN = 256, SERIAL_LIMIT = MPI_ERR_LASTCODE / CLASS_SPAN, KEPT_DESCRIPTIONS = 128 };

struct description {
    int code;
    const char *function;
    char cause[400];
};

struct added_code {
    int error_class; /* -1 once it has been removed */
    int code_count;  /* of a class: its other codes */
    char *text;      /* from malloc, or null */
};

static struct description descriptions[KEPT_DESCRIPTIONS];
static int last_serial;
static struct added_code *added_codes;
static int last_used_code = MPI_ERR_LASTCODE;

static const char *const class_texts[WEFT_MPI_LAST_CLASS + 1] = {
    [MPI_SUCCESS] = "MPI_SUCCESS: no error",
    [MPI_ERR_BUFFER] = "MPI_ERR_BUFFER: invalid buffer",
    [MPI_ERR_COUNT] = "MPI_ERR_COUNT: invalid count",
    [MPI_ERR_TYPE] = "MPI_ERR_TYPE: invalid datatype",
    [MPI_ERR_TAG] = "MPI_ERR_TAG: invalid tag",
    [MPI_ERR_COMM] = "MPI_ERR_COMM: invalid communicator",
    [MPI_ERR_RANK] = "MPI_ERR_RANK: invalid rank",
    [MPI_ERR_ROOT] = "MPI_ERR_ROOT: invalid root",
    [MPI_ERR_GROUP] = "MPI_ERR_GROUP: invalid group",
    [MPI_ERR_OP] = "MPI_ERR_OP: invalid operation",
    [MPI_ERR_TOPOLOGY] = "MPI_ERR_TOPOLOGY: invalid topology",
    [MPI_ERR_DIMS] = "MPI_ERR_DIMS: invalid dimensions",
    [MPI_ERR_ARG] = "MPI_ERR_ARG: invalid argument",
    [MPI_ERR_UNKNOWN] = "MPI_ERR_UNKNOWN: unknown error",
    [MPI_ERR_TRUNCATE] = "MPI_ERR_TRUNCATE: message truncated",
    [MPI_ERR_OTHER] = "MPI_ERR_OTHER: other error",
    [MPI_ERR_INTERN] = "MPI_ERR_INTERN: internal error",
    [MPI_ERR_IN_STATUS] = "MPI_ERR_IN_STATUS: the statuses hold the errors",
    [MPI_ERR_PENDING] = "MPI_ERR_PENDING: request still pending",
    [MPI_ERR_REQUEST] = "MPI_ERR_REQUEST: invalid request",
    [MPI_ERR_ACCESS] = "MPI_ERR_ACCESS: permission denied",
    [MPI_ERR_AMODE] = "MPI_ERR_AMODE: invalid access mode",
    [MPI_ERR_BAD_FILE] = "MPI_ERR_BAD_FILE: invalid file name",
    [MPI_ERR_CONVERSION] = "MPI_ERR_CONVERSION: data conversion failed",
    [MPI_ERR_DUP_DATAREP] = "MPI_ERR_DUP_DATAREP: data representation already defined",
    [MPI_ERR_FILE_EXISTS] = "MPI_ERR_FILE_EXISTS: file exists",
    [MPI_ERR_FILE_IN_USE] = "MPI_ERR_FILE_IN_USE: file in use",
    [MPI_ERR_FILE] = "MPI_ERR_FILE: invalid file handle",
    [MPI_ERR_INFO] = "MPI_ERR_INFO: invalid info object",
    [MPI_ERR_INFO_KEY] = "MPI_ERR_INFO_KEY: invalid info key",
    [MPI_ERR_INFO_VALUE] = "MPI_ERR_INFO_VALUE: invalid info value",
    [MPI_ERR_INFO_NOKEY] = "MPI_ERR_INFO_NOKEY: no such info key",
    [MPI_ERR_IO] = "MPI_ERR_IO: input or output failed",
    [MPI_ERR_NAME] = "MPI_ERR_NAME: no such service name",
    [MPI_ERR_NO_MEM] = "MPI_ERR_NO_MEM: out of memory",
    [MPI_ERR_NOT_SAME] = "MPI_ERR_NOT_SAME: ranks disagree on an argument",
    [MPI_ERR_NO_SPACE] = "MPI_ERR_NO_SPACE: no space left",
    [MPI_ERR_NO_SUCH_FILE] = "MPI_ERR_NO_SUCH_FILE: no such file",
    [MPI_ERR_PORT] = "MPI_ERR_PORT: invalid port",
    [MPI_ERR_QUOTA] = "MPI_ERR_QUOTA: quota exceeded",
    [MPI_ERR_READ_ONLY] = "MPI_ERR_READ_ONLY: file is read-only",
    [MPI_ERR_SERVICE] = "MPI_ERR_SERVICE: invalid service",
    [MPI_ERR_SPAWN] = "MPI_ERR_SPAWN: spawning failed",
    [MPI_ERR_UNSUPPORTED_DATAREP] = "MPI_ERR_UNSUPPORTED_DATAREP: unsupported data representation",
    [MPI_ERR_UNSUPPORTED_OPERATION] = "MPI_ERR_UNSUPPORTED_OPERATION: unsupported operation",
    [MPI_ERR_WIN] = "MPI_ERR_WIN: invalid window",
    [MPI_ERR_BASE] = "MPI_ERR_BASE: invalid base address",
    [MPI_ERR_LOCKTYPE] = "MPI_ERR_LOCKTYPE: invalid lock type",
    [MPI_ERR_KEYVAL] = "MPI_ERR_KEYVAL: invalid attribute key",
    [MPI_ERR_RMA_CONFLICT] = "MPI_ERR_RMA_CONFLICT: conflicting accesses to a window",
    [MPI_ERR_RMA_SYNC] = "MPI_ERR_RMA_SYNC: wrong synchronization",
    [MPI_ERR_SIZE] = "MPI_ERR_SIZE: invalid size",
    [MPI_ERR_DISP] = "MPI_ERR_DISP: invalid displacement",
    [MPI_ERR_ASSERT] = "MPI_ERR_ASSERT: invalid assertion",
    [MPI_ERR_RMA_RANGE] = "MPI_ERR_RMA_RANGE: outside the window",
    [MPI_ERR_RMA_ATTACH] = "MPI_ERR_RMA_ATTACH: memory cannot be attached or detached",
    [MPI_ERR_RMA_SHARED] = "MPI_ERR_RMA_SHARED: memory cannot be shared",
    [MPI_ERR_RMA_FLAVOR] = "MPI_ERR_RMA_FLAVOR: wrong flavor of window",
    [MPI_ERR_SESSION] = "MPI_ERR_SESSION: invalid session",
    [MPI_ERR_PROC_ABORTED] = "MPI_ERR_PROC_ABORTED: a peer has aborted",
    [MPI_ERR_VALUE_TOO_LARGE] = "MPI_ERR_VALUE_TOO_LARGE: the value is too large to store",
    [MPI_ERR_ERRHANDLER] = "MPI_ERR_ERRHANDLER: invalid error handler",
    [MPI_ERR_ABI] = "MPI_ERR_ABI: error in the use of the binary interface",
};

static struct description *description_slot(int code) {
    return &descriptions[(unsigned)code / CLASS_SPAN % KEPT_DESCRIPTIONS];
}

int weft_mpi_error(int error_class, const char *format, ...) {
    struct description description = {0};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(description.cause, sizeof description.cause, format, arguments);
    va_end(arguments);
    weft_mpi_lock_always();
    last_serial = last_serial % SERIAL_LIMIT + 1;
    description.code = last_serial * CLASS_SPAN + error_class;
    *description_slot(description.code) = description;
    weft_mpi_unlock_always();
    return description.code;
}

static int class_of_status(weft_status status) {
    static const int classes[] = {
        [WEFT_ERR_ARGUMENT] = MPI_ERR_ARG,
        [WEFT_ERR_RANK] = MPI_ERR_RANK,
        [WEFT_ERR_RANGE] = MPI_ERR_RMA_RANGE,
        [WEFT_ERR_EPOCH] = MPI_ERR_RMA_SYNC,
        [WEFT_ERR_TYPE] = MPI_ERR_TYPE,
        [WEFT_ERR_OPERATION] = MPI_ERR_OP,
        [WEFT_ERR_ATTACH] = MPI_ERR_RMA_ATTACH,
        [WEFT_ERR_KIND] = MPI_ERR_RMA_FLAVOR,
        [WEFT_ERR_TRUNCATED] = MPI_ERR_TRUNCATE,
        [WEFT_ERR_PENDING] = MPI_ERR_PENDING,
        [WEFT_ERR_NO_MEMORY] = MPI_ERR_NO_MEM,
        [WEFT_ERR_MISMATCH] = MPI_ERR_NOT_SAME,
        [WEFT_ERR_UNSUPPORTED] = MPI_ERR_UNSUPPORTED_OPERATION,
        [WEFT_ERR_PORT] = MPI_ERR_PORT,
        [WEFT_ERR_NAME] = MPI_ERR_NAME,
        [WEFT_ERR_SPAWN] = MPI_ERR_SPAWN,
    };
    bool is_listed = (size_t)status < sizeof classes / sizeof *classes && classes[status];
    return is_listed ? classes[status] : MPI_ERR_OTHER;
}

int weft_mpi_weft_error(weft_status status) {
    return weft_mpi_error(class_of_status(status), "%s", weft_error_detail());
}

int weft_mpi_no_memory(void) { return weft_mpi_error(MPI_ERR_NO_MEM, "malloc failed"); }

int weft_mpi_null_argument(const char *name) {
    return weft_mpi_error(MPI_ERR_ARG, "the argument %s is a null pointer", name);
}

int weft_mpi_negative(int error_class, const char *name, MPI_Count value) {
    return weft_mpi_error(error_class, "the %s %ld is negative", name, value);
}

int weft_mpi_unsupported(void) {
    return weft_mpi_error(MPI_ERR_UNSUPPORTED_OPERATION, "Weft does not support this function");
}

/* With the lock held. */
static struct added_code *added_code_of(int code) {
    bool is_added = code > MPI_ERR_LASTCODE && code <= last_used_code;
    struct added_code *added = is_added ? &added_codes[code - MPI_ERR_LASTCODE - 1] : NULL;
    return added && added->error_class >= 0 ? added : NULL;
}

int weft_mpi_error_class(int code) {
    if (code > MPI_ERR_LASTCODE) {
        weft_mpi_lock_always();
        const struct added_code *added = added_code_of(code);
        int error_class = added ? added->error_class : -1;
        weft_mpi_unlock_always();
        return error_class;
    }
    if (code == MPI_ERR_LASTCODE || weft_mpi_tool_error_text(code)) return code;
    if (code <= 0) return code == MPI_SUCCESS ? MPI_SUCCESS : -1;
    int error_class = code % CLASS_SPAN;
    return error_class != MPI_SUCCESS && error_class <= WEFT_MPI_LAST_CLASS ? error_class : -1;
}

void weft_mpi_error_attribute(int code, const char *function) {
    weft_mpi_lock_always();
    struct description *description = description_slot(code);
    if (code != MPI_SUCCESS && description->code == code && !description->function)
        description->function = function;
    weft_mpi_unlock_always();
}

void weft_mpi_error_describe(int code, char *text) {
    int error_class = weft_mpi_error_class(code);
    weft_mpi_lock_always();
    const struct added_code *added = added_code_of(code);
    const struct description *known = description_slot(code);
    if (added)
        snprintf(text, MPI_MAX_ERROR_STRING, "%s", added->text ? added->text : "");
    else if (weft_mpi_tool_error_text(code))
        snprintf(text, MPI_MAX_ERROR_STRING, "%s", weft_mpi_tool_error_text(code));
    else if (error_class < 0 || code == MPI_ERR_LASTCODE || !class_texts[error_class])
        snprintf(text, MPI_MAX_ERROR_STRING, "unknown error code %d", code);
    else if (code == MPI_SUCCESS || known->code != code)
        snprintf(text, MPI_MAX_ERROR_STRING, "%s", class_texts[error_class]);
    else
        snprintf(text, MPI_MAX_ERROR_STRING, "%s%s%s (%s)", known->function ? known->function : "",
                 known->function ? ": " : "", known->cause, class_texts[error_class]);
    weft_mpi_unlock_always();
}

int *weft_mpi_last_used_code(void) { return &last_used_code; }

int weft_mpi_classify(int code, int *error_class) {
    int found = weft_mpi_error_class(code);
    *error_class = found < 0 ? MPI_ERR_UNKNOWN : found;
    return MPI_SUCCESS;
}

int weft_mpi_error_string(int code, char *text, int *length) {
    weft_mpi_error_describe(code, text);
    *length = (int)strlen(text);
    return MPI_SUCCESS;
}

/* A class is a code that is its own class, and is asked for with MPI_UNDEFINED. */
static int add_code(int error_class, int *code) {
    weft_mpi_lock_always();
    size_t count = (size_t)(last_used_code - MPI_ERR_LASTCODE);
    struct added_code *grown = added_codes;
    /* The array is full whenever the count is a power of two. */
    if ((count & (count - 1)) == 0)
        grown = reallocarray(added_codes, count > 0 ? 2 * count : 1, sizeof *grown);
    if (grown) {
        added_codes = grown;
        *code = ++last_used_code;
        grown[count] =
            (struct added_code){error_class == MPI_UNDEFINED ? *code : error_class, 0, NULL};
        if (added_code_of(error_class)) added_code_of(error_class)->code_count++;
    }
    weft_mpi_unlock_always();
    return grown ? MPI_SUCCESS : weft_mpi_no_memory();
}

int weft_mpi_add_error_class(int *error_class) { return add_code(MPI_UNDEFINED, error_class); }

int weft_mpi_add_error_code(int error_class, int *code) {
    if (error_class > 0 && weft_mpi_error_class(error_class) == error_class)
        return add_code(error_class, code);
    return weft_mpi_error(MPI_ERR_ARG, "%d is not an error class", error_class);
}

static int not_added(int code) {
    return weft_mpi_error(MPI_ERR_ARG, "the program has not added the error code %d", code);
}

/* Takes over the text, which is null to remove the one that the code has. */
static int replace_text(int code, char *text) {
    weft_mpi_lock_always();
    struct added_code *added = added_code_of(code);
    bool changes = added && (text || added->text);
    free(added ? added->text : text);
    if (added) added->text = text;
    weft_mpi_unlock_always();
    if (!added) return not_added(code);
    return changes ? MPI_SUCCESS : weft_mpi_error(MPI_ERR_ARG, "code %d has no string", code);
}

int weft_mpi_add_error_string(int code, const char *text) {
    if (strlen(text) >= MPI_MAX_ERROR_STRING)
        return weft_mpi_error(MPI_ERR_ARG, "the string does not fit MPI_MAX_ERROR_STRING");
    char *copy = strdup(text);
    return copy ? replace_text(code, copy) : weft_mpi_no_memory();
}

int weft_mpi_remove_error_string(int code) { return replace_text(code, NULL); }

/* With the lock held. Null if nothing stands in the way of removing it. */
static const char *obstacle(const struct added_code *added, int code, bool as_class) {
    if ((added->error_class == code) != as_class) return as_class ? "is no class" : "is a class";
    if (added->code_count > 0) return "still has codes";
    return added->text ? "still has a string" : NULL;
}

static int remove_code(int code, bool as_class) {
    weft_mpi_lock_always();
    struct added_code *added = added_code_of(code);
    const char *reason = added ? obstacle(added, code, as_class) : NULL;
    if (added && !reason) {
        struct added_code *own_class = added_code_of(added->error_class);
        if (own_class && !as_class) own_class->code_count--;
        added->error_class = -1;
        while (last_used_code > MPI_ERR_LASTCODE && !added_code_of(last_used_code))
            last_used_code--;
    }
    weft_mpi_unlock_always();
    if (!added) return not_added(code);
    return reason ? weft_mpi_error(MPI_ERR_ARG, "the error code %d %s", code, reason) : MPI_SUCCESS;
}

int weft_mpi_remove_error_class(int error_class) { return remove_code(error_class, true); }

int weft_mpi_remove_error_code(int code) { return remove_code(code, false); }
