/* Enumerations: the words of a setting that is a choice, or yes and no. Each has its setting's
 * name, and its handle is that setting's index plus one. */
#include "tool/tool.h"

static const weft_choice *choices_of(size_t index) {
    static const weft_choice no_and_yes[] = {{"no", 0}, {"yes", 1}, {0}};
    if (!weft_setting_name(index)) return NULL;
    weft_setting_info setting = weft_mpi_setting_at((int)index);
    return setting.kind == WEFT_SETTING_BOOL ? no_and_yes : setting.choices;
}

MPI_T_enum weft_mpi_enum_of_setting(int index) {
    return choices_of((size_t)index) ? (MPI_T_enum)((uintptr_t)index + 1) : MPI_T_ENUM_NULL;
}

static size_t index_of(MPI_T_enum enumtype) { return (uintptr_t)enumtype - 1; }

static int check(const weft_choice *choices) {
    return weft_mpi_tool_result(choices ? MPI_SUCCESS : MPI_T_ERR_INVALID_HANDLE);
}

static int count_of(const weft_choice *choices) {
    int count = 0;
    while (choices[count].word) count++;
    return count;
}

int weft_mpi_t_enum_get_info(MPI_T_enum enumtype, int *num, char *name, int *name_len) {
    const weft_choice *choices = choices_of(index_of(enumtype));
    int code = check(choices);
    if (code) return code;
    weft_mpi_tool_set(num, count_of(choices));
    weft_mpi_tool_copy_text(weft_setting_name(index_of(enumtype)), name, name_len);
    return MPI_SUCCESS;
}

int weft_mpi_t_enum_get_item(MPI_T_enum enumtype, int indx, int *value, char *name, int *name_len) {
    const weft_choice *choices = choices_of(index_of(enumtype));
    int code = check(choices);
    if (!code) code = weft_mpi_tool_check_index(indx, count_of(choices));
    if (code) return code;
    weft_mpi_tool_set(value, choices[indx].value);
    weft_mpi_tool_copy_text(choices[indx].word, name, name_len);
    return MPI_SUCCESS;
}
