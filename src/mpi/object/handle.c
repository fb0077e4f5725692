#include "object/handle.h"

#include <stdlib.h>
#include <string.h>

#include "object/object.h"

enum {
    RESERVED = WEFT_MPI_RESERVED_HANDLES,
    FIRST_CAPACITY = 2 * RESERVED,
    MAX_CAPACITY = 1 << 26
};

/* The predefined handles of a kind are the first slots of its table. Kinds that have none begin
 * where neither binary interface has a constant. */
struct weft_mpi_table weft_mpi_tables[WEFT_MPI_KIND_COUNT] = {
    [WEFT_MPI_COMM] = {WEFT_MPI_NUMBER(MPI_COMM_WORLD), .used = RESERVED},
    [WEFT_MPI_GROUP] = {WEFT_MPI_NUMBER(MPI_GROUP_EMPTY), .used = RESERVED},
    [WEFT_MPI_DATATYPE] = {(uint32_t)WEFT_MPI_NUMBER(MPI_FLOAT_INT), .used = RESERVED},
    [WEFT_MPI_OP] = {WEFT_MPI_NUMBER(WEFT_MPI_FIRST_OP), .used = RESERVED},
    [WEFT_MPI_MESSAGE] = {WEFT_MPI_NUMBER(MPI_MESSAGE_NO_PROC), .used = RESERVED},
    [WEFT_MPI_INFO] = {WEFT_MPI_NUMBER(MPI_INFO_ENV), .used = RESERVED},
    [WEFT_MPI_ERRHANDLER] = {WEFT_MPI_NUMBER(MPI_ERRORS_ARE_FATAL), .used = RESERVED},
    [WEFT_MPI_FILE] = {.first_handle = 0x30000000},
    [WEFT_MPI_WINDOW] = {.first_handle = 0xa0000000},
    [WEFT_MPI_KEYVAL] = {.first_handle = 0xa4000000},
    [WEFT_MPI_REQUEST] = {.first_handle = 0xac000000},
    [WEFT_MPI_SESSION] = {.first_handle = 0xb8000000},
};

struct weft_mpi_guard weft_mpi_guard = {.mutex = PTHREAD_MUTEX_INITIALIZER,
                                        .any_time_mutex = PTHREAD_MUTEX_INITIALIZER};

void weft_mpi_set_threaded(bool threaded) { weft_mpi_guard.is_needed = threaded; }

/* Other threads may still read the old slots, so they stay, linked from the word before the new. */
static bool grow(struct weft_mpi_table *table) {
    uint32_t old_capacity = table->capacity;
    uint32_t capacity = old_capacity ? 2 * old_capacity : FIRST_CAPACITY;
    if (capacity > MAX_CAPACITY) return false;
    uint32_t *vacant = realloc(table->vacant, capacity * sizeof *vacant);
    if (!vacant) return false;
    table->vacant = vacant;
    void **block = calloc(1 + (size_t)capacity, sizeof *block);
    if (!block) return false;
    void **old_slots = table->slots;
    if (old_slots) memcpy(block + 1, old_slots, old_capacity * sizeof *block);
    block[0] = old_slots;
    /* Both releases pair with the acquires in weft_mpi_handle_object. */
    atomic_store_explicit(&table->slots, block + 1, memory_order_release);
    atomic_store_explicit(&table->capacity, capacity, memory_order_release);
    return true;
}

/* Objects that only hold the program's functions need nothing of a job, and C++ programs make them
 * from static constructors. */
static int check_may_create(enum weft_mpi_kind kind) {
    bool needs_no_job =
        kind == WEFT_MPI_OP || kind == WEFT_MPI_KEYVAL || kind == WEFT_MPI_ERRHANDLER;
    if (kind == WEFT_MPI_INFO || (needs_no_job && !weft_mpi_has_stopped())) return MPI_SUCCESS;
    return weft_mpi_check_running();
}

int weft_mpi_handle_create(enum weft_mpi_kind kind, void *object) {
    int code = check_may_create(kind);
    if (code) return code;
    struct weft_mpi_table *table = &weft_mpi_tables[kind];
    weft_mpi_lock_always();
    bool has_room = table->vacant_count > 0 || table->used < table->capacity || grow(table);
    if (has_room) {
        uint32_t index = table->vacant_count ? table->vacant[--table->vacant_count] : table->used++;
        table->slots[index] = object;
        *(int *)object = (int)(table->first_handle + index);
    }
    weft_mpi_unlock_always();
    return has_room ? MPI_SUCCESS : weft_mpi_error(MPI_ERR_NO_MEM, "no room for another handle");
}

int weft_mpi_handle_predefine(enum weft_mpi_kind kind, void *object) {
    struct weft_mpi_table *table = &weft_mpi_tables[kind];
    if (table->capacity == 0 && !grow(table)) return weft_mpi_no_memory();
    table->slots[(uint32_t)weft_mpi_handle_of(object) - table->first_handle] = object;
    return MPI_SUCCESS;
}

void weft_mpi_handle_free(enum weft_mpi_kind kind, int handle) {
    struct weft_mpi_table *table = &weft_mpi_tables[kind];
    uint32_t index = (uint32_t)handle - table->first_handle;
    weft_mpi_lock_always();
    table->slots[index] = NULL;
    table->vacant[table->vacant_count++] = index;
    weft_mpi_unlock_always();
}

void weft_mpi_handle_destroy(enum weft_mpi_kind kind, int handle) {
    void *block = weft_mpi_handle_object(kind, handle);
    weft_mpi_handle_free(kind, handle);
    free(block);
}

int weft_mpi_handle_adopt(enum weft_mpi_kind kind, void *block) {
    int code = block ? weft_mpi_handle_create(kind, block) : weft_mpi_no_memory();
    if (code) free(block);
    return code;
}

void weft_mpi_handles_clear(enum weft_mpi_kind kind, void (*destroy)(void *object)) {
    struct weft_mpi_table *table = &weft_mpi_tables[kind];
    for (uint32_t i = 0; i < table->capacity; i++)
        if (table->slots[i]) destroy(table->slots[i]);
    table->capacity = 0;
    for (void **slots = table->slots; slots;) {
        void **older = slots[-1];
        free(slots - 1);
        slots = older;
    }
    free(table->vacant);
    table->slots = NULL;
    table->vacant = NULL;
    table->vacant_count = 0;
}
