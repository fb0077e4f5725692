#include "object/info.h"

#include <errno.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "environment/errhandler.h"

/* The standard interface's MPI_MAX_INFO_KEY counts the null character, and MPICH's does not. */
enum { LONGEST_KEY = 255 };

struct info_entry {
    struct info_entry *previous;
    struct info_entry *next;
    const char *key; /* follows the structure, in one block */
    char *value;     /* from malloc */
};

/* Guarded by weft_mpi_lock_always. */
struct weft_mpi_info {
    int handle;
    struct info_entry *first; /* in the order in which the keys were first set */
    struct info_entry *last;
    void *by_key; /* a search tree of the same entries */
    int count;
    /* The entry last asked for by number, or null. A walk over the keys goes on from there. */
    struct info_entry *recent;
    int recent_index;
};

static struct weft_mpi_info environment = {.handle = WEFT_MPI_NUMBER(MPI_INFO_ENV)};

struct weft_mpi_info *weft_mpi_info_of(MPI_Info handle) {
    if (handle == MPI_INFO_ENV) return &environment;
    return weft_mpi_handle_object(WEFT_MPI_INFO, WEFT_MPI_NUMBER(handle));
}

static void free_entry(void *entry) {
    free(((struct info_entry *)entry)->value);
    free(entry);
}

static int compare_keys(const void *left, const void *right) {
    return strcmp(((const struct info_entry *)left)->key, ((const struct info_entry *)right)->key);
}

static struct info_entry *find_entry(const struct weft_mpi_info *info, const char *key) {
    struct info_entry **node = tfind(&(struct info_entry){.key = key}, &info->by_key, compare_keys);
    return node ? *node : NULL;
}

