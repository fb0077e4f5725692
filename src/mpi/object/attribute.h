/* Attributes of communicators, windows and datatypes. */
#ifndef WEFT_MPI_ATTRIBUTE_H
#define WEFT_MPI_ATTRIBUTE_H

#include "object/object.h"

#pragma GCC visibility push(hidden)

/* How a value was set, or is asked for. C sees a pointer to a value that Fortran has set. */
enum weft_mpi_attribute_form { WEFT_MPI_POINTER, WEFT_MPI_WIDE_INTEGER, WEFT_MPI_NARROW_INTEGER };

struct weft_mpi_attribute_value {
    enum weft_mpi_attribute_form form;
    union {
        void *pointer;
        MPI_Aint integer; /* the same bits, for both of Fortran's forms */
    };
};

/* A key's callbacks. In both binary interfaces, those of all three kinds have one representation.
 */
struct weft_mpi_keyval {
    int handle;
    enum weft_mpi_kind kind;
    MPI_Comm_copy_attr_function *copy;
    MPI_Comm_delete_attr_function *erase;
    void *extra_state;
    /* Null, or what calls the two in another language's way. */
    const struct weft_mpi_attribute_language *language;
    void (*copy_proxy)(void);
    void (*delete_proxy)(void);
    bool is_freed;
    atomic_int references; /* the program's, and one for each attribute */
};

struct weft_mpi_attribute_language {
    int (*copy)(const struct weft_mpi_keyval *keyval, int object,
                struct weft_mpi_attribute_value *value, int *keep);
    int (*erase)(const struct weft_mpi_keyval *keyval, int object,
                 struct weft_mpi_attribute_value value);
};

int weft_mpi_keyval_free(enum weft_mpi_kind kind, int *key);
void weft_mpi_keyvals_stop(void);

int weft_mpi_attribute_set(struct weft_mpi_object *object, int key, void *value);
int weft_mpi_attribute_get(struct weft_mpi_object *object, int key, void **value, int *flag);
int weft_mpi_attribute_delete(struct weft_mpi_object *object, int key);

/* The same for Fortran, which reads every value as an integer, a pointer too. */
int weft_mpi_attribute_set_as(struct weft_mpi_object *object, int key,
                              struct weft_mpi_attribute_value value);
int weft_mpi_attribute_get_integer(struct weft_mpi_object *object, int key, MPI_Aint *value,
                                   int *flag);

/* These two run the program's callbacks, and stop at the first that fails. */
int weft_mpi_attributes_copy(struct weft_mpi_object *from, struct weft_mpi_object *to);
int weft_mpi_attributes_delete(struct weft_mpi_object *object);

/* Runs no callbacks. */
void weft_mpi_attributes_drop(struct weft_mpi_object *object);

#pragma GCC visibility pop

#endif
