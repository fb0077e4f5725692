/* Control variables. None is bound to an object, so a handle is only the index plus one. */
#include "tool/tool.h"

#include <string.h>

int weft_mpi_setting_count(void) {
    size_t count = 0;
    while (weft_setting_name(count)) count++;
    return (int)count;
}

weft_setting_info weft_mpi_setting_at(int index) {
    weft_setting_info info = {.struct_size = sizeof info};
    weft_setting_describe(weft_setting_name((size_t)index), &info);
    return info;
}

static MPI_Datatype datatype_of(int index) {
    switch (weft_mpi_setting_at(index).kind) {
    case WEFT_SETTING_BOOL:
    case WEFT_SETTING_CHOICE:
    case WEFT_SETTING_RANK:
        return MPI_INT;
    case WEFT_SETTING_COUNT:
    case WEFT_SETTING_SIZE:
    case WEFT_SETTING_TIME:
        return MPI_UNSIGNED_LONG_LONG;
    default:
        return MPI_CHAR;
    }
}

/* The help is written for the variable, whose values carry their units. */
static void describe(const weft_setting_info *setting, char *desc, int *desc_len) {
    const char *unit = setting->kind == WEFT_SETTING_SIZE   ? " In bytes."
                       : setting->kind == WEFT_SETTING_TIME ? " In nanoseconds."
                                                            : "";
    char text[strlen(setting->help) + strlen(unit) + 1];
    stpcpy(stpcpy(text, setting->help), unit);
    weft_mpi_tool_copy_text(text, desc, desc_len);
}

int weft_mpi_t_cvar_get_num(int *num_cvar) {
    return weft_mpi_tool_give_int(weft_mpi_setting_count(), num_cvar);
}

int weft_mpi_t_cvar_get_index(const char *name, int *cvar_index) {
    return weft_mpi_tool_find(weft_setting_name, name, cvar_index);
}

int weft_mpi_t_cvar_get_info(int cvar_index, char *name, int *name_len, int *verbosity,
                             MPI_Datatype *datatype, MPI_T_enum *enumtype, char *desc,
                             int *desc_len, int *bind, int *scope) {
    int code = weft_mpi_tool_check_index(cvar_index, weft_mpi_setting_count());
    if (code) return code;
    weft_setting_info setting = weft_mpi_setting_at(cvar_index);
    weft_mpi_tool_copy_text(weft_setting_name((size_t)cvar_index), name, name_len);
    describe(&setting, desc, desc_len);
    if (datatype) *datatype = datatype_of(cvar_index);
    if (enumtype) *enumtype = weft_mpi_enum_of_setting(cvar_index);
    weft_mpi_tool_set(verbosity, MPI_T_VERBOSITY_USER_BASIC);
    weft_mpi_tool_set(bind, MPI_T_BIND_NO_OBJECT);
    /* MPI wants one answer for the life of the process, so start-up cannot change it. */
    weft_mpi_tool_set(scope, weft_mpi_tool_began_late() ? MPI_T_SCOPE_READONLY
                             : setting.must_agree       ? MPI_T_SCOPE_ALL_EQ
                                                        : MPI_T_SCOPE_LOCAL);
    return MPI_SUCCESS;
}

int weft_mpi_t_cvar_handle_alloc(int cvar_index, void *obj_handle, MPI_T_cvar_handle *handle,
                                 int *count) {
    (void)obj_handle;
    int code = weft_mpi_tool_check_index(cvar_index, weft_mpi_setting_count());
    if (code) return code;
    if (!handle || !count) return MPI_T_ERR_INVALID;
    *handle = (MPI_T_cvar_handle)((uintptr_t)cvar_index + 1);
    *count = datatype_of(cvar_index) == MPI_CHAR ? WEFT_SETTING_TEXT_SIZE : 1;
    return MPI_SUCCESS;
}

static size_t index_of(MPI_T_cvar_handle handle) { return (uintptr_t)handle - 1; }

static int check_use(MPI_T_cvar_handle handle, const void *pointer) {
    if (!weft_setting_name(index_of(handle))) return weft_mpi_tool_result(MPI_T_ERR_INVALID_HANDLE);
    return weft_mpi_tool_result(pointer ? MPI_SUCCESS : MPI_T_ERR_INVALID);
}

int weft_mpi_t_cvar_handle_free(MPI_T_cvar_handle *handle) {
    if (!handle) return weft_mpi_tool_result(MPI_T_ERR_INVALID);
    int code = check_use(*handle, handle);
    if (!code) *handle = MPI_T_CVAR_HANDLE_NULL;
    return code;
}

static int code_of(weft_status status) {
    if (status == WEFT_OK) return MPI_SUCCESS;
    return status == WEFT_ERR_STATE ? MPI_T_ERR_CVAR_SET_NEVER : MPI_T_ERR_INVALID;
}

int weft_mpi_t_cvar_read(MPI_T_cvar_handle handle, void *buf) {
    int code = check_use(handle, buf);
    if (code) return code;
    const char *name = weft_setting_name(index_of(handle));
    MPI_Datatype datatype = datatype_of((int)index_of(handle));
    if (datatype == MPI_CHAR) return code_of(weft_setting_read(name, buf, WEFT_SETTING_TEXT_SIZE));
    int64_t number;
    code = code_of(weft_setting_read_number(name, &number));
    if (code) return code;
    if (datatype == MPI_INT) {
        *(int *)buf = (int)number;
    } else {
        *(unsigned long long *)buf = (unsigned long long)number;
    }
    return MPI_SUCCESS;
}

int weft_mpi_t_cvar_write(MPI_T_cvar_handle handle, const void *buf) {
    int code = check_use(handle, buf);
    if (code) return code;
    const char *name = weft_setting_name(index_of(handle));
    MPI_Datatype datatype = datatype_of((int)index_of(handle));
    if (datatype == MPI_CHAR) return code_of(weft_setting_write(name, buf));
    /* What is too large becomes negative, and no amount may be that. */
    int64_t number =
        datatype == MPI_INT ? *(const int *)buf : (int64_t) * (const unsigned long long *)buf;
    return code_of(weft_setting_write_number(name, number));
}
