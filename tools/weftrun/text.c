#include "text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void die(int status, const char *format, ...) {
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "weftrun: %s\n", message);
    _exit(status);
}

bool refuse(struct problem *problem, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem->text, sizeof problem->text, format, arguments);
    va_end(arguments);
    return false;
}

const char *describe_errno(int error) {
    if (error == EMFILE) return "too many open files; raise `ulimit -n`";
    if (error == EAGAIN) return "too many processes; raise `ulimit -u`";
    if (error == ENOMEM) return "out of memory; check `ulimit -v`";
    return strerror(error);
}

static void *checked(void *memory) {
    if (!memory) die(STATUS_FAILED, "%s", describe_errno(ENOMEM));
    return memory;
}

void *allocate(size_t count, size_t size) { return checked(calloc(count ? count : 1, size)); }

void *reallocate(void *array, size_t count, size_t size) {
    return checked(reallocarray(array, count, size));
}

char *text_copy(const char *text, size_t length) {
    char *copy = allocate(length + 1, 1);
    if (length > 0) memcpy(copy, text, length);
    return copy;
}

char *text_format(const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : text);
}

bool text_starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

const char *word_value(const char *word, const char *key) {
    size_t length = strlen(key);
    return word && strncmp(word, key, length) == 0 && word[length] == '=' ? word + length + 1
                                                                          : NULL;
}

bool text_to_count(const char *text, int *count) {
    if (text[strspn(text, "0123456789")] != '\0') return false;
    long value = strtol(text, NULL, 10);
    if (value < 1 || value > MAX_RANKS) return false;
    *count = (int)value;
    return true;
}

void words_add(struct words *words, const char *word) {
    words_take(words, text_copy(word, strlen(word)));
}

void words_add_all(struct words *to, const struct words *from) {
    for (size_t i = 0; i < from->count; i++) words_add(to, from->items[i]);
}

void words_take(struct words *words, char *allocated_word) {
    /* The array doubles whenever the count reaches a power of two. */
    if ((words->count & (words->count - 1)) == 0)
        words->items = reallocate(words->items, 2 * words->count + 2, sizeof *words->items);
    words->items[words->count++] = allocated_word;
    words->items[words->count] = NULL;
}

void words_free(struct words *words) {
    for (size_t i = 0; i < words->count; i++) free(words->items[i]);
    free(words->items);
    *words = (struct words){0};
}
