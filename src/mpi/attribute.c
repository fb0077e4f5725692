/* Attributes of communicators, windows and datatypes. Callbacks run without the lock. */
#include <stdlib.h>

#include "comm.h"
#include "window.h"

struct keyval {
    int handle;
    enum weft_mpi_kind kind;
    MPI_Comm_copy_attr_function *copy;
    MPI_Comm_delete_attr_function *erase;
    void *extra_state;
    bool is_freed;
    atomic_int references; /* the program's, and one for each attribute */
};

struct weft_mpi_attribute {
    struct weft_mpi_attribute *older;
    struct keyval *keyval;
    void *value;
};

static void release_keyval(struct keyval *keyval) {
    if (--keyval->references == 0) weft_mpi_handle_destroy(WEFT_MPI_KEYVAL, keyval->handle);
}

void weft_mpi_keyvals_stop(void) { weft_mpi_handles_clear(WEFT_MPI_KEYVAL, free); }

static int find_keyval(enum weft_mpi_kind kind, int handle, struct keyval **keyval) {
    *keyval = weft_mpi_handle_object(WEFT_MPI_KEYVAL, handle);
    if (!*keyval) return weft_mpi_bad_handle(WEFT_MPI_KEYVAL, handle);
    if ((*keyval)->kind == kind) return MPI_SUCCESS;
    return weft_mpi_error(MPI_ERR_KEYVAL, "the key was made for another kind of object");
}

/* With the lock held: the link that points to the key's attribute, or to null. */
static struct weft_mpi_attribute **link_to(struct weft_mpi_object *object,
                                           const struct keyval *keyval) {
    struct weft_mpi_attribute **link = &object->attributes;
    while (*link && (*link)->keyval != keyval) link = &(*link)->older;
    return link;
}

static bool look_up(struct weft_mpi_object *object, const struct keyval *keyval, void **value) {
    weft_mpi_lock();
    const struct weft_mpi_attribute *attribute = *link_to(object, keyval);
    if (attribute) *value = attribute->value;
    weft_mpi_unlock();
    return attribute != NULL;
}

static int add(struct weft_mpi_object *object, struct keyval *keyval, void *value) {
    struct weft_mpi_attribute *attribute = malloc(sizeof *attribute);
    if (!attribute) return weft_mpi_no_memory();
    keyval->references++;
    weft_mpi_lock();
    *attribute = (struct weft_mpi_attribute){object->attributes, keyval, value};
    object->attributes = attribute;
    weft_mpi_unlock();
    return MPI_SUCCESS;
}

static void drop(struct weft_mpi_object *object, struct keyval *keyval) {
    weft_mpi_lock();
    struct weft_mpi_attribute **link = link_to(object, keyval);
    struct weft_mpi_attribute *attribute = *link;
    if (attribute) *link = attribute->older;
    weft_mpi_unlock();
    if (attribute) release_keyval(keyval);
    free(attribute);
}

/* The attribute stays if its callback fails. */
static int delete_one(struct weft_mpi_object *object, struct keyval *keyval) {
    void *value = NULL;
    if (!look_up(object, keyval, &value)) return MPI_SUCCESS;
    int code = MPI_SUCCESS;
    if (keyval->erase)
        code = keyval->erase(object->handle, keyval->handle, value, keyval->extra_state);
    if (!code) drop(object, keyval);
    return code;
}

int weft_mpi_attributes_delete(struct weft_mpi_object *object) {
    int code = MPI_SUCCESS;
    while (!code && object->attributes) code = delete_one(object, object->attributes->keyval);
    return code;
}

void weft_mpi_object_clear(struct weft_mpi_object *object) {
    while (object->attributes) drop(object, object->attributes->keyval);
    weft_mpi_errhandler_release(object->errhandler);
    object->errhandler = NULL;
}

/* A copy of the list, the oldest first, so that callbacks and other threads may change the list. */
static struct weft_mpi_attribute *snapshot(const struct weft_mpi_object *object, size_t *count) {
    weft_mpi_lock();
    *count = 0;
    for (struct weft_mpi_attribute *one = object->attributes; one; one = one->older) ++*count;
    struct weft_mpi_attribute *copies = calloc(*count + 1, sizeof *copies);
    size_t index = *count;
    for (struct weft_mpi_attribute *one = object->attributes; copies && one; one = one->older) {
        copies[--index] = *one;
        one->keyval->references++;
    }
    weft_mpi_unlock();
    return copies;
}

