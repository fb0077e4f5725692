/* Attributes of communicators, windows and datatypes. Callbacks run without the lock. */
#include "object/attribute.h"

#include <search.h>
#include <stdlib.h>

#include "environment/environment.h"
#include "onesided/window.h"

struct weft_mpi_attribute {
    struct weft_mpi_attribute *older;
    struct weft_mpi_attribute *newer;
    struct weft_mpi_keyval *keyval;
    struct weft_mpi_attribute_value value;
    int narrow; /* what C sees of a narrow integer */
};

static void release_keyval(struct weft_mpi_keyval *keyval) {
    if (--keyval->references == 0) weft_mpi_handle_destroy(WEFT_MPI_KEYVAL, keyval->handle);
}

void weft_mpi_keyvals_stop(void) { weft_mpi_handles_clear(WEFT_MPI_KEYVAL, free); }

static int find_keyval(enum weft_mpi_kind kind, int handle, struct weft_mpi_keyval **keyval) {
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
static struct weft_mpi_attribute *find(struct weft_mpi_object *object,
                                       struct weft_mpi_keyval *keyval) {
    struct weft_mpi_attribute wanted = {.keyval = keyval};
    struct weft_mpi_attribute **node = tfind(&wanted, &object->attributes_by_key, compare_keys);
    return node ? *node : NULL;
}

static void *seen_from_c(struct weft_mpi_attribute *attribute) {
    if (attribute->value.form == WEFT_MPI_POINTER) return attribute->value.pointer;
    if (attribute->value.form == WEFT_MPI_NARROW_INTEGER) return &attribute->narrow;
    return &attribute->value.integer;
}

/* Gives the value as it is kept, and as C sees it. */
static bool look_up(struct weft_mpi_object *object, struct weft_mpi_keyval *keyval,
                    struct weft_mpi_attribute_value *value, void **pointer) {
    weft_mpi_lock();
    struct weft_mpi_attribute *attribute = find(object, keyval);
    if (attribute) *value = attribute->value;
    if (attribute) *pointer = seen_from_c(attribute);
    weft_mpi_unlock();
    return attribute != NULL;
}

/* If a callback or another thread has set the key meanwhile, this value replaces that one. */
static int add(struct weft_mpi_object *object, struct weft_mpi_keyval *keyval,
               struct weft_mpi_attribute_value value) {
    struct weft_mpi_attribute *attribute = malloc(sizeof *attribute);
    if (!attribute) return weft_mpi_no_memory();
    weft_mpi_lock();
    *attribute = (struct weft_mpi_attribute){.older = object->attributes, .keyval = keyval};
    struct weft_mpi_attribute **node = tsearch(attribute, &object->attributes_by_key, compare_keys);
    bool is_new = node && *node == attribute;
    if (node) (*node)->value = value;
    if (node) (*node)->narrow = (int)value.integer;
    if (is_new) {
        keyval->references++;
        if (attribute->older) attribute->older->newer = attribute;
        object->attributes = attribute;
    }
    weft_mpi_unlock();
    if (!is_new) free(attribute);
    return node ? MPI_SUCCESS : weft_mpi_no_memory();
}

static void drop(struct weft_mpi_object *object, struct weft_mpi_keyval *keyval) {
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
static int delete_one(struct weft_mpi_object *object, struct weft_mpi_keyval *keyval) {
    struct weft_mpi_attribute_value value;
    void *pointer;
    if (!look_up(object, keyval, &value, &pointer)) return MPI_SUCCESS;
    int code = MPI_SUCCESS;
    keyval->references++; /* the callback may drop all the others */
    if (keyval->erase && keyval->language)
        code = keyval->language->erase(keyval, object->handle, value);
    else if (keyval->erase)
        code = keyval->erase((MPI_Comm)weft_mpi_handle_of(object), keyval->handle, pointer,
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

/* Turns the value of a snapshot's attribute into that of its copy. */
static int copy_one(const struct weft_mpi_object *from, struct weft_mpi_attribute *attribute,
                    int *keep) {
    const struct weft_mpi_keyval *keyval = attribute->keyval;
    /* The standard interface's MPI_COMM_DUP_FN is no function. */
    *keep = keyval->copy == MPI_COMM_DUP_FN;
    if (*keep) return MPI_SUCCESS;
    if (keyval->language)
        return keyval->language->copy(keyval, from->handle, &attribute->value, keep);
    void *in = seen_from_c(attribute), *out = in;
    int code = keyval->copy((MPI_Comm)weft_mpi_handle_of(from), keyval->handle, keyval->extra_state,
                            in, &out, keep);
    /* A pointer to Fortran's integer would dangle, so passing it on copies the integer. */
    if (out != in) attribute->value = (struct weft_mpi_attribute_value){.pointer = out};
    return code;
}

int weft_mpi_attributes_copy(struct weft_mpi_object *from, struct weft_mpi_object *to) {
    size_t count = 0;
    struct weft_mpi_attribute *copies = snapshot(from, &count);
    if (!copies) return weft_mpi_no_memory();
    int code = MPI_SUCCESS;
    for (size_t i = 0; i < count; i++) {
        struct weft_mpi_keyval *keyval = copies[i].keyval;
        int keep = 0;
        if (!code && keyval->copy) code = copy_one(from, &copies[i], &keep);
        if (!code && keep) code = add(to, keyval, copies[i].value);
        release_keyval(keyval);
    }
    free(copies);
    if (code) weft_mpi_attributes_delete(to);
    return code;
}

static int create_keyval(enum weft_mpi_kind kind, MPI_Comm_copy_attr_function *copy,
                         MPI_Comm_delete_attr_function *erase, int *key, void *extra_state) {
    struct weft_mpi_keyval *keyval = malloc(sizeof *keyval);
    if (keyval)
        *keyval = (struct weft_mpi_keyval){0, kind, copy, erase, extra_state, .references = 1};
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
    struct weft_mpi_keyval *keyval = NULL;
    int code = find_keyval(kind, *key, &keyval);
    if (code) return code;
    /* Libraries free their key in its delete callback, which runs once for each attribute. */
    bool was_freed = keyval->is_freed;
    keyval->is_freed = true;
    if (!was_freed) release_keyval(keyval);
    *key = MPI_KEYVAL_INVALID;
    return MPI_SUCCESS;
}

/* Deletes the key's attribute, and then sets it to *value unless that is null. */
static int replace(struct weft_mpi_object *object, int key,
                   const struct weft_mpi_attribute_value *value) {
    struct weft_mpi_keyval *keyval = NULL;
    int code = find_keyval(object->kind, key, &keyval);
    if (code) return code;
    keyval->references++;
    code = delete_one(object, keyval);
    if (!code && value) code = add(object, keyval, *value);
    release_keyval(keyval);
    return code;
}

int weft_mpi_attribute_set(struct weft_mpi_object *object, int key, void *value) {
    return replace(object, key, &(struct weft_mpi_attribute_value){.pointer = value});
}

int weft_mpi_attribute_set_as(struct weft_mpi_object *object, int key,
                              struct weft_mpi_attribute_value value) {
    return replace(object, key, &value);
}

int weft_mpi_attribute_delete(struct weft_mpi_object *object, int key) {
    return replace(object, key, NULL);
}

static MPI_Aint predefined_integer(int key, const void *pointer) {
    if (key == MPI_WIN_BASE) return (MPI_Aint)pointer;
    return key == MPI_WIN_SIZE ? *(const MPI_Aint *)pointer : *(const int *)pointer;
}

/* Gives the value as C and as Fortran see it. */
static int get(struct weft_mpi_object *object, int key, void **pointer, MPI_Aint *integer,
               int *flag) {
    *flag = (object->kind == WEFT_MPI_COMM && weft_mpi_environment_attribute(key, pointer)) ||
            (object->kind == WEFT_MPI_WINDOW &&
             weft_mpi_window_attribute((struct weft_mpi_window *)object, key, pointer));
    if (*flag) {
        if (integer) *integer = predefined_integer(key, *pointer);
        return MPI_SUCCESS;
    }
    struct weft_mpi_keyval *keyval = NULL;
    struct weft_mpi_attribute_value value;
    int code = find_keyval(object->kind, key, &keyval);
    if (!code) *flag = look_up(object, keyval, &value, pointer);
    if (*flag && integer) *integer = value.integer;
    return code;
}

int weft_mpi_attribute_get(struct weft_mpi_object *object, int key, void **value, int *flag) {
    return get(object, key, value, NULL, flag);
}

int weft_mpi_attribute_get_integer(struct weft_mpi_object *object, int key, MPI_Aint *value,
                                   int *flag) {
    void *pointer;
    return get(object, key, &pointer, value, flag);
}
