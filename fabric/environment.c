/* setenv may free the array that another thread's getenv is reading, and unsetenv moves entries
 * under it. So the presets are added by publishing a new array, with one store to `environ`, and
 * are removed only from the array's end, where nothing else moves. Nothing is ever freed.
 *
 * The program's entries keep their order and come first. A setenv that counts one array and copies
 * the other therefore loses presets at most, and those are then added again. */
#include "fabric/environment.h"

#include <assert.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PRESET_SIZE = 64, MOST_TRIES = 100 };

/* Memory that a reader of the environment may hold for ever. */
struct kept {
    struct kept *earlier;
    void *contents[];
};

/* One for the process, like the environment itself. */
static struct {
    char *entries[WEFT_MOST_PRESETS];
    size_t count;
    struct kept *kept;
} presets;

static void *allocate_for_ever(size_t bytes) {
    struct kept *kept = calloc(1, sizeof *kept + bytes);
    if (!kept) return NULL;
    kept->earlier = presets.kept;
    presets.kept = kept;
    return kept->contents;
}

/* Acquire: pairs with the release in `replace_array`, and with libc's own stores where it has any.
 */
static char **current_array(void) { return __atomic_load_n(&environ, __ATOMIC_ACQUIRE); }

/* Relaxed: libc stores entries with no ordering that this could pair with. */
static char *entry_at(char **array, size_t index) {
    return array ? __atomic_load_n(&array[index], __ATOMIC_RELAXED) : NULL;
}

static size_t length_of(char **array) {
    size_t length = 0;
    while (entry_at(array, length)) length++;
    return length;
}

static bool is_preset(const char *entry) {
    for (size_t i = 0; i < presets.count; i++)
        if (entry == presets.entries[i]) return true;
    return false;
}

/* The first entry with the same name as `preset`, or null. */
static char *find_name(char **array, const char *preset) {
    size_t length = strcspn(preset, "=") + 1;
    char *entry;
    for (size_t i = 0; (entry = entry_at(array, i)); i++)
        if (strncmp(entry, preset, length) == 0) break;
    return entry;
}

/* Whether every preset's name is set, and no entry of the program's follows a preset. */
static bool presets_are_last(char **array) {
    for (size_t i = 0; i < presets.count; i++)
        if (!find_name(array, presets.entries[i])) return false;
    bool after_preset = false;
    char *entry;
    for (size_t i = 0; (entry = entry_at(array, i)); i++) {
        if (after_preset && !is_preset(entry)) return false;
        after_preset = is_preset(entry);
    }
    return true;
}

/* Repeats in `next` what libc has changed in `old` since `seen` was copied from it. Going backwards
 * keeps the entries distinct while those that unsetenv has moved are moved here too. */
static void carry_over_changes(char **old, char **seen, size_t length, char **next) {
    for (size_t i = length + 1; i-- > 0;) {
        char *now = entry_at(old, i);
        if (now == seen[i]) continue;
        size_t at = 0;
        while (entry_at(next, at) && entry_at(next, at) != seen[i]) at++;
        /* Relaxed: libc has published the string. A failure means that it is out of date. */
        __atomic_compare_exchange_n(&next[at], &seen[i], now, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED);
    }
}

/* Publishes the program's entries followed by the presets. Returns false if memory ran out. */
static bool replace_array(char **old) {
    size_t length = length_of(old);
    /* With room for the final null, and for one entry that is carried over. */
    char **next = allocate_for_ever((length + presets.count + 2) * sizeof *next);
    char **seen = calloc(length + 1, sizeof *seen);
    if (!next || !seen) {
        free(seen);
        return false;
    }
    size_t used = 0;
    for (size_t i = 0; i < length; i++) {
        seen[i] = entry_at(old, i);
        if (seen[i] && !is_preset(seen[i])) next[used++] = seen[i];
    }
    for (size_t i = 0; i < presets.count; i++)
        if (!find_name(next, presets.entries[i])) next[used++] = presets.entries[i];

    /* Release: a thread that reads the new pointer finds the array filled. */
    if (__atomic_compare_exchange_n(&environ, &old, next, false, __ATOMIC_RELEASE,
                                    __ATOMIC_RELAXED)) {
        /* This changes nothing, but takes libc's lock: a setenv on `old` has now finished. */
        unsetenv("WEFT_NO_SUCH_VARIABLE");
        if (current_array() == next) carry_over_changes(old, seen, length, next);
    }
    free(seen);
    return true;
}

static void put_presets_last(void) {
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        char **array = current_array();
        if (presets_are_last(array) || !replace_array(array)) return;
    }
}

void weft_environment_add_presets(const char *const *entries, size_t count) {
    assert(presets.count == 0 && count <= WEFT_MOST_PRESETS);
    char *text = allocate_for_ever(count * PRESET_SIZE);
    for (size_t i = 0; text && i < count; i++) {
        if (find_name(current_array(), entries[i])) continue;
        size_t size = strlen(entries[i]) + 1;
        assert(size <= PRESET_SIZE);
        presets.entries[presets.count++] = memcpy(text + i * PRESET_SIZE, entries[i], size);
    }
    put_presets_last();
}

void weft_environment_remove_presets(void) {
    put_presets_last();
    while (presets.count > 0) {
        const char *preset = presets.entries[--presets.count];
        char name[PRESET_SIZE] = "";
        memcpy(name, preset, strcspn(preset, "="));
        if (find_name(current_array(), preset) == preset) unsetenv(name);
    }
}