/* Appends an entry without a value. Null for lack of memory. */
static struct info_entry *add_entry(struct weft_mpi_info *info, const char *key) {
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
static bool set_entry(struct weft_mpi_info *info, const char *key, const char *value) {
    char *copy = strdup(value);
    if (!copy) return false;
    struct info_entry *entry = find_entry(info, key);
    if (!entry) entry = add_entry(info, key);
    free(entry ? entry->value : copy);
    if (entry) entry->value = copy;
    return entry != NULL;
}

static void remove_entry(struct weft_mpi_info *info, struct info_entry *entry) {
    tdelete(entry, &info->by_key, compare_keys);
    *(entry->previous ? &entry->previous->next : &info->first) = entry->next;
    *(entry->next ? &entry->next->previous : &info->last) = entry->previous;
    info->recent = info->recent == entry ? entry->next : NULL;
    info->count--;
    free_entry(entry);
}

/* Walks from the nearest of the first, the last and the recent entry. */
static const struct info_entry *entry_at(struct weft_mpi_info *info, int index) {
    int end = index < info->count / 2 ? 0 : info->count - 1;
    if (!info->recent || abs(index - end) < abs(index - info->recent_index)) {
        info->recent = end == 0 ? info->first : info->last;
        info->recent_index = end;
    }
    for (; info->recent_index < index; info->recent_index++) info->recent = info->recent->next;
    for (; info->recent_index > index; info->recent_index--) info->recent = info->recent->previous;
    return info->recent;
}

static int check_key(const char *key) {
    if (key && key[0] && strlen(key) <= LONGEST_KEY) return MPI_SUCCESS;
    return weft_mpi_error(MPI_ERR_INFO_KEY, "a key needs 1 to %d characters", LONGEST_KEY);
}

/* The whole value's length, or -1 if the key is not set. */
static int read_value(const struct weft_mpi_info *info, const char *key, char *value, size_t room) {
    weft_mpi_lock_always();
    const struct info_entry *entry = find_entry(info, key);
    int length = entry ? snprintf(value, room, "%s", entry->value) : -1;
    weft_mpi_unlock_always();
    return length;
}

bool weft_mpi_info_read(const struct weft_mpi_info *info, const char *key, char *value,
                        size_t room) {
    return info && read_value(info, key, value, room) >= 0;
}

int weft_mpi_info_create(struct weft_mpi_info **info) {
    struct weft_mpi_info *made = calloc(1, sizeof *made);
    int code = weft_mpi_handle_adopt(WEFT_MPI_INFO, made);
    if (!code) *info = made;
    return code;
}

int weft_mpi_info_set(struct weft_mpi_info *info, const char *key, const char *value) {
    int code = check_key(key);
    if (code) return code;
    if (!value || strlen(value) > MPI_MAX_INFO_VAL)
        return weft_mpi_error(MPI_ERR_INFO_VALUE, "the value of \"%s\" is null or longer than %d",
                              key, MPI_MAX_INFO_VAL);
    weft_mpi_lock_always();
    bool is_set = set_entry(info, key, value);
    weft_mpi_unlock_always();
    return is_set ? MPI_SUCCESS : weft_mpi_no_memory();
}

int weft_mpi_info_from(const char *const *pairs, struct weft_mpi_info **info) {
    int code = weft_mpi_info_create(info);
    if (code) return code;
    for (; !code && *pairs; pairs += 2) code = weft_mpi_info_set(*info, pairs[0], pairs[1]);
    if (code) weft_mpi_info_free(info);
    return code;
}

static int describe_process(struct weft_mpi_info *info) {
    char text[MPI_MAX_INFO_VAL + 1];
    snprintf(text, sizeof text, "%s", program_invocation_name);
    int code = weft_mpi_info_set(info, "command", text);
    if (code) return code;
    return weft_mpi_info_set(info, "mpi_initial_errhandler", weft_mpi_initial_errhandler_name());
}

int weft_mpi_infos_start(void) {
    char size[16];
    snprintf(size, sizeof size, "%d", weft_size());
    int code = describe_process(&environment);
    return code ? code : weft_mpi_info_set(&environment, "maxprocs", size);
}

/* It holds what is known before MPI_Init, so that it is the same whenever it is made. */
int weft_mpi_info_create_env(int argc, char **argv, struct weft_mpi_info **info) {
    (void)argc, (void)argv;
    int code = weft_mpi_info_create(info);
    if (code) return code;
    code = describe_process(*info);
    if (code) weft_mpi_info_free(info);
    return code;
}

int weft_mpi_info_free(struct weft_mpi_info **info) {
    if (*info == &environment) return weft_mpi_error(MPI_ERR_INFO, "MPI_INFO_ENV cannot be freed");
    tdestroy((*info)->by_key, free_entry);
    weft_mpi_handle_destroy(WEFT_MPI_INFO, (*info)->handle);
    *info = NULL;
    return MPI_SUCCESS;
}

int weft_mpi_info_dup(struct weft_mpi_info *info, struct weft_mpi_info **copy) {
    int code = weft_mpi_info_create(copy);
    if (code) return code;
    weft_mpi_lock_always();
    const struct info_entry *entry = info->first;
    while (entry && set_entry(*copy, entry->key, entry->value)) entry = entry->next;
    weft_mpi_unlock_always();
    if (!entry) return MPI_SUCCESS;
    weft_mpi_info_free(copy);
    return weft_mpi_no_memory();
}

int weft_mpi_info_delete(struct weft_mpi_info *info, const char *key) {
    int code = check_key(key);
    if (code) return code;
    weft_mpi_lock_always();
    struct info_entry *entry = find_entry(info, key);
    bool was_set = entry != NULL;
    if (was_set) remove_entry(info, entry);
    weft_mpi_unlock_always();
    if (was_set) return MPI_SUCCESS;
    return weft_mpi_error(MPI_ERR_INFO_NOKEY, "the key \"%s\" is not set", key);
}

int weft_mpi_info_get_string(struct weft_mpi_info *info, const char *key, int *room, char *value,
                             int *flag) {
    if (*room < 0) return weft_mpi_negative(MPI_ERR_ARG, "buflen", *room);
    int code = *room > 0 && !value ? weft_mpi_null_argument("value") : check_key(key);
    if (code) return code;
    int length = read_value(info, key, value, (size_t)*room);
    *flag = length >= 0;
    if (*flag) *room = length + 1;
    return MPI_SUCCESS;
}

int weft_mpi_info_get(struct weft_mpi_info *info, const char *key, int longest, char *value,
                      int *flag) {
    int code = check_key(key);
    if (!code) *flag = weft_mpi_info_read(info, key, value, (size_t)longest + 1);
    return code;
}

int weft_mpi_info_get_valuelen(struct weft_mpi_info *info, const char *key, int *length,
                               int *flag) {
    int room = 0;
    int code = weft_mpi_info_get_string(info, key, &room, NULL, flag);
    if (!code && *flag) *length = room - 1;
    return code;
}

int weft_mpi_info_get_nkeys(struct weft_mpi_info *info, int *count) {
    weft_mpi_lock_always();
    *count = info->count;
    weft_mpi_unlock_always();
    return MPI_SUCCESS;
}

int weft_mpi_info_get_nthkey(struct weft_mpi_info *info, int n, char *key) {
    weft_mpi_lock_always();
    int count = info->count;
    const struct info_entry *entry = n >= 0 && n < count ? entry_at(info, n) : NULL;
    if (entry) memcpy(key, entry->key, strlen(entry->key) + 1);
    weft_mpi_unlock_always();
    return entry ? MPI_SUCCESS : weft_mpi_error(MPI_ERR_ARG, "no key %d among %d", n, count);
}