int weft_mpi_attributes_copy(struct weft_mpi_object *from, struct weft_mpi_object *to) {
    size_t count = 0;
    struct weft_mpi_attribute *copies = snapshot(from, &count);
    if (!copies) return weft_mpi_no_memory();
    int code = MPI_SUCCESS;
    for (size_t i = 0; i < count; i++) {
        struct keyval *keyval = copies[i].keyval;
        void *value = NULL;
        int keep = 0;
        if (!code && keyval->copy)
            code = keyval->copy(from->handle, keyval->handle, keyval->extra_state, copies[i].value,
                                &value, &keep);
        if (!code && keep) code = add(to, keyval, value);
        release_keyval(keyval);
    }
    free(copies);
    if (code) weft_mpi_attributes_delete(to);
    return code;
}

int MPIR_Dup_fn(MPI_Comm comm, int keyval, void *extra_state, void *in, void *out, int *flag) {
    (void)comm, (void)keyval, (void)extra_state;
    *(void **)out = in;
    *flag = 1;
    return MPI_SUCCESS;
}

static int create_keyval(const char *function, enum weft_mpi_kind kind,
                         MPI_Comm_copy_attr_function *copy, MPI_Comm_delete_attr_function *erase,
                         int *handle, void *extra_state) {
    if (!handle) return weft_mpi_raise_null(NULL, function, "keyval");
    struct keyval *keyval = malloc(sizeof *keyval);
    int code = weft_mpi_handle_adopt(WEFT_MPI_KEYVAL, keyval, handle);
    if (!code) *keyval = (struct keyval){*handle, kind, copy, erase, extra_state, false, 1};
    return weft_mpi_raise(NULL, function, code);
}

static int free_keyval(const char *function, enum weft_mpi_kind kind, int *handle) {
    if (!handle) return weft_mpi_raise_null(NULL, function, "keyval");
    struct keyval *keyval = NULL;
    int code = find_keyval(kind, *handle, &keyval);
    if (!code && keyval->is_freed) code = weft_mpi_bad_handle(WEFT_MPI_KEYVAL, *handle);
    if (code) return weft_mpi_raise(NULL, function, code);
    keyval->is_freed = true;
    release_keyval(keyval);
    *handle = MPI_KEYVAL_INVALID;
    return MPI_SUCCESS;
}

/* Deletes the key's attribute, and then sets it to *value unless that is null. */
static int replace(const char *function, enum weft_mpi_kind kind, int handle, int key,
                   void **value) {
    struct weft_mpi_object *object = weft_mpi_object_of(kind, handle);
    if (!object) return weft_mpi_raise_bad_handle(function, kind, handle);
    struct keyval *keyval = NULL;
    int code = find_keyval(kind, key, &keyval);
    if (code) return weft_mpi_raise_on(object, function, code);
    keyval->references++;
    code = delete_one(object, keyval);
    if (!code && value) code = add(object, keyval, *value);
    release_keyval(keyval);
    return weft_mpi_raise_on(object, function, code);
}

static int get(const char *function, enum weft_mpi_kind kind, int handle, int key, void **value,
               int *flag) {
    struct weft_mpi_object *object = weft_mpi_object_of(kind, handle);
    if (!object) return weft_mpi_raise_bad_handle(function, kind, handle);
    if (!value || !flag) return weft_mpi_raise_null(object, function, "attribute_val or flag");
    *flag = (kind == WEFT_MPI_COMM && weft_mpi_environment_attribute(key, value)) ||
            (kind == WEFT_MPI_WINDOW && weft_mpi_window_attribute(handle, key, value));
    if (*flag) return MPI_SUCCESS;
    struct keyval *keyval = NULL;
    int code = find_keyval(kind, key, &keyval);
    if (!code) *flag = look_up(object, keyval, value);
    return weft_mpi_raise_on(object, function, code);
}

