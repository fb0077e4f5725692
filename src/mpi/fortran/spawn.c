/* Spawning. Only the root's commands and arguments may be read. */
#include <stdbool.h>

#include "procedures.h"

static void free_words(char **words) {
    for (char **word = words; word && *word; word++) free(*word);
    free(words);
}

/* A null-terminated array of `count` strings that lie `stride` bytes apart. Null without memory. */
static char **read_words(const char *first, size_t length, size_t stride, size_t count) {
    char **words = calloc(count + 1, sizeof *words);
    for (size_t i = 0; words && i < count; i++) {
        words[i] = weft_fortran_read_word(first + i * stride, length);
        if (words[i]) continue;
        free_words(words);
        return NULL;
    }
    return words;
}

static bool is_blank(const char *text, size_t length) {
    while (length > 0 && text[length - 1] == ' ') length--;
    return length == 0;
}

/* A blank string ends a command's arguments. */
static char **read_arguments(const char *first, size_t length, size_t stride) {
    size_t count = 0;
    while (!is_blank(first + count * stride, length)) count++;
    return read_words(first, length, stride, count);
}

static void free_lists(char ***lists) {
    for (char ***list = lists; list && *list; list++) free_words(*list);
    free(lists);
}

/* Each command has a row of the array. */
static char ***read_lists(const char *array, size_t length, size_t rows) {
    char ***lists = calloc(rows + 1, sizeof *lists);
    for (size_t i = 0; lists && i < rows; i++) {
        lists[i] = read_arguments(array + i * length, length, rows * length);
        if (lists[i]) continue;
        free_lists(lists);
        return NULL;
    }
    return lists;
}

/* Without memory the root passes no command, so that C's function fails on all ranks together. */
void mpi_comm_spawn_(const char *command, const char *argv, const int *maxprocs, const int *info,
                     const int *root, const int *comm, int *intercomm, int *array_of_errcodes,
                     int *ierror, size_t command_length, size_t argv_length) {
    int rank = MPI_UNDEFINED;
    int code = PMPI_Comm_rank(*comm, &rank);
    bool has_arguments = rank == *root && argv != &weft_fortran_argv_null_;
    char **arguments = has_arguments ? read_arguments(argv, argv_length, argv_length) : NULL;
    char *program = rank == *root && (arguments || !has_arguments)
                        ? weft_fortran_read_word(command, command_length)
                        : NULL;
    if (!code)
        code = PMPI_Comm_spawn(program, arguments, *maxprocs, *info, *root, *comm, intercomm,
                               weft_fortran_list(array_of_errcodes));
    free(program);
    free_words(arguments);
    weft_fortran_return(ierror, code);
}

void mpi_comm_spawn_multiple_(const int *count, const char *array_of_commands,
                              const char *array_of_argv, const int *array_of_maxprocs,
                              const int *array_of_info, const int *root, const int *comm,
                              int *intercomm, int *array_of_errcodes, int *ierror,
                              size_t array_of_commands_length, size_t array_of_argv_length) {
    int rank = MPI_UNDEFINED;
    int code = PMPI_Comm_rank(*comm, &rank);
    size_t rows = rank == *root && *count > 0 ? (size_t)*count : 0;
    size_t length = array_of_commands_length;
    bool has_arguments = rows > 0 && array_of_argv != &weft_fortran_argvs_null_;
    char ***lists = has_arguments ? read_lists(array_of_argv, array_of_argv_length, rows) : NULL;
    char **programs =
        lists || !has_arguments ? read_words(array_of_commands, length, length, rows) : NULL;
    if (!code)
        code =
            PMPI_Comm_spawn_multiple(*count, programs, lists, array_of_maxprocs, array_of_info,
                                     *root, *comm, intercomm, weft_fortran_list(array_of_errcodes));
    free_words(programs);
    free_lists(lists);
    weft_fortran_return(ierror, code);
}
