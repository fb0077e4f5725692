/* Attributes of communicators, windows and datatypes. */
#ifndef WEFT_MPI_ATTRIBUTE_H
#define WEFT_MPI_ATTRIBUTE_H

#include "object/object.h"

#pragma GCC visibility push(hidden)

int weft_mpi_keyval_free(enum weft_mpi_kind kind, int *key);
void weft_mpi_keyvals_stop(void);

int weft_mpi_attribute_set(struct weft_mpi_object *object, int key, void *value);
int weft_mpi_attribute_get(struct weft_mpi_object *object, int key, void **value, int *flag);
int weft_mpi_attribute_delete(struct weft_mpi_object *object, int key);

/* These two run the program's callbacks, and stop at the first that fails. */
int weft_mpi_attributes_copy(struct weft_mpi_object *from, struct weft_mpi_object *to);
int weft_mpi_attributes_delete(struct weft_mpi_object *object);

/* Runs no callbacks. */
void weft_mpi_attributes_drop(struct weft_mpi_object *object);

#pragma GCC visibility pop

#endif
