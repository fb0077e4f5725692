/* Attributes of communicators, windows and datatypes. Callbacks run without the lock. */
#include "object/attribute.h"

#include <search.h>
#include <stdlib.h>

#include "environment/environment.h"
#include "onesided/window.h"

/* In both binary interfaces the callbacks of all three kinds have one representation. */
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
        code = keyval->erase((MPI_Comm)weft_mpi_handle_of(object), keyval->handle, value,
                             keyval->extra_state);
    if (!code) drop(object, keyval);
    release_keyval(keyval);
    return code;
}

int weft_mpi_attributes_delete(struct weft_mpi_object *object) {
    int code = MPI_SUCCESS;
    while (!code && object->attributes) code = delete_one(object, object->attributes->keyval);
    return code;
}

void weft_mpi_attributes_drop(struct weft_mpi_object *object) {
    while (object->attributes) drop(object, object->attributes->keyval);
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
        void *value = copies[i].value;
        /* The standard interface's MPI_COMM_DUP_FN is no function. */
        int keep = keyval->copy == MPI_COMM_DUP_FN;
        if (!code && keyval->copy && !keep)
            code = keyval->copy((MPI_Comm)weft_mpi_handle_of(from), keyval->handle,
                                keyval->extra_state, copies[i].value, &value, &keep);
        if (!code && keep) code = add(to, keyval, value);
        release_keyval(keyval);
    }
    free(copies);
    if (code) weft_mpi_attributes_delete(to);
    return code;
}

static int create_keyval(enum weft_mpi_kind kind, MPI_Comm_copy_attr_function *copy,
                         MPI_Comm_delete_attr_function *erase, int *key, void *extra_state) {
    struct keyval *keyval = malloc(sizeof *keyval);
    if (keyval) *keyval = (struct keyval){0, kind, copy, erase, extra_state, false, 1};
    int code = weft_mpi_handle_adopt(WEFT_MPI_KEYVAL, keyval);
    if (!code) *key = keyval->handle;
    return code;
}

int weft_mpi_comm_create_keyval(MPI_Comm_copy_attr_function *copy,
                                MPI_Comm_delete_attr_function *erase, int *key, void *extra_state) {
    return create_keyval(WEFT_MPI_COMM, copy, erase, key, extra_state);
}

int weft_mpi_type_create_keyval(MPI_Type_copy_attr_function *copy,
                                MPI_Type_delete_attr_function *erase, int *key, void *extra_state) {
    return create_keyval(WEFT_MPI_DATATYPE, (MPI_Comm_copy_attr_function *)copy,
                         (MPI_Comm_delete_attr_function *)erase, key, extra_state);
}

int weft_mpi_win_create_keyval(MPI_Win_copy_attr_function *copy,
                               MPI_Win_delete_attr_function *erase, int *key, void *extra_state) {
    return create_keyval(WEFT_MPI_WINDOW, (MPI_Comm_copy_attr_function *)copy,
                         (MPI_Comm_delete_attr_function *)erase, key, extra_state);
}

int weft_mpi_keyval_free(enum weft_mpi_kind kind, int *key) {
    struct keyval *keyval = NULL;
    int code = find_keyval(kind, *key, &keyval);
    if (!code && keyval->is_freed) code = weft_mpi_bad_handle(WEFT_MPI_KEYVAL, *key);
    if (code) return code;
    keyval->is_freed = true;
    release_keyval(keyval);
    *key = MPI_KEYVAL_INVALID;
    return MPI_SUCCESS;
}

/* Deletes the key's attribute, and then sets it to *value unless that is null. */
static int replace(struct weft_mpi_object *object, int key, void **value) {
    struct keyval *keyval = NULL;
    int code = find_keyval(object->kind, key, &keyval);
    if (code) return code;
    keyval->references++;
    code = delete_one(object, keyval);
    if (!code && value) code = add(object, keyval, *value);
    release_keyval(keyval);
    return code;
}

int weft_mpi_attribute_set(struct weft_mpi_object *object, int key, void *value) {
    return replace(object, key, &value);
}

int weft_mpi_attribute_delete(struct weft_mpi_object *object, int key) {
    return replace(object, key, NULL);
}

int weft_mpi_attribute_get(struct weft_mpi_object *object, int key, void **value, int *flag) {
    *flag = (object->kind == WEFT_MPI_COMM && weft_mpi_environment_attribute(key, value)) ||
            (object->kind == WEFT_MPI_WINDOW &&
             weft_mpi_window_attribute((struct weft_mpi_window *)object, key, value));
    if (*flag) return MPI_SUCCESS;
    struct keyval *keyval = NULL;
    int code = find_keyval(object->kind, key, &keyval);
    if (!code) *flag = look_up(object, keyval, value);
    return code;
}
