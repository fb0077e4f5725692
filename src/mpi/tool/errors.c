/* The tool interface's errors, which MPI_Error_class and MPI_Error_string know too. */
#include "tool/tool.h"

const char *weft_mpi_tool_error_text(int code) {
    static const struct {
        int code;
        const char *text;
    } errors[] = {
        {MPI_T_ERR_CANNOT_INIT, "MPI_T_ERR_CANNOT_INIT: the tool interface cannot be started"},
        {MPI_T_ERR_NOT_ACCESSIBLE, "MPI_T_ERR_NOT_ACCESSIBLE: not accessible now"},
        {MPI_T_ERR_NOT_INITIALIZED, "MPI_T_ERR_NOT_INITIALIZED: MPI_T_init_thread must come first"},
        {MPI_T_ERR_NOT_SUPPORTED, "MPI_T_ERR_NOT_SUPPORTED: not supported"},
        {MPI_T_ERR_MEMORY, "MPI_T_ERR_MEMORY: out of memory"},
        {MPI_T_ERR_INVALID, "MPI_T_ERR_INVALID: a null pointer, or a value that is not allowed"},
        {MPI_T_ERR_INVALID_INDEX, "MPI_T_ERR_INVALID_INDEX: invalid index"},
        {MPI_T_ERR_INVALID_ITEM, "MPI_T_ERR_INVALID_ITEM: invalid item"},
        {MPI_T_ERR_INVALID_SESSION, "MPI_T_ERR_INVALID_SESSION: invalid session"},
        {MPI_T_ERR_INVALID_HANDLE, "MPI_T_ERR_INVALID_HANDLE: invalid handle"},
        {MPI_T_ERR_INVALID_NAME, "MPI_T_ERR_INVALID_NAME: nothing has this name"},
        {MPI_T_ERR_OUT_OF_HANDLES, "MPI_T_ERR_OUT_OF_HANDLES: no memory for another handle"},
        {MPI_T_ERR_OUT_OF_SESSIONS, "MPI_T_ERR_OUT_OF_SESSIONS: no memory for another session"},
        {MPI_T_ERR_CVAR_SET_NOT_NOW, "MPI_T_ERR_CVAR_SET_NOT_NOW: it cannot be written now"},
        {MPI_T_ERR_CVAR_SET_NEVER, "MPI_T_ERR_CVAR_SET_NEVER: settings are fixed once MPI starts"},
        {MPI_T_ERR_PVAR_NO_WRITE, "MPI_T_ERR_PVAR_NO_WRITE: it cannot be written or reset"},
        {MPI_T_ERR_PVAR_NO_STARTSTOP, "MPI_T_ERR_PVAR_NO_STARTSTOP: it always runs"},
        {MPI_T_ERR_PVAR_NO_ATOMIC, "MPI_T_ERR_PVAR_NO_ATOMIC: it cannot be read and reset at once"},
    };
    for (size_t i = 0; i < sizeof errors / sizeof *errors; i++)
        if (errors[i].code == code) return errors[i].text;
    return NULL;
}
