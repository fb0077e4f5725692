/* Tables that turn handles into objects. Looking up takes no lock. A handle is a number, also where
 * its type is a pointer, and every object begins with its own as an int. */
#ifndef WEFT_MPI_HANDLE_H
#define WEFT_MPI_HANDLE_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

#define WEFT_MPI_NUMBER(handle) ((int)(intptr_t)(handle))

/* Ready for a cast to the handle's type. */
static inline intptr_t weft_mpi_handle_of(const void *object) { return *(const int *)object; }

enum weft_mpi_kind {
    WEFT_MPI_COMM,
    WEFT_MPI_GROUP,
    WEFT_MPI_DATATYPE,
    WEFT_MPI_OP,
    WEFT_MPI_WINDOW,
    WEFT_MPI_FILE,
    WEFT_MPI_SESSION,
    WEFT_MPI_REQUEST,
    WEFT_MPI_MESSAGE,
    WEFT_MPI_INFO,
    WEFT_MPI_ERRHANDLER,
    WEFT_MPI_KEYVAL,
    WEFT_MPI_KIND_COUNT
};

struct weft_mpi_table {
    uint32_t first_handle; /* slot i has the handle first_handle + i */
    _Atomic uint32_t capacity;
    _Atomic(void **) slots;
    uint32_t used; /* slots that have ever been given out, or are kept for predefined handles */
    uint32_t vacant_count;
    uint32_t *vacant;
};

extern struct weft_mpi_table weft_mpi_tables[WEFT_MPI_KIND_COUNT];

/* Null for a handle that is null, freed or of another kind. Only info objects and error handlers
 * keep their handles after MPI_Finalize. */
__attribute__((always_inline)) static inline void *weft_mpi_handle_object(enum weft_mpi_kind kind,
                                                                          int handle) {
    struct weft_mpi_table *table = &weft_mpi_tables[kind];
    uint32_t index = (uint32_t)handle - table->first_handle;
    /* Both acquires pair with the releases that publish a larger table. */
    if (index >= atomic_load_explicit(&table->capacity, memory_order_acquire)) return NULL;
    return atomic_load_explicit(&table->slots, memory_order_acquire)[index];
}

/* Gives the object a handle, which most kinds get only while MPI is running. */
int weft_mpi_handle_create(enum weft_mpi_kind kind, void *object);

/* Enters an object under the handle that it has. */
int weft_mpi_handle_predefine(enum weft_mpi_kind kind, void *object);

void weft_mpi_handle_free(enum weft_mpi_kind kind, int handle);

/* Frees a handle whose object is one block from malloc, and the object. */
void weft_mpi_handle_destroy(enum weft_mpi_kind kind, int handle);

/* Gives a handle to one block from malloc, which may be null, or else frees the block. */
int weft_mpi_handle_adopt(enum weft_mpi_kind kind, void *block);

/* At finalize: calls `destroy` on each object that still has a handle, and empties the table. */
void weft_mpi_handles_clear(enum weft_mpi_kind kind, void (*destroy)(void *object));

/* The locks for the front end's own small state. They are not recursive, and neither is held across
 * the other or across a call into Weft, the program or the functions above. */
struct weft_mpi_guard {
    bool is_needed;
    pthread_mutex_t mutex;
    pthread_mutex_t any_time_mutex;
};

extern struct weft_mpi_guard weft_mpi_guard;

/* A no-op below MPI_THREAD_MULTIPLE. */
static inline void weft_mpi_lock(void) {
    if (weft_mpi_guard.is_needed) pthread_mutex_lock(&weft_mpi_guard.mutex);
}

static inline void weft_mpi_unlock(void) {
    if (weft_mpi_guard.is_needed) pthread_mutex_unlock(&weft_mpi_guard.mutex);
}

/* For handle tables, info objects and error codes, which any thread may use at any time, whatever
 * the thread level and also while MPI is not running. */
static inline void weft_mpi_lock_always(void) {
    pthread_mutex_lock(&weft_mpi_guard.any_time_mutex);
}

static inline void weft_mpi_unlock_always(void) {
    pthread_mutex_unlock(&weft_mpi_guard.any_time_mutex);
}

void weft_mpi_set_threaded(bool threaded);

#pragma GCC visibility pop

#endif
