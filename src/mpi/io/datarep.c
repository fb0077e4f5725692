#include "io/datarep.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "datatype/external.h"

/* One of the two is set, or neither if the data need no conversion. */
struct converter {
    MPI_Datarep_conversion_function *small;
    MPI_Datarep_conversion_function_c *large;
};

struct weft_mpi_datarep {
    char name[MPI_MAX_DATAREP_STRING];
    const struct weft_mpi_sizer *sizer; /* null if the sizes are those in memory */
    struct weft_mpi_sizer own_sizer;
    struct converter reader;
    struct converter writer;
    MPI_Datarep_extent_function *extent; /* set in those of the program */
    void *state;
    struct weft_mpi_datarep *next;
};

static const struct weft_mpi_datarep predefined[] = {
    {.name = "native"},
    {.name = "internal"},
    {.name = "external32", .sizer = &weft_mpi_external_sizer}};

/* Under weft_mpi_lock. */
static struct weft_mpi_datarep *registered;

static const struct weft_mpi_datarep *find(const char *name) {
    for (size_t i = 0; i < sizeof predefined / sizeof *predefined; i++)
        if (strcasecmp(name, predefined[i].name) == 0) return &predefined[i];
    const struct weft_mpi_datarep *datarep = registered;
    while (datarep && strcmp(name, datarep->name) != 0) datarep = datarep->next;
    return datarep;
}

const struct weft_mpi_datarep *weft_mpi_datarep_find(const char *name) {
    weft_mpi_lock();
    const struct weft_mpi_datarep *datarep = find(name);
    weft_mpi_unlock();
    return datarep;
}

const char *weft_mpi_datarep_name(const struct weft_mpi_datarep *datarep) { return datarep->name; }

static MPI_Datatype handle_of(const struct weft_mpi_type *type) {
    return (MPI_Datatype)weft_mpi_handle_of(type);
}

static int ask_size(const struct weft_mpi_type *leaf, const void *context, size_t *bytes) {
    const struct weft_mpi_datarep *datarep = context;
    MPI_Aint extent = 0;
    int result = datarep->extent(handle_of(leaf), &extent, datarep->state);
    *bytes = (size_t)extent;
    if (result == MPI_SUCCESS && extent > 0) return MPI_SUCCESS;
    bool is_too_large = result == MPI_SUCCESS && extent == MPI_UNDEFINED;
    return weft_mpi_error(is_too_large ? MPI_ERR_VALUE_TOO_LARGE : MPI_ERR_CONVERSION,
                          "the extent function of '%s' returned %d and the extent %ld for %s",
                          datarep->name, result, (long)extent, leaf->object.name);
}

static int add(const char *name, struct weft_mpi_datarep model) {
    if (!model.extent) return weft_mpi_null_argument("dtype_file_extent_fn");
    if (!*name || strlen(name) >= sizeof model.name)
        return weft_mpi_error(MPI_ERR_ARG, "a representation's name needs 1 to %zu characters",
                              sizeof model.name - 1);
    struct weft_mpi_datarep *datarep = malloc(sizeof *datarep);
    if (!datarep) return weft_mpi_no_memory();
    *datarep = model;
    snprintf(datarep->name, sizeof datarep->name, "%s", name);
    datarep->own_sizer = (struct weft_mpi_sizer){ask_size, datarep};
    datarep->sizer = &datarep->own_sizer;
    weft_mpi_lock();
    bool is_taken = find(name) != NULL;
    datarep->next = registered;
    if (!is_taken) registered = datarep;
    weft_mpi_unlock();
    if (!is_taken) return MPI_SUCCESS;
    free(datarep);
    return weft_mpi_error(MPI_ERR_DUP_DATAREP, "the representation '%s' exists already", name);
}

int weft_mpi_register_datarep(const char *name, MPI_Datarep_conversion_function *reader,
                              MPI_Datarep_conversion_function *writer,
                              MPI_Datarep_extent_function *extent, void *state) {
    return add(name, (struct weft_mpi_datarep){.reader.small = reader,
                                               .writer.small = writer,
                                               .extent = extent,
                                               .state = state});
}

