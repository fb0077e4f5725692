/* The names that ranks have published. Each goes when the job that published it ends. */
#ifndef WEFTRUN_NAMES_H
#define WEFTRUN_NAMES_H

#include "text.h"

struct names {
    struct name *first;
};

bool names_publish(struct names *names, const char *name, const char *port, int job,
                   struct problem *problem);
bool names_unpublish(struct names *names, const char *name, const char *port,
                     struct problem *problem);

/* The port, or null. */
const char *names_look_up(struct names *names, const char *name, struct problem *problem);
void names_forget_job(struct names *names, int job);

#endif
