#include "info.h"

#include <errno.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct info_entry {
    struct info_entry *previous;
    struct info_entry *next;
    const char *key; /* follows the structure, in one block */
    char *value;     /* from malloc */
};

/* Guarded by weft_mpi_lock_always. */
struct info {
    struct info_entry *first; /* in the order in which the keys were first set */
    struct info_entry *last;
    void *by_key; /* a search tree of the same entries */
    int count;
    /* The entry last asked for by number, or null. A walk over the keys goes on from there. */
    struct info_entry *recent;
    int recent_index;
};

static struct info environment;

static struct info *info_of(MPI_Info handle) {
    return handle == MPI_INFO_ENV ? &environment : weft_mpi_handle_object(WEFT_MPI_INFO, handle);
}

static void free_entry(void *entry) {
    free(((struct info_entry *)entry)->value);
    free(entry);
}

static void destroy(struct info *info) {
    tdestroy(info->by_key, free_entry);
    free(info);
}

static int compare_keys(const void *left, const void *right) {
    return strcmp(((const struct info_entry *)left)->key, ((const struct info_entry *)right)->key);
}

static struct info_entry *find_entry(const struct info *info, const char *key) {
    struct info_entry **node = tfind(&(struct info_entry){.key = key}, &info->by_key, compare_keys);
    return node ? *node : NULL;
}

/* Appends an entry without a value. Null for lack of memory. */
static struct info_entry *add_entry(struct info *info, const char *key) {
    size_t bytes = strlen(key) + 1;
    struct info_entry *entry = malloc(sizeof *entry + bytes);
    if (!entry) return NULL;
    *entry = (struct info_entry){.previous = info->last, .key = memcpy(entry + 1, key, bytes)};
    if (!tsearch(entry, &info->by_key, compare_keys)) {
        free(entry);
        return NULL;
    }
    *(info->last ? &info->last->next : &info->first) = entry;
    info->last = entry;
    info->count++;
    return entry;
}

/* False for lack of memory. */
static bool set_entry(struct info *info, const char *key, const char *value) {
    char *copy = strdup(value);
    if (!copy) return false;
    struct info_entry *entry = find_entry(info, key);
    if (!entry) entry = add_entry(info, key);
    free(entry ? entry->value : copy);
    if (entry) entry->value = copy;
    return entry != NULL;
}

static void remove_entry(struct info *info, struct info_entry *entry) {
    tdelete(entry, &info->by_key, compare_keys);
    *(entry->previous ? &entry->previous->next : &info->first) = entry->next;
    *(entry->next ? &entry->next->previous : &info->last) = entry->previous;
    info->recent = info->recent == entry ? entry->next : NULL;
    info->count--;
    free_entry(entry);
}

/* Walks from the nearest of the first, the last and the recent entry. */
static const struct info_entry *entry_at(struct info *info, int index) {
    int end = index < info->count / 2 ? 0 : info->count - 1;
    if (!info->recent || abs(index - end) < abs(index - info->recent_index)) {
        info->recent = end == 0 ? info->first : info->last;
        info->recent_index = end;
    }
    for (; info->recent_index < index; info->recent_index++) info->recent = info->recent->next;
    for (; info->recent_index > index; info->recent_index--) info->recent = info->recent->previous;
    return info->recent;
}

int weft_mpi_check_info(MPI_Info handle) {
    if (handle == MPI_INFO_NULL || info_of(handle)) return MPI_SUCCESS;
    return weft_mpi_bad_handle(WEFT_MPI_INFO, handle);
}

static int check_key(MPI_Info handle, const char *key) {
    if (!info_of(handle)) return weft_mpi_bad_handle(WEFT_MPI_INFO, handle);
    if (key && key[0] && strlen(key) <= MPI_MAX_INFO_KEY) return MPI_SUCCESS;
    return weft_mpi_error(MPI_ERR_INFO_KEY, "a key needs 1 to %d characters", MPI_MAX_INFO_KEY);
}

bool weft_mpi_info_read(MPI_Info handle, const char *key, char *value, size_t room) {
    struct info *info = info_of(handle);
    if (!info) return false;
    weft_mpi_lock_always();
    const struct info_entry *entry = find_entry(info, key);
    if (entry) snprintf(value, room, "%s", entry->value);
    weft_mpi_unlock_always();
    return entry != NULL;
}

int weft_mpi_info_create(MPI_Info *handle) {
    if (!handle) return weft_mpi_null_argument("info");
    return weft_mpi_handle_adopt(WEFT_MPI_INFO, calloc(1, sizeof(struct info)), handle);
}

int weft_mpi_info_set(MPI_Info handle, const char *key, const char *value) {
    int code = check_key(handle, key);
    if (code) return code;
    if (!value || strlen(value) > MPI_MAX_INFO_VAL)
        return weft_mpi_error(MPI_ERR_INFO_VALUE, "the value of \"%s\" is null or longer than %d",
                              key, MPI_MAX_INFO_VAL);
    weft_mpi_lock_always();
    bool is_set = set_entry(info_of(handle), key, value);
    weft_mpi_unlock_always();
    return is_set ? MPI_SUCCESS : weft_mpi_no_memory();
}

