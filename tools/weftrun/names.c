#include "names.h"

#include <stdlib.h>
#include <string.h>

struct name {
    struct name *next;
    char *text;
    char *port;
    int job;
};

/* What points to the name, or to null at the list's end. */
static struct name **find(struct names *names, const char *text) {
    struct name **place = &names->first;
    while (*place && strcmp((*place)->text, text) != 0) place = &(*place)->next;
    return place;
}

static void remove_at(struct name **place) {
    struct name *name = *place;
    *place = name->next;
    free(name->text);
    free(name->port);
    free(name);
}

bool names_publish(struct names *names, const char *name, const char *port, int job,
                   struct problem *problem) {
    struct name **place = find(names, name);
    if (*place) return refuse(problem, "\"%.64s\" is published already", name);
    *place = allocate(1, sizeof **place);
    **place =
        (struct name){NULL, text_copy(name, strlen(name)), text_copy(port, strlen(port)), job};
    return true;
}

const char *names_look_up(struct names *names, const char *name, struct problem *problem) {
    const struct name *found = *find(names, name);
    if (found) return found->port;
    refuse(problem,
           "\"%.64s\" is not published under this weftrun; jobs that are started separately need "
           "the same WEFT_NAME_DIRECTORY",
           name);
    return NULL;
}

bool names_unpublish(struct names *names, const char *name, const char *port,
                     struct problem *problem) {
    struct name **place = find(names, name);
    if (!*place) return refuse(problem, "\"%.64s\" is not published", name);
    if (strcmp((*place)->port, port) != 0)
        return refuse(problem, "\"%.64s\" is published for another port", name);
    remove_at(place);
    return true;
}

void names_forget_job(struct names *names, int job) {
    for (struct name **place = &names->first; *place;) {
        if ((*place)->job == job)
            remove_at(place);
        else
            place = &(*place)->next;
    }
}
