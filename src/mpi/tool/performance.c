/* What the performance variables are. pvar_session.c measures with them. */
#include "tool/tool.h"

#include <string.h>

static bool ends_with(const char *text, const char *end) {
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

int weft_mpi_pvar_class(int index) {
    const char *name = weft_counter_name((size_t)index);
    if (ends_with(name, "_peak")) return MPI_T_PVAR_CLASS_HIGHWATERMARK;
    if (ends_with(name, "_ns")) return MPI_T_PVAR_CLASS_TIMER;
    return strstr(name, "_bytes") ? MPI_T_PVAR_CLASS_AGGREGATE : MPI_T_PVAR_CLASS_COUNTER;
}

int weft_mpi_t_pvar_get_num(int *num_pvar) {
    return weft_mpi_tool_give_int((int)weft_counter_count(), num_pvar);
}

int weft_mpi_t_pvar_get_index(const char *name, int var_class, int *pvar_index) {
    int index;
    int code = weft_mpi_tool_find(weft_counter_name, name, &index);
    if (code) return code;
    if (weft_mpi_pvar_class(index) != var_class) return MPI_T_ERR_INVALID_NAME;
    return weft_mpi_tool_give_int(index, pvar_index);
}

int weft_mpi_t_pvar_get_info(int pvar_index, char *name, int *name_len, int *verbosity,
                             int *var_class, MPI_Datatype *datatype, MPI_T_enum *enumtype,
                             char *desc, int *desc_len, int *bind, int *readonly, int *continuous,
                             int *atomic) {
    int code = weft_mpi_tool_check_index(pvar_index, (int)weft_counter_count());
    if (code) return code;
    weft_mpi_tool_copy_text(weft_counter_name((size_t)pvar_index), name, name_len);
    weft_mpi_tool_copy_text(weft_counter_description((size_t)pvar_index), desc, desc_len);
    if (datatype) *datatype = MPI_UNSIGNED_LONG_LONG;
    if (enumtype) *enumtype = MPI_T_ENUM_NULL;
    weft_mpi_tool_set(verbosity, MPI_T_VERBOSITY_TUNER_BASIC);
    weft_mpi_tool_set(var_class, weft_mpi_pvar_class(pvar_index));
    weft_mpi_tool_set(bind, MPI_T_BIND_NO_OBJECT);
    /* A peak is the process's, and cannot be taken anew for one handle. */
    bool is_peak = weft_mpi_pvar_class(pvar_index) == MPI_T_PVAR_CLASS_HIGHWATERMARK;
    weft_mpi_tool_set(readonly, is_peak);
    weft_mpi_tool_set(continuous, is_peak);
    weft_mpi_tool_set(atomic, !is_peak);
    return MPI_SUCCESS;
}
