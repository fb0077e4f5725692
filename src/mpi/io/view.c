/* Setting a file's view, and asking about it. */
#include <stdio.h>

#include "io/datarep.h"
#include "io/file.h"

void weft_mpi_view_start(struct weft_mpi_view *view) {
    struct weft_mpi_type *byte = weft_mpi_type_of(MPI_BYTE);
    *view = (struct weft_mpi_view){byte, byte, weft_mpi_datarep_find("native"), .etype_size = 1};
    weft_mpi_tiling_set(&view->tiling, 0, byte->layout);
}

void weft_mpi_view_stop(struct weft_mpi_view *view) {
    weft_mpi_type_release(view->etype);
    weft_mpi_type_release(view->filetype);
    if (view->own_layout) weft_layout_free(&view->own_layout);
}

static int check_order(const struct weft_mpi_file *file, const char *role,
                       const struct weft_mpi_tiling *tiling) {
    const char *problem = NULL;
    if (tiling->tile.size == 0) return MPI_SUCCESS;
    if (tiling->tile.data_offset < 0)
        problem = "a negative displacement";
    else if (tiling->sequence == WEFT_UNSORTED || tiling->tile.extent < 0)
        problem = "decreasing displacements";
    else if (tiling->sequence == WEFT_OVERLAPPING && !(file->amode & MPI_MODE_RDONLY))
        problem = "overlapping blocks, unless it is open for reading only";
    if (!problem) return MPI_SUCCESS;
    return weft_mpi_file_error(file, MPI_ERR_IO, "cannot have %s with %s", role, problem);
}

/* Lays a type out in the view's representation. `own_layout` must be freed even if this fails. */
static int lay_out(const struct weft_mpi_view *view, const struct weft_mpi_type *type,
                   struct weft_mpi_tiling *tiling, weft_layout **own_layout) {
    if (!type->is_committed) return weft_mpi_error(MPI_ERR_TYPE, "the datatype is not committed");
    int code = weft_mpi_datarep_layout(view->datarep, type, own_layout);
    if (!code) weft_mpi_tiling_set(tiling, 0, *own_layout ? *own_layout : type->layout);
    return code;
}

static int check_etype(const struct weft_mpi_file *file, struct weft_mpi_view *view) {
    struct weft_mpi_tiling etype = {0};
    weft_layout *own_layout = NULL;
    bool is_filetype = view->etype == view->filetype;
    int code = is_filetype ? MPI_SUCCESS : lay_out(view, view->etype, &etype, &own_layout);
    if (is_filetype) etype = view->tiling;
    if (!code) code = check_order(file, "an etype", &etype);
    if (own_layout) weft_layout_free(&own_layout);
    view->etype_size = etype.tile.size;
    size_t size = view->tiling.tile.size;
    if (code || size == 0 || (view->etype_size > 0 && size % view->etype_size == 0)) return code;
    return weft_mpi_file_error(file, MPI_ERR_ARG,
                               "cannot have a filetype of %zu bytes with an etype of %zu", size,
                               view->etype_size);
}

static int check_displacement(const struct weft_mpi_file *file, MPI_Offset displacement) {
    bool is_sequential = file->amode & MPI_MODE_SEQUENTIAL;
    if (is_sequential != (displacement == MPI_DISPLACEMENT_CURRENT))
        return weft_mpi_file_error(
            file, MPI_ERR_ARG, "%s MPI_DISPLACEMENT_CURRENT, being open %s MPI_MODE_SEQUENTIAL",
            is_sequential ? "needs" : "cannot have", is_sequential ? "with" : "without");
    if (is_sequential || (displacement >= 0 && displacement <= WEFT_MPI_LAST_OFFSET))
        return MPI_SUCCESS;
    return weft_mpi_file_error(file, MPI_ERR_ARG, "cannot have the displacement %lld",
                               (long long)displacement);
}

static int build(const struct weft_mpi_file *file, struct weft_mpi_view *view,
                 const char *datarep) {
    view->datarep = weft_mpi_datarep_find(datarep);
    if (!view->datarep)
        return weft_mpi_file_error(file, MPI_ERR_UNSUPPORTED_DATAREP,
                                   "cannot have the unknown representation '%.100s'", datarep);
    int code = lay_out(view, view->filetype, &view->tiling, &view->own_layout);
    if (!code) code = check_etype(file, view);
    return code ? code : check_order(file, "a filetype", &view->tiling);
}

/* Collective. Where the shared pointer stands once all ranks have arrived. */
static int find_current(struct weft_mpi_file *file, MPI_Offset *displacement) {
    MPI_Offset offset = 0;
    int code = weft_mpi_code(weft_barrier(file->team));
    if (!code) code = weft_mpi_file_get_position_shared(file, &offset);
    return code ? code : weft_mpi_file_get_byte_offset(file, offset, displacement);
}

int weft_mpi_file_set_view(struct weft_mpi_file *file, MPI_Offset displacement,
                           struct weft_mpi_type *etype, struct weft_mpi_type *filetype,
                           const char *datarep, struct weft_mpi_info *info) {
    struct weft_mpi_view view = {.etype = etype, .filetype = filetype};
    weft_mpi_type_retain(etype);
    weft_mpi_type_retain(filetype);
    MPI_Offset start = displacement;
    int code = weft_mpi_file_drain(file);
    if (!code && file->amode & MPI_MODE_SEQUENTIAL) code = find_current(file, &start);
    if (!code) code = check_displacement(file, displacement);
    if (!code) code = build(file, &view, datarep);
    if (!code) code = weft_mpi_shared_prepare_reset(file);
    code = weft_mpi_file_settle_hints(file, info, code);
    weft_mpi_view_stop(code ? &view : &file->view);
    if (code) return code;
    view.tiling.displacement = start;
    file->view = view;
    file->pointer = 0;
    weft_mpi_shared_reset(file);
    return MPI_SUCCESS;
}

int weft_mpi_file_get_view(struct weft_mpi_file *file, MPI_Offset *displacement,
                           struct weft_mpi_type **etype, struct weft_mpi_type **filetype,
                           char *datarep) {
    const struct weft_mpi_view *view = &file->view;
    *displacement = view->tiling.displacement;
    *etype = view->etype;
    *filetype = view->filetype;
    weft_mpi_type_share(*etype);
    weft_mpi_type_share(*filetype);
    sprintf(datarep, "%s", weft_mpi_datarep_name(view->datarep));
    return MPI_SUCCESS;
}

int weft_mpi_file_get_type_extent(struct weft_mpi_file *file, struct weft_mpi_type *type,
                                  MPI_Count *extent) {
    weft_layout *own_layout;
    int code = weft_mpi_datarep_layout(file->view.datarep, type, &own_layout);
    if (code) return code;
    weft_layout_info info;
    weft_layout_describe(own_layout ? own_layout : type->layout, &info);
    if (own_layout) weft_layout_free(&own_layout);
    *extent = info.extent;
    return MPI_SUCCESS;
}
