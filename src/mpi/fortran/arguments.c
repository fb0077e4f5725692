#include "arguments.h"

#include <string.h>

char *weft_fortran_read_name(const char *text, size_t length) {
    while (length > 0 && text[length - 1] == ' ') length--;
    return strndup(length ? text : "", length);
}

char *weft_fortran_read_word(const char *text, size_t length) {
    while (length > 0 && *text == ' ') text++, length--;
    return weft_fortran_read_name(text, length);
}

void weft_fortran_write(char *to, size_t length, const char *text) {
    size_t used = strnlen(text, length);
    memset(mempcpy(to, text, used), ' ', length - used);
}

int weft_fortran_raise_on_comm(int comm, int code) {
    PMPI_Comm_call_errhandler(comm, code);
    return code;
}

int weft_fortran_raise_on_win(int win, int code) {
    PMPI_Win_call_errhandler(win, code);
    return code;
}

int weft_fortran_raise_on_file(int file, int code) {
    PMPI_File_call_errhandler(PMPI_File_f2c(file), code);
    return code;
}

int weft_fortran_raise_on_session(int session, int code) {
    PMPI_Session_call_errhandler(session, code);
    return code;
}

/* As in C, it goes to MPI_COMM_SELF unless the program has changed MPI_COMM_WORLD's handler. */
int weft_fortran_raise_on_none(int unused, int code) {
    (void)unused;
    MPI_Errhandler handler;
    if (PMPI_Comm_get_errhandler(MPI_COMM_WORLD, &handler)) return code;
    MPI_Comm comm = handler == MPI_ERRORS_ARE_FATAL ? MPI_COMM_SELF : MPI_COMM_WORLD;
    PMPI_Errhandler_free(&handler);
    return weft_fortran_raise_on_comm(comm, code);
}
