#include "info.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct entry {
    struct entry *next;
    char key[MPI_MAX_INFO_KEY + 1];
    char value[MPI_MAX_INFO_VAL + 1];
};

struct info {
    struct entry *first; /* in the order in which the keys were first set */
};

static struct info *info_of(MPI_Info handle) {
    return weft_mpi_handle_object(WEFT_MPI_INFO, handle);
}

static void destroy(void *object) {
    struct info *info = object;
    while (info->first) {
        struct entry *entry = info->first;
        info->first = entry->next;
        free(entry);
    }
    free(info);
}

/* With the lock held: the link that points to the key's entry, or to null at the end. */
static struct entry **link_to(struct info *info, const char *key) {
    struct entry **link = &info->first;
    while (*link && strcmp((*link)->key, key) != 0) link = &(*link)->next;
    return link;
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
    weft_mpi_lock();
    const struct entry *entry = *link_to(info, key);
    if (entry) snprintf(value, room, "%s", entry->value);
    weft_mpi_unlock();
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
    weft_mpi_lock();
    struct entry **link = link_to(info_of(handle), key);
    if (!*link) *link = calloc(1, sizeof **link);
    struct entry *entry = *link;
    if (entry) {
        snprintf(entry->key, sizeof entry->key, "%s", key);
        snprintf(entry->value, sizeof entry->value, "%s", value);
    }
    weft_mpi_unlock();
    return entry ? MPI_SUCCESS : weft_mpi_no_memory();
}

int weft_mpi_infos_start(void) {
    struct info *info = calloc(1, sizeof *info);
    if (!info) return weft_mpi_no_memory();
    int code = weft_mpi_handle_predefine(WEFT_MPI_INFO, info, MPI_INFO_ENV);
    char text[MPI_MAX_INFO_VAL + 1];
    snprintf(text, sizeof text, "%s", program_invocation_name);
    if (!code) code = weft_mpi_info_set(MPI_INFO_ENV, "command", text);
    snprintf(text, sizeof text, "%d", weft_size());
    return code ? code : weft_mpi_info_set(MPI_INFO_ENV, "maxprocs", text);
}

void weft_mpi_infos_stop(void) { weft_mpi_handles_clear(WEFT_MPI_INFO, destroy); }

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

/* Copies entry `index` if there is one, and returns the number of entries. */
static int read_entry(const struct info *info, int index, struct entry *copy) {
    int count = 0;
    weft_mpi_lock();
    for (const struct entry *entry = info->first; entry; entry = entry->next)
        if (count++ == index) *copy = *entry;
    weft_mpi_unlock();
    return count;
}

int MPI_Info_dup(MPI_Info info, MPI_Info *newinfo) {
    const struct info *found = info_of(info);
    if (!found) return weft_mpi_raise_bad_handle(__func__, WEFT_MPI_INFO, info);
    int code = weft_mpi_info_create(newinfo);
    if (code) return weft_mpi_raise(NULL, __func__, code);
    struct entry entry;
    for (int i = 0; !code && i < read_entry(found, i, &entry); i++)
        code = weft_mpi_info_set(*newinfo, entry.key, entry.value);
    if (code) MPI_Info_free(newinfo);
    return weft_mpi_raise(NULL, __func__, code);
}

int MPI_Info_delete(MPI_Info info, const char *key) {
    int code = check_key(info, key);
    if (code) return weft_mpi_raise(NULL, __func__, code);
    weft_mpi_lock();
    struct entry **link = link_to(info_of(info), key);
    struct entry *entry = *link;
    if (entry) *link = entry->next;
    weft_mpi_unlock();
    if (!entry) code = weft_mpi_error(MPI_ERR_INFO_NOKEY, "the key \"%s\" is not set", key);
    free(entry);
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
    struct entry unused;
    *nkeys = read_entry(found, -1, &unused);
    return MPI_SUCCESS;
}

int MPI_Info_get_nthkey(MPI_Info info, int n, char *key) {
    const struct info *found = info_of(info);
    if (!found) return weft_mpi_raise_bad_handle(__func__, WEFT_MPI_INFO, info);
    if (!key) return weft_mpi_raise_null(NULL, __func__, "key");
    struct entry entry = {0};
    int count = read_entry(found, n, &entry);
    if (n < 0 || n >= count)
        return weft_mpi_raise(NULL, __func__,
                              weft_mpi_error(MPI_ERR_ARG, "no key %d among %d", n, count));
    memcpy(key, entry.key, strlen(entry.key) + 1);
    return MPI_SUCCESS;
}
