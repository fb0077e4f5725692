/* Attributes of communicators, windows and datatypes. Callbacks run without the lock. */
#include <search.h>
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
    struct weft_mpi_attribute *newer;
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

static int compare_keys(const void *left, const void *right) {
    int a = ((const struct weft_mpi_attribute *)left)->keyval->handle;
    int b = ((const struct weft_mpi_attribute *)right)->keyval->handle;
    return (a > b) - (a < b);
}

/* With the lock held. Null if the object has no attribute with this key. */
static struct weft_mpi_attribute *find(struct weft_mpi_object *object, struct keyval *keyval) {
    struct weft_mpi_attribute wanted = {.keyval = keyval};
    struct weft_mpi_attribute **node = tfind(&wanted, &object->attributes_by_key, compare_keys);
    return node ? *node : NULL;
}

static bool look_up(struct weft_mpi_object *object, struct keyval *keyval, void **value) {
    weft_mpi_lock();
    const struct weft_mpi_attribute *attribute = find(object, keyval);
    if (attribute) *value = attribute->value;
    weft_mpi_unlock();
    return attribute != NULL;
}

/* If a callback or another thread has set the key meanwhile, this value replaces that one. */
static int add(struct weft_mpi_object *object, struct keyval *keyval, void *value) {
    struct weft_mpi_attribute *attribute = malloc(sizeof *attribute);
    if (!attribute) return weft_mpi_no_memory();
    weft_mpi_lock();
    *attribute = (struct weft_mpi_attribute){.older = object->attributes, .keyval = keyval};
    struct weft_mpi_attribute **node = tsearch(attribute, &object->attributes_by_key, compare_keys);
    bool is_new = node && *node == attribute;
    if (node) (*node)->value = value;
    if (is_new) {
        keyval->references++;
        if (attribute->older) attribute->older->newer = attribute;
        object->attributes = attribute;
    }
    weft_mpi_unlock();
    if (!is_new) free(attribute);
    return node ? MPI_SUCCESS : weft_mpi_no_memory();
}

static void drop(struct weft_mpi_object *object, struct keyval *keyval) {
    weft_mpi_lock();
    struct weft_mpi_attribute *attribute = find(object, keyval);
    if (attribute) {
        tdelete(attribute, &object->attributes_by_key, compare_keys);
        if (attribute->older) attribute->older->newer = attribute->newer;
        *(attribute->newer ? &attribute->newer->older : &object->attributes) = attribute->older;
    }
    weft_mpi_unlock();
    if (attribute) release_keyval(keyval);
    free(attribute);
}

/* The attribute stays if its callback fails. */
static int delete_one(struct weft_mpi_object *object, struct keyval *keyval) {
    void *value = NULL;
    if (!look_up(object, keyval, &value)) return MPI_SUCCESS;
    int code = MPI_SUCCESS;
    keyval->references++; /* the callback may drop all the others */
    if (keyval->erase)
        code = keyval->erase(object->handle, keyval->handle, value, keyval->extra_state);
    if (!code) drop(object, keyval);
    release_keyval(keyval);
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
