/* Categories: one for each group of settings, and a last one for all counters. None has others in
 * it, and they never change. */
#include "tool/tool.h"

#include <string.h>

static const char counters[] = "Counters";

/* The settings of a group lie side by side. */
struct category {
    const char *name; /* null past the last */
    int first_cvar;
    int cvars;
    int pvars;
};

static struct category category_at(size_t index) {
    int settings = weft_mpi_setting_count();
    for (int first = 0, end; first < settings; first = end) {
        const char *group = weft_mpi_setting_at(first).group;
        for (end = first + 1; end < settings; end++)
            if (strcmp(weft_mpi_setting_at(end).group, group) != 0) break;
        if (index-- == 0) return (struct category){group, first, end - first, 0};
    }
    return (struct category){.name = index == 0 ? counters : NULL,
                             .pvars = (int)weft_counter_count()};
}

static const char *name_at(size_t index) { return category_at(index).name; }

static int check(int index) {
    return weft_mpi_tool_result(name_at((size_t)index) ? MPI_SUCCESS : MPI_T_ERR_INVALID_INDEX);
}

int weft_mpi_t_category_get_num(int *num_cat) {
    size_t count = 0;
    while (name_at(count)) count++;
    return weft_mpi_tool_give_int((int)count, num_cat);
}

int weft_mpi_t_category_get_index(const char *name, int *cat_index) {
    return weft_mpi_tool_find(name_at, name, cat_index);
}

int weft_mpi_t_category_get_info(int cat_index, char *name, int *name_len, char *desc,
                                 int *desc_len, int *num_cvars, int *num_pvars,
                                 int *num_categories) {
    int code = check(cat_index);
    if (code) return code;
    struct category category = category_at((size_t)cat_index);
    weft_mpi_tool_copy_text(category.name, name, name_len);
    weft_mpi_tool_copy_text(category.pvars ? "What this process has done"
                                           : "Settings, which can be written until MPI starts",
                            desc, desc_len);
    weft_mpi_tool_set(num_cvars, category.cvars);
    weft_mpi_tool_set(num_pvars, category.pvars);
    weft_mpi_tool_set(num_categories, 0);
    return MPI_SUCCESS;
}

static int list(int cat_index, int first, int count, int len, int indices[]) {
    int code = check(cat_index);
    if (code) return code;
    if (len < 0 || (len > 0 && !indices)) return MPI_T_ERR_INVALID;
    for (int i = 0; i < count && i < len; i++) indices[i] = first + i;
    return MPI_SUCCESS;
}

int weft_mpi_t_category_get_cvars(int cat_index, int len, int indices[]) {
    struct category category = category_at((size_t)cat_index);
    return list(cat_index, category.first_cvar, category.cvars, len, indices);
}

int weft_mpi_t_category_get_pvars(int cat_index, int len, int indices[]) {
    return list(cat_index, 0, category_at((size_t)cat_index).pvars, len, indices);
}

int weft_mpi_t_category_get_categories(int cat_index, int len, int indices[]) {
    return list(cat_index, 0, 0, len, indices);
}

int weft_mpi_t_category_get_events(int cat_index, int len, int indices[]) {
    return list(cat_index, 0, 0, len, indices);
}

int weft_mpi_t_category_get_num_events(int cat_index, int *num_events) {
    int code = check(cat_index);
    return code ? code : weft_mpi_tool_give_int(0, num_events);
}
