/* The hosts of a job: from the command line, a hostfile or Slurm. */
#ifndef WEFTRUN_HOSTS_H
#define WEFTRUN_HOSTS_H

#include "text.h"

#include <stdint.h>

enum { MAX_HOSTS = 16384, MAX_HOST_NAME = 255, MAX_HOSTFILE_SIZE = 16 << 20 };

struct host {
    char *name;    /* as ssh takes it, so possibly USER@HOST */
    int slots;     /* 0 if not given */
    int max_ranks; /* 0 for no limit */
};

struct hosts {
    struct host *items;
    int count;
    int *index;   /* a hash table of positions in `items`, counted from 1 */
    bool repeats; /* some host was named twice, so each bare mention counts as one slot */
};

/* Adds a host, or more slots to one that is there. The name is checked and copied. */
bool hosts_add(struct hosts *hosts, struct host host, struct problem *problem);
/* The number of the host with this name, or -1. */
int hosts_find(struct hosts *hosts, const char *name);
void hosts_free(struct hosts *hosts);

/* Splits NAME, NAME:SLOTS or [IPV6]:SLOTS in place. */
bool host_parse(char *word, struct host *host, struct problem *problem);

/* "a,b:4" */
bool hosts_parse_list(struct hosts *hosts, const char *list, struct problem *problem);

/* A hostfile's bytes, in UTF-8 or UTF-16. `path` is for messages only. */
bool hosts_parse_file(struct hosts *hosts, const char *path, const char *bytes, size_t size,
                      struct problem *problem);
bool hosts_read_file(struct hosts *hosts, const char *path, struct problem *problem);

/* Slurm's "n[01-03,7],login" with counts such as "2(x4),1", which may be null. */
bool hosts_parse_slurm(struct hosts *hosts, const char *nodes, const char *counts,
                       struct problem *problem);

/* The names as Slurm writes them, in the same order, for the caller to free. */
char *slurm_node_list(const struct words *names);

/* The size of a job that fills every slot. */
int64_t hosts_total_slots(const struct hosts *hosts);

/* Fills in each rank's host. Ranks of a host are consecutive, unless they are dealt in turn. */
bool hosts_map_ranks(const struct hosts *hosts, int size, bool in_turn, int *host_of_rank,
                     struct problem *problem);

#endif
