/* Intrusive doubly linked lists. All zero is an empty list. */
#ifndef WEFT_BASE_LIST_H
#define WEFT_BASE_LIST_H

#include <stdbool.h>
#include <stddef.h>

struct weft_link {
    struct weft_link *next;
    struct weft_link *previous;
};

struct weft_list {
    struct weft_link *first;
    struct weft_link *last;
};

/* The struct that has `pointer` as its `member`. */
#define WEFT_CONTAINER(pointer, type, member)                                                      \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

static inline void weft_list_append(struct weft_list *list, struct weft_link *link) {
    link->next = NULL;
    link->previous = list->last;
    *(list->last ? &list->last->next : &list->first) = link;
    list->last = link;
}

static inline void weft_list_prepend(struct weft_list *list, struct weft_link *link) {
    link->previous = NULL;
    link->next = list->first;
    *(list->first ? &list->first->previous : &list->last) = link;
    list->first = link;
}

/* With a null `earlier`, it becomes the first. */
static inline void weft_list_insert_after(struct weft_list *list, struct weft_link *earlier,
                                          struct weft_link *link) {
    struct weft_link **place = earlier ? &earlier->next : &list->first;
    link->previous = earlier;
    link->next = *place;
    *(link->next ? &link->next->previous : &list->last) = link;
    *place = link;
}

static inline void weft_list_remove(struct weft_list *list, struct weft_link *link) {
    *(link->previous ? &link->previous->next : &list->first) = link->next;
    *(link->next ? &link->next->previous : &list->last) = link->previous;
    link->next = link->previous = NULL;
}

/* For a link that is either in this list or in none. */
static inline bool weft_list_holds(const struct weft_list *list, const struct weft_link *link) {
    return link->previous || list->first == link;
}

static inline struct weft_link *weft_list_pop(struct weft_list *list) {
    struct weft_link *first = list->first;
    if (first) weft_list_remove(list, first);
    return first;
}

#endif
