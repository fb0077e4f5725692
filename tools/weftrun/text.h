/* Memory and text. The launcher cannot work without memory, so running out ends it. */
#ifndef WEFTRUN_TEXT_H
#define WEFTRUN_TEXT_H

#include <stdbool.h>
#include <stddef.h>

enum { STATUS_FAILED = 1, STATUS_USAGE = 2, MAX_RANKS = 1 << 20 };

/* Prints "weftrun: <message>" and exits. */
__attribute__((noreturn, format(printf, 2, 3))) void die(int status, const char *format, ...);

/* Why a parser refused its input. */
struct problem {
    char text[1024];
};

/* Fills in the problem and returns false. */
__attribute__((format(printf, 2, 3))) bool refuse(struct problem *problem, const char *format, ...);

/* strerror, with the limit to raise if one ran out. */
const char *describe_errno(int error);

void *allocate(size_t count, size_t size); /* zeroed */
void *reallocate(void *array, size_t count, size_t size);
char *text_copy(const char *text, size_t length);
__attribute__((format(printf, 1, 2))) char *text_format(const char *format, ...);
bool text_starts_with(const char *text, const char *prefix);

/* What follows "KEY=", or null if the word has another key. */
const char *word_value(const char *word, const char *key);

/* Accepts decimal digits only, for a number from 1 to MAX_RANKS. */
bool text_to_count(const char *text, int *count);

/* A list that owns its strings. Once it has any, a null pointer follows the last. */
struct words {
    char **items;
    size_t count;
};

void words_add(struct words *words, const char *word);
void words_add_all(struct words *to, const struct words *from);
void words_take(struct words *words, char *allocated_word);
void words_free(struct words *words);

#endif
