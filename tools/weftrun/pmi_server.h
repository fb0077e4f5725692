/* The launcher's side of PMI-1.1 for one host's ranks, with Weft's additions: cmd=weft_allgather,
 * cmd=weft_exit, and the requests of boot/request.h. Pairs that were put on other hosts come with
 * the end of a barrier. It does no I/O. */
#ifndef WEFTRUN_PMI_SERVER_H
#define WEFTRUN_PMI_SERVER_H

#include "buffer.h"
#include "program.h"
#include "verdict.h"

enum { PMI_MAX_KEY = 64, PMI_MAX_VALUE = 1024 };

/* Why a barrier is refused during an allgather, or an allgather during a barrier. */
#define PMI_OTHER_WAY                                                                              \
    "other ranks start up in another way, as different versions of Weft do; use the same "         \
    "release for all programs and on all hosts"

struct pmi_client {
    enum progress progress;
    bool waiting; /* in the barrier or allgather that is under way */
    struct buffer contribution;
    struct buffer request; /* its pieces so far */
};

struct pmi_server {
    int size;
    struct pmi_client *clients;
    int waiting;
    bool gathering;          /* what they wait in */
    void *pairs;             /* a tsearch tree of "key\0value" */
    struct buffer new_pairs; /* put here, and not yet passed on */
    /* What the ranks are told */
    int job_size;
    const int *ranks;                /* of the clients; needed with `programs` */
    const struct programs *programs; /* null for just one */
    int universe_size;
    bool has_several_hosts;
    const char *space;
    const char *parent_port;
    /* Takes bytes for a client, or for EVERY_RANK. */
    void (*reply)(void *context, int client, const char *bytes, size_t size);
    void *context;
};

struct pmi_outcome {
    enum {
        PMI_SERVED,
        PMI_FIRST_WAITS, /* in a barrier or allgather, and others are still to come */
        PMI_ALL_WAIT,
        PMI_EXIT,
        PMI_ABORT,
        PMI_REQUEST, /* the client's request is whole */
        PMI_REFUSED
    } kind;
    int status;             /* of an exit or abort */
    int origin;             /* of an exit: the rank that asked for it */
    struct problem problem; /* of a refusal */
};

/* For `size` clients. The caller sets `reply` and `context` afterwards. */
void pmi_server_open(struct pmi_server *server, int size);
void pmi_server_close(struct pmi_server *server);

void pmi_server_store(struct pmi_server *server, const char *key, const char *value);

/* Takes "key\0value\0" as often as it comes. False if there is anything else. */
bool pmi_server_store_all(struct pmi_server *server, const char *bytes, size_t size);

/* The size of the pair that the bytes begin with, or 0. */
size_t pmi_pair_size(const char *bytes, size_t size);

/* Serves one line, with its newline. */
void pmi_serve(struct pmi_server *server, int client, const char *bytes, size_t size,
               struct pmi_outcome *outcome);

/* After PMI_ALL_WAIT: in an allgather, adds the size and the bytes that each client gave. */
void pmi_take_shares(struct pmi_server *server, struct buffer *out);

/* Ends the barrier, or the allgather with the bytes of the whole job. */
void pmi_release(struct pmi_server *server, const char *bytes, size_t size);

void pmi_answer_request(struct pmi_server *server, int client, bool granted, const char *text,
                        size_t length);

#endif