int MPI_Comm_create_keyval(MPI_Comm_copy_attr_function *copy_attr_fn,
                           MPI_Comm_delete_attr_function *delete_attr_fn, int *keyval,
                           void *extra_state) {
    return create_keyval(__func__, WEFT_MPI_COMM, copy_attr_fn, delete_attr_fn, keyval,
                         extra_state);
}

int MPI_Comm_free_keyval(int *keyval) { return free_keyval(__func__, WEFT_MPI_COMM, keyval); }

int MPI_Comm_set_attr(MPI_Comm comm, int keyval, void *attribute_val) {
    return replace(__func__, WEFT_MPI_COMM, comm, keyval, &attribute_val);
}

int MPI_Comm_get_attr(MPI_Comm comm, int keyval, void *attribute_val, int *flag) {
    return get(__func__, WEFT_MPI_COMM, comm, keyval, attribute_val, flag);
}

int MPI_Comm_delete_attr(MPI_Comm comm, int keyval) {
    return replace(__func__, WEFT_MPI_COMM, comm, keyval, NULL);
}

int MPI_Type_create_keyval(MPI_Type_copy_attr_function *copy_attr_fn,
                           MPI_Type_delete_attr_function *delete_attr_fn, int *keyval,
                           void *extra_state) {
    return create_keyval(__func__, WEFT_MPI_DATATYPE, copy_attr_fn, delete_attr_fn, keyval,
                         extra_state);
}

int MPI_Type_free_keyval(int *keyval) { return free_keyval(__func__, WEFT_MPI_DATATYPE, keyval); }

int MPI_Type_set_attr(MPI_Datatype datatype, int keyval, void *attribute_val) {
    return replace(__func__, WEFT_MPI_DATATYPE, datatype, keyval, &attribute_val);
}

int MPI_Type_get_attr(MPI_Datatype datatype, int keyval, void *attribute_val, int *flag) {
    return get(__func__, WEFT_MPI_DATATYPE, datatype, keyval, attribute_val, flag);
}

int MPI_Type_delete_attr(MPI_Datatype datatype, int keyval) {
    return replace(__func__, WEFT_MPI_DATATYPE, datatype, keyval, NULL);
}

int MPI_Win_create_keyval(MPI_Win_copy_attr_function *copy_attr_fn,
                          MPI_Win_delete_attr_function *delete_attr_fn, int *keyval,
                          void *extra_state) {
    return create_keyval(__func__, WEFT_MPI_WINDOW, copy_attr_fn, delete_attr_fn, keyval,
                         extra_state);
}

int MPI_Win_free_keyval(int *keyval) { return free_keyval(__func__, WEFT_MPI_WINDOW, keyval); }

int MPI_Win_set_attr(MPI_Win win, int keyval, void *attribute_val) {
    return replace(__func__, WEFT_MPI_WINDOW, win, keyval, &attribute_val);
}

int MPI_Win_get_attr(MPI_Win win, int keyval, void *attribute_val, int *flag) {
    return get(__func__, WEFT_MPI_WINDOW, win, keyval, attribute_val, flag);
}

int MPI_Win_delete_attr(MPI_Win win, int keyval) {
    return replace(__func__, WEFT_MPI_WINDOW, win, keyval, NULL);
}

int MPI_Keyval_create(MPI_Copy_function *copy_fn, MPI_Delete_function *delete_fn, int *keyval,
                      void *extra_state) {
    return create_keyval(__func__, WEFT_MPI_COMM, copy_fn, delete_fn, keyval, extra_state);
}

int MPI_Keyval_free(int *keyval) { return free_keyval(__func__, WEFT_MPI_COMM, keyval); }

int MPI_Attr_put(MPI_Comm comm, int keyval, void *attribute_val) {
    return replace(__func__, WEFT_MPI_COMM, comm, keyval, &attribute_val);
}

int MPI_Attr_get(MPI_Comm comm, int keyval, void *attribute_val, int *flag) {
    return get(__func__, WEFT_MPI_COMM, comm, keyval, attribute_val, flag);
}

int MPI_Attr_delete(MPI_Comm comm, int keyval) {
    return replace(__func__, WEFT_MPI_COMM, comm, keyval, NULL);
}
