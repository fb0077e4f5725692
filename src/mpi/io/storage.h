/* An open file as the system sees it. Any thread may call these functions. Those that return an
 * int give 0 or an errno value. */
#ifndef WEFT_MPI_IO_STORAGE_H
#define WEFT_MPI_IO_STORAGE_H

#include <pthread.h>
#include <stdatomic.h>
#include <sys/types.h>
#include <weft.h>

#pragma GCC visibility push(hidden)

struct weft_mpi_storage {
    int descriptor; /* -1 while it is not open */
    bool is_regular;
    bool is_local; /* all its users share one page cache */
    bool is_nfs;
    bool can_map; /* for writing */
    atomic_bool is_dirty;
    int64_t block_size;
    int64_t size_limit;    /* RLIMIT_FSIZE when it was opened */
    pthread_mutex_t mutex; /* held with a range's lock, which does not exclude other threads */
};

/* What a read or write achieved. Only a read at the end of the file is short without an error. */
struct weft_mpi_moved {
    size_t bytes;
    int error;
};

/* The name without a prefix such as "ufs:". */
const char *weft_mpi_storage_path(const char *name);

int weft_mpi_storage_open(struct weft_mpi_storage *storage, const char *name, int flags,
                          mode_t mode);
int weft_mpi_storage_close(struct weft_mpi_storage *storage);
int weft_mpi_storage_sync(struct weft_mpi_storage *storage);
int weft_mpi_storage_size(struct weft_mpi_storage *storage, int64_t *size);
int weft_mpi_storage_resize(struct weft_mpi_storage *storage, int64_t size);
int weft_mpi_storage_reserve(struct weft_mpi_storage *storage, int64_t size);

/* Waits for a lock on the bytes from `begin` up to `end`. A process has one at a time. */
int weft_mpi_storage_lock(struct weft_mpi_storage *storage, bool is_write, int64_t begin,
                          int64_t end);
int weft_mpi_storage_unlock(struct weft_mpi_storage *storage);

struct weft_mpi_moved weft_mpi_storage_read(struct weft_mpi_storage *storage, int64_t offset,
                                            void *data, size_t bytes);
struct weft_mpi_moved weft_mpi_storage_write(struct weft_mpi_storage *storage, int64_t offset,
                                             const void *data, size_t bytes);

/* pieces.c: between runs in the file and consecutive memory. */

/* Reads up to `sieve_size` bytes at once where small pieces lie close together. */
struct weft_mpi_moved weft_mpi_read_runs(struct weft_mpi_storage *storage, const weft_run *runs,
                                         size_t count, char *data, size_t sieve_size);

/* Never touches a byte between the pieces, which may be another writer's. */
struct weft_mpi_moved weft_mpi_write_runs(struct weft_mpi_storage *storage, const weft_run *runs,
                                          size_t count, const char *data, bool may_map);

/* How many bytes of ascending runs lie before the offset. */
size_t weft_mpi_bytes_before(const weft_run *runs, size_t count, int64_t offset);

static inline size_t weft_mpi_smaller(size_t a, size_t b) { return a < b ? a : b; }

/* For memory that holds the file's bytes from `offset`: the base that file offsets count from. */
static inline char *weft_mpi_file_base(char *memory, int64_t offset) {
    return (char *)((uintptr_t)memory - (uintptr_t)offset);
}

#pragma GCC visibility pop

#endif