int weft_mpi_infos_start(void) {
    char text[MPI_MAX_INFO_VAL + 1];
    snprintf(text, sizeof text, "%s", program_invocation_name);
    int code = weft_mpi_info_set(MPI_INFO_ENV, "command", text);
    snprintf(text, sizeof text, "%d", weft_size());
    return code ? code : weft_mpi_info_set(MPI_INFO_ENV, "maxprocs", text);
}

int MPI_Info_create(MPI_Info *info) {
    return weft_mpi_raise(NULL, __func__, weft_mpi_info_create(info));
}

int MPI_Info_set(MPI_Info info, const char *key, const char *value) {
    return weft_mpi_raise(NULL, __func__, weft_mpi_info_set(info, key, value));
}

int MPI_Info_free(MPI_Info *info) {
    if (!info) return weft_mpi_raise_null(NULL, __func__, "info");
    struct info *found = info_of(*info);
    if (!found) return weft_mpi_raise_bad_handle(__func__, WEFT_MPI_INFO, *info);
    if (*info == MPI_INFO_ENV)
        return weft_mpi_raise(NULL, __func__,
                              weft_mpi_error(MPI_ERR_INFO, "MPI_INFO_ENV cannot be freed"));
    weft_mpi_handle_free(WEFT_MPI_INFO, *info);
    destroy(found);
    *info = MPI_INFO_NULL;
    return MPI_SUCCESS;
}

int MPI_Info_dup(MPI_Info info, MPI_Info *newinfo) {
    const struct info *found = info_of(info);
    if (!found) return weft_mpi_raise_bad_handle(__func__, WEFT_MPI_INFO, info);
    int code = weft_mpi_info_create(newinfo);
    if (code) return weft_mpi_raise(NULL, __func__, code);
    struct info *copy = info_of(*newinfo);
    weft_mpi_lock_always();
    const struct info_entry *entry = found->first;
    while (entry && set_entry(copy, entry->key, entry->value)) entry = entry->next;
    weft_mpi_unlock_always();
    if (entry) code = weft_mpi_no_memory();
    if (code) MPI_Info_free(newinfo);
    return weft_mpi_raise(NULL, __func__, code);
}

int MPI_Info_delete(MPI_Info info, const char *key) {
    int code = check_key(info, key);
    if (code) return weft_mpi_raise(NULL, __func__, code);
    weft_mpi_lock_always();
    struct info_entry *entry = find_entry(info_of(info), key);
    bool was_set = entry != NULL;
    if (was_set) remove_entry(info_of(info), entry);
    weft_mpi_unlock_always();
    if (!was_set) code = weft_mpi_error(MPI_ERR_INFO_NOKEY, "the key \"%s\" is not set", key);
    return weft_mpi_raise(NULL, __func__, code);
}

int MPI_Info_get(MPI_Info info, const char *key, int valuelen, char *value, int *flag) {
    int code = check_key(info, key);
    if (!code && (!value || !flag)) code = weft_mpi_null_argument("value or flag");
    if (!code && valuelen < 0) code = weft_mpi_error(MPI_ERR_ARG, "valuelen is %d", valuelen);
    if (!code) *flag = weft_mpi_info_read(info, key, value, (size_t)valuelen + 1);
    return weft_mpi_raise(NULL, __func__, code);
}

int MPI_Info_get_valuelen(MPI_Info info, const char *key, int *valuelen, int *flag) {
    if (!valuelen || !flag) return weft_mpi_raise_null(NULL, __func__, "valuelen or flag");
    int code = check_key(info, key);
    if (code) return weft_mpi_raise(NULL, __func__, code);
    char value[MPI_MAX_INFO_VAL + 1];
    *flag = weft_mpi_info_read(info, key, value, sizeof value);
    if (*flag) *valuelen = (int)strlen(value);
    return MPI_SUCCESS;
}

int MPI_Info_get_nkeys(MPI_Info info, int *nkeys) {
    const struct info *found = info_of(info);
    if (!found) return weft_mpi_raise_bad_handle(__func__, WEFT_MPI_INFO, info);
    if (!nkeys) return weft_mpi_raise_null(NULL, __func__, "nkeys");
    weft_mpi_lock_always();
    *nkeys = found->count;
    weft_mpi_unlock_always();
    return MPI_SUCCESS;
}

int MPI_Info_get_nthkey(MPI_Info info, int n, char *key) {
    struct info *found = info_of(info);
    if (!found) return weft_mpi_raise_bad_handle(__func__, WEFT_MPI_INFO, info);
    if (!key) return weft_mpi_raise_null(NULL, __func__, "key");
    weft_mpi_lock_always();
    int count = found->count;
    const struct info_entry *entry = n >= 0 && n < count ? entry_at(found, n) : NULL;
    if (entry) memcpy(key, entry->key, strlen(entry->key) + 1);
    weft_mpi_unlock_always();
    if (entry) return MPI_SUCCESS;
    return weft_mpi_raise(NULL, __func__,
                          weft_mpi_error(MPI_ERR_ARG, "no key %d among %d", n, count));
}