int weft_mpi_register_datarep_c(const char *name, MPI_Datarep_conversion_function_c *reader,
                                MPI_Datarep_conversion_function_c *writer,
                                MPI_Datarep_extent_function *extent, void *state) {
    return add(name, (struct weft_mpi_datarep){.reader.large = reader,
                                               .writer.large = writer,
                                               .extent = extent,
                                               .state = state});
}

void weft_mpi_datareps_stop(void) {
    while (registered) {
        struct weft_mpi_datarep *datarep = registered;
        registered = datarep->next;
        free(datarep);
    }
}

int weft_mpi_datarep_layout(const struct weft_mpi_datarep *datarep,
                            const struct weft_mpi_type *type, weft_layout **layout) {
    *layout = NULL;
    return datarep->sizer ? weft_mpi_foreign_layout(type, datarep->sizer, layout) : MPI_SUCCESS;
}

static int measure(const struct weft_mpi_datarep *datarep, const struct weft_mpi_data *data,
                   size_t limit, struct weft_mpi_prefix *prefix) {
    return weft_mpi_signature_measure(data->type, (size_t)data->count, datarep->sizer, limit,
                                      prefix);
}

int weft_mpi_datarep_size(const struct weft_mpi_datarep *datarep, const struct weft_mpi_data *data,
                          size_t *bytes) {
    struct weft_mpi_prefix all = {.foreign = weft_mpi_bytes(data)};
    int code = datarep->sizer ? measure(datarep, data, SIZE_MAX, &all) : MPI_SUCCESS;
    *bytes = all.foreign;
    return code;
}

bool weft_mpi_datarep_converts(const struct weft_mpi_datarep *datarep, bool is_write) {
    const struct converter *converter = is_write ? &datarep->writer : &datarep->reader;
    return datarep->extent ? converter->small || converter->large : datarep->sizer != NULL;
}

/* A limit of INT_MAX stored bytes keeps each call's count of elements within an int. */
static int convert(const struct weft_mpi_datarep *datarep, const struct converter *converter,
                   const struct weft_mpi_data *data, char *stored, size_t bytes) {
    struct weft_mpi_prefix done = {0};
    for (;;) {
        struct weft_mpi_prefix next;
        size_t limit = bytes - done.foreign > INT_MAX ? done.foreign + INT_MAX : bytes;
        int code = measure(datarep, data, limit, &next);
        if (code || next.leaves == done.leaves) return code;
        MPI_Count count = (MPI_Count)(next.leaves - done.leaves);
        MPI_Offset position = (MPI_Offset)done.leaves;
        MPI_Datatype type = handle_of(data->type);
        char *part = stored + done.foreign;
        int result =
            converter->large
                ? converter->large(data->buffer, type, count, part, position, datarep->state)
                : converter->small(data->buffer, type, (int)count, part, position, datarep->state);
        if (result != MPI_SUCCESS)
            return weft_mpi_error(MPI_ERR_CONVERSION, "a conversion function of '%s' returned %d",
                                  datarep->name, result);
        done = next;
    }
}

int weft_mpi_datarep_encode(const struct weft_mpi_datarep *datarep,
                            const struct weft_mpi_data *data, char *stored) {
    if (!datarep->extent) return weft_mpi_external_encode(data, stored);
    return convert(datarep, &datarep->writer, data, stored, INT64_MAX);
}

int weft_mpi_datarep_decode(const struct weft_mpi_datarep *datarep, char *stored, size_t bytes,
                            const struct weft_mpi_data *data, size_t *native_bytes) {
    struct weft_mpi_prefix whole;
    int code = measure(datarep, data, bytes, &whole);
    *native_bytes = whole.native;
    if (code || !stored) return code;
    if (!datarep->extent) return weft_mpi_external_decode(stored, data, whole.native);
    return convert(datarep, &datarep->reader, data, stored, whole.foreign);
}
