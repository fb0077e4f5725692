/* The calls that return a string into as much room as the program says it has. In C that room
 * includes the terminator. */
#include "procedures.h"

/* Room for C's form of a string of which Fortran wants `wanted` characters. Without memory it is
 * null, which C's function then refuses. */
static char *make_room(int wanted, size_t length, int *room) {
    *room = wanted <= 0 ? wanted : (int)((size_t)wanted < length ? (size_t)wanted : length) + 1;
    return calloc(*room > 0 ? (size_t)*room : 1, 1);
}

void mpi_info_get_(const int *info, const char *key, const int *valuelen, char *value, int *flag,
                   int *ierror, size_t key_length, size_t value_length) {
    int room;
    char *name = weft_fortran_read_word(key, key_length);
    char *text = make_room(*valuelen, value_length, &room);
    int code = PMPI_Info_get(*info, name, room > 0 ? room - 1 : room, text, flag);
    if (!code && *flag) weft_fortran_write(value, value_length, text);
    free(name);
    free(text);
    weft_fortran_return(ierror, code);
}

void mpi_info_get_string_(const int *info, const char *key, int *buflen, char *value, int *flag,
                          int *ierror, size_t key_length, size_t value_length) {
    int room;
    char *name = weft_fortran_read_word(key, key_length);
    char *text = make_room(*buflen, value_length, &room);
    int code = PMPI_Info_get_string(*info, name, &room, text, flag);
    if (!code && *flag) {
        if (*buflen > 0) weft_fortran_write(value, value_length, text);
        *buflen = room - 1;
    }
    free(name);
    free(text);
    weft_fortran_return(ierror, code);
}

void mpi_session_get_nth_pset_(const int *session, const int *info, const int *n, int *pset_len,
                               char *pset_name, int *ierror, size_t pset_name_length) {
    int room;
    char *text = make_room(*pset_len, pset_name_length, &room);
    int code = PMPI_Session_get_nth_pset(*session, *info, *n, &room, text);
    if (!code) {
        if (*pset_len > 0) weft_fortran_write(pset_name, pset_name_length, text);
        *pset_len = room - 1;
    }
    free(text);
    weft_fortran_return(ierror, code);
}
