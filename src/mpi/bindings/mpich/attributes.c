/* Attributes, as the Fortran and C++ libraries set, read and copy them. */
#include "communicator/comm.h"
#include "datatype/datatype.h"
#include "object/attribute.h"
#include "onesided/window.h"

static int set(struct weft_mpi_object *object, int key, void *value, int form) {
    struct weft_mpi_attribute_value marked = {.pointer = value};
    if (form == MPIR_ATTR_AINT) marked.form = WEFT_MPI_WIDE_INTEGER;
    if (form == MPIR_ATTR_INT) marked.form = WEFT_MPI_NARROW_INTEGER;
    return weft_mpi_attribute_set_as(object, key, marked);
}

/* In MPICH's Fortran, each predefined key is one more than in C, where they are odd. */
static int as_in_c(int key) {
    bool is_predefined = (key > MPI_TAG_UB && key <= MPI_APPNUM + 1) ||
                         (key > MPI_WIN_BASE && key <= MPI_WIN_MODEL + 1);
    return is_predefined && key % 2 == 0 ? key - 1 : key;
}

/* The result is address-sized in every form. */
static int get(struct weft_mpi_object *object, int key, void *value, int *flag, int form) {
    if (form == MPIR_ATTR_PTR) return weft_mpi_attribute_get(object, as_in_c(key), value, flag);
    return weft_mpi_attribute_get_integer(object, as_in_c(key), value, flag);
}

int weft_mpi_comm_set_attr(struct weft_mpi_comm *comm, int key, void *value, int form) {
    return set(&comm->object, key, value, form);
}

int weft_mpi_type_set_attr(struct weft_mpi_type *type, int key, void *value, int form) {
    return set(&type->object, key, value, form);
}

int weft_mpi_win_set_attr(struct weft_mpi_window *window, int key, void *value, int form) {
    return set(&window->object, key, value, form);
}

int weft_mpi_comm_get_attr(struct weft_mpi_comm *comm, int key, void *value, int *flag, int form) {
    return get(&comm->object, key, value, flag, form);
}

int weft_mpi_type_get_attr(struct weft_mpi_type *type, int key, void *value, int *flag, int form) {
    return get(&type->object, key, value, flag, form);
}

int weft_mpi_win_get_attr(struct weft_mpi_window *window, int key, void *value, int *flag,
                          int form) {
    return get(&window->object, key, value, flag, form);
}

static int form_of(struct weft_mpi_attribute_value value) {
    if (value.form == WEFT_MPI_POINTER) return MPIR_ATTR_PTR;
    return value.form == WEFT_MPI_WIDE_INTEGER ? MPIR_ATTR_AINT : MPIR_ATTR_INT;
}

static int copy_by_proxy(const struct weft_mpi_keyval *keyval, int object,
                         struct weft_mpi_attribute_value *value, int *keep) {
    return ((MPII_Attr_copy_proxy *)keyval->copy_proxy)(keyval->copy, object, keyval->handle,
                                                        keyval->extra_state, form_of(*value),
                                                        value->pointer, &value->pointer, keep);
}

static int delete_by_proxy(const struct weft_mpi_keyval *keyval, int object,
                           struct weft_mpi_attribute_value value) {
    return ((MPII_Attr_delete_proxy *)keyval->delete_proxy)(
        keyval->erase, object, keyval->handle, form_of(value), value.pointer, keyval->extra_state);
}

int weft_mpi_keyval_set_proxy(int key, MPII_Attr_copy_proxy *copy, MPII_Attr_delete_proxy *erase) {
    static const struct weft_mpi_attribute_language proxies = {copy_by_proxy, delete_by_proxy};
    struct weft_mpi_keyval *keyval = weft_mpi_handle_object(WEFT_MPI_KEYVAL, key);
    if (!keyval) return weft_mpi_bad_handle(WEFT_MPI_KEYVAL, key);
    if (!copy || !erase) return weft_mpi_null_argument("copy_proxy or delete_proxy");
    keyval->language = &proxies;
    keyval->copy_proxy = (void (*)(void))copy;
    keyval->delete_proxy = (void (*)(void))erase;
    return MPI_SUCCESS;
}
