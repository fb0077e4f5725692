/* Open files. Functions that return a code have not raised it. */
#ifndef WEFT_MPI_IO_FILE_H
#define WEFT_MPI_IO_FILE_H

#include "datatype/data.h"
#include "io/hints.h"
#include "io/storage.h"
#include "io/tiling.h"

#pragma GCC visibility push(hidden)

struct weft_mpi_datarep;
struct weft_mpi_gathering;

struct weft_mpi_view {
    struct weft_mpi_type *etype; /* both types hold a reference */
    struct weft_mpi_type *filetype;
    const struct weft_mpi_datarep *datarep;
    size_t etype_size;       /* in the file */
    weft_layout *own_layout; /* the filetype's in the file, unless that is the one in memory */
    struct weft_mpi_tiling tiling;
};

/* The shared file pointer, in etypes. See shared.c. */
struct weft_mpi_shared_pointer {
    weft_window *window; /* null if the file has one rank */
    _Atomic int64_t alone;
    unsigned slot;
};

/* A split collective between its two calls. */
struct weft_mpi_split {
    weft_request *request; /* null if there is none */
    unsigned kind;
};

/* The view, the hints and the mode change only in collective calls, which first wait for all
 * pending operations. So those read them without a lock, on any thread. */
struct weft_mpi_file {
    struct weft_mpi_object object;
    char *name;        /* as the program gave it */
    char *doomed_path; /* absolute, on the rank that is to delete the file at its close */
    int amode;
    bool is_atomic;
    weft_team *team; /* the file's own */
    int rank;
    int size;
    struct weft_mpi_storage storage;
    struct weft_mpi_hints hints;
    struct weft_mpi_aggregators aggregators;
    struct weft_mpi_view view;
    _Atomic int64_t pointer; /* the individual one, in etypes */
    struct weft_mpi_shared_pointer shared;
    struct weft_mpi_split split;

    atomic_int references; /* the handle's, and one for each request */
    atomic_int pending;    /* operations that have not finished */
    atomic_int unheard;    /* the code of a failure whose request the program had freed */
    atomic_bool has_warned;

    /* Collective accesses run one at a time, in order. Under weft_mpi_lock. */
    struct weft_mpi_gathering *first_gathering;
    struct weft_mpi_gathering *last_gathering;
};

/* file.c */
void weft_mpi_file_release(struct weft_mpi_file *file);

/* Waits until this rank's operations on the file have finished. */
int weft_mpi_file_drain(struct weft_mpi_file *file);

/* In MPI_Finalize: closes the files that the program left open. */
void weft_mpi_files_stop(void);

/* failure.c */

/* A code for "cannot ACTION 'NAME': CAUSE", of the class that fits the errno value; MPI_SUCCESS if
 * that is 0. */
int weft_mpi_system_code(const char *action, const char *name, int error);

/* A code for "'NAME' PROBLEM". */
__attribute__((cold, format(printf, 3, 4))) int
weft_mpi_file_error(const struct weft_mpi_file *file, int error_class, const char *format, ...);

/* For a failure that may have lost data. Many programs ignore the codes of file calls, so a file's
 * first such failure is also printed. Returns the code, which may be MPI_SUCCESS. */
int weft_mpi_file_warn(struct weft_mpi_file *file, int code);

/* What the ranks settle in a collective call, beside its outcome. */
struct weft_mpi_terms {
    const char *subject; /* what `same` stands for, in a message */
    int64_t same[2];     /* must be equal on all ranks */
    int64_t *values;     /* up to WEFT_MPI_FILE_HINT_COUNT, which become rank 0's */
    size_t value_count;
};

/* Collective. Returns this rank's own failure, or else that of the lowest rank that has one.
 * `terms` may be null. */
int weft_mpi_file_agree(weft_team *team, const char *name, int code,
                        const struct weft_mpi_terms *terms);

/* hints.c: the same, and if all is well the ranks take over the hints in rank 0's `info`. */
int weft_mpi_file_settle_hints(struct weft_mpi_file *file, const struct weft_mpi_info *info,
                               int code);

/* view.c */
void weft_mpi_view_start(struct weft_mpi_view *view);
void weft_mpi_view_stop(struct weft_mpi_view *view);

/* pointer.c */

/* The position in the view of an offset in etypes, if `bytes` from there lie within a file's
 * limits. */
int weft_mpi_file_position(const struct weft_mpi_file *file, int64_t offset, size_t bytes,
                           size_t *position);

/* A code unless the file's mode allows seeking, offsets and the individual pointer. */
int weft_mpi_check_random_access(const struct weft_mpi_file *file);

/* shared.c. The first two are collective. */
int weft_mpi_shared_start(struct weft_mpi_file *file, int64_t offset);
int weft_mpi_shared_stop(struct weft_mpi_file *file, bool frees_window);

/* Adds to the pointer, or replaces it, and gives what it was. */
int weft_mpi_shared_update(struct weft_mpi_file *file, weft_op op, int64_t operand,
                           int64_t *before);

/* Collective. Takes `etypes` for each rank in their order, and gives where this rank's begin. */
int weft_mpi_shared_take_ordered(struct weft_mpi_file *file, int64_t etypes, int64_t *offset);

/* Resets the pointer to 0 in two halves, between which all ranks must synchronize. */
int weft_mpi_shared_prepare_reset(struct weft_mpi_file *file);
void weft_mpi_shared_reset(struct weft_mpi_file *file);

#pragma GCC visibility pop

#endif
