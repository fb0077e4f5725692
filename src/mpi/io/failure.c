/* Errors that name their file, and telling all ranks of one. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "io/file.h"

/* Of a longer name a message has the end, so that the cause still fits. */
enum { LONGEST_NAME = 200 };

static int class_of(int error) {
    switch (error) {
    case ENOENT:
        return MPI_ERR_NO_SUCH_FILE;
    case EEXIST:
        return MPI_ERR_FILE_EXISTS;
    case EACCES:
    case EPERM:
        return MPI_ERR_ACCESS;
    case EROFS:
        return MPI_ERR_READ_ONLY;
    case ENOSPC:
        return MPI_ERR_NO_SPACE;
    case EDQUOT:
        return MPI_ERR_QUOTA;
    case EBUSY:
    case ETXTBSY:
        return MPI_ERR_FILE_IN_USE;
    case EISDIR:
    case ENOTDIR:
    case ELOOP:
    case ENAMETOOLONG:
        return MPI_ERR_BAD_FILE;
    case ENOMEM:
        return MPI_ERR_NO_MEM;
    default:
        return MPI_ERR_IO;
    }
}

static const char *ellipsis_of(const char *name) {
    return strlen(name) > LONGEST_NAME ? "..." : "";
}

static const char *end_of(const char *name) {
    return name + strlen(name) - weft_mpi_smaller(strlen(name), LONGEST_NAME);
}

int weft_mpi_system_code(const char *action, const char *name, int error) {
    if (!error) return MPI_SUCCESS;
    char text[100];
    return weft_mpi_error(class_of(error), "cannot %s '%s%s': %s", action, ellipsis_of(name),
                          end_of(name), strerror_r(error, text, sizeof text));
}

int weft_mpi_file_error(const struct weft_mpi_file *file, int error_class, const char *format,
                        ...) {
    char problem[160];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
    return weft_mpi_error(error_class, "'%s%s' %s", ellipsis_of(file->name), end_of(file->name),
                          problem);
}

int weft_mpi_file_warn(struct weft_mpi_file *file, int code) {
    if (!code || atomic_exchange(&file->has_warned, true)) return code;
    char text[MPI_MAX_ERROR_STRING];
    weft_mpi_error_describe(code, text);
    fprintf(stderr, "weft: rank %d: data are lost: %s\n", weft_rank(), text);
    return code;
}

static int share_failure(weft_team *team, int failed_rank, int code) {
    struct {
        int error_class;
        char text[MPI_MAX_ERROR_STRING];
    } failure = {.error_class = weft_mpi_error_class(code)};
    if (code) weft_mpi_error_describe(code, failure.text);
    weft_status status = weft_broadcast(team, failed_rank, &failure, sizeof failure);
    if (code || status != WEFT_OK) return code ? code : weft_mpi_code(status);
    /* The description ends with its class in brackets, and the new one will again. */
    char *bracket = strrchr(failure.text, '(');
    if (bracket && bracket > failure.text) bracket[-1] = '\0';
    return weft_mpi_error(failure.error_class, "rank %d: %s", failed_rank, failure.text);
}

/* One reduction finds the maximum of each number. A complement's maximum tells the minimum. */
int weft_mpi_file_agree(weft_team *team, const char *name, int code,
                        const struct weft_mpi_terms *terms) {
    enum { FAILED_RANK, HIGHEST, LOWEST = HIGHEST + 2, VALUES = LOWEST + 2 };
    static const struct weft_mpi_terms none = {.subject = ""};
    if (!terms) terms = &none;
    int rank = weft_team_rank(team);
    int64_t numbers[VALUES + WEFT_MPI_FILE_HINT_COUNT] = {code ? ~(int64_t)rank : INT64_MIN,
                                                          terms->same[0], terms->same[1],
                                                          ~terms->same[0], ~terms->same[1]};
    for (size_t i = 0; i < terms->value_count; i++)
        numbers[VALUES + i] = rank == 0 ? terms->values[i] : INT64_MIN;
    weft_status status =
        weft_allreduce(team, numbers, numbers, VALUES + terms->value_count, WEFT_INT64, WEFT_MAX);
    if (status != WEFT_OK) return code ? code : weft_mpi_code(status);
    if (numbers[FAILED_RANK] != INT64_MIN)
        return share_failure(team, (int)~numbers[FAILED_RANK], code);
    if (numbers[HIGHEST] != ~numbers[LOWEST] || numbers[HIGHEST + 1] != ~numbers[LOWEST + 1])
        return weft_mpi_error(MPI_ERR_NOT_SAME, "the ranks differ in %s for '%s%s'", terms->subject,
                              ellipsis_of(name), end_of(name));
    for (size_t i = 0; i < terms->value_count; i++) terms->values[i] = numbers[VALUES + i];
    return MPI_SUCCESS;
}
