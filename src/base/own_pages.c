#include "base/own_pages.h"

#include <pthread.h>

/* One for the process, like its address space. */
static struct {
    pthread_mutex_t lock;
    struct weft_list list;
} own = {.lock = PTHREAD_MUTEX_INITIALIZER};

void weft_own_pages_add(struct weft_own_pages *pages, const void *memory, size_t bytes) {
    *pages = (struct weft_own_pages){.start = (uintptr_t)memory, .end = (uintptr_t)memory + bytes};
    pthread_mutex_lock(&own.lock);
    weft_list_append(&own.list, &pages->link);
    pthread_mutex_unlock(&own.lock);
}

void weft_own_pages_remove(struct weft_own_pages *pages) {
    pthread_mutex_lock(&own.lock);
    weft_list_remove(&own.list, &pages->link);
    pthread_mutex_unlock(&own.lock);
}

bool weft_own_pages_hold(uintptr_t start, uintptr_t end) {
    bool held = false;
    pthread_mutex_lock(&own.lock);
    for (struct weft_link *link = own.list.first; link && !held; link = link->next) {
        const struct weft_own_pages *pages = WEFT_CONTAINER(link, struct weft_own_pages, link);
        held = pages->start <= start && end <= pages->end;
    }
    pthread_mutex_unlock(&own.lock);
    return held;
}
