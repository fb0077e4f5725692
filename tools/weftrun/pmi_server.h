/* The launcher's side of PMI-1.1, with Weft's additions: cmd=weft_allgather, cmd=weft_exit, and the
 * requests of boot/request.h. It does no I/O. */
#ifndef WEFTRUN_PMI_SERVER_H
#define WEFTRUN_PMI_SERVER_H

#include "buffer.h"
#include "program.h"
#include "verdict.h"
#include "weft/process.h"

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
    bool gathering; /* what they wait in */
    void *pairs;    /* a tsearch tree of "key\0value" */
    char space[32];
    /* What the ranks are told */
    const struct programs *programs; /* null for just one */
    int universe_size;
    bool has_several_hosts;
    char parent_port[WEFT_PORT_NAME_SIZE];
    /* Takes bytes for a rank, or for EVERY_RANK. */
    void (*reply)(void *context, int rank, const char *bytes, size_t size);
    void *context;
};

struct pmi_outcome {
    enum { PMI_SERVED, PMI_EXIT, PMI_ABORT, PMI_REQUEST, PMI_REFUSED } kind;
    int status;             /* of an exit or abort */
    int origin;             /* of an exit: the rank that asked for it */
    struct problem problem; /* of a refusal */
};

/* The caller sets `reply` and `context` afterwards. */
void pmi_server_open(struct pmi_server *server, int size);
void pmi_server_close(struct pmi_server *server);

/* Stores the key PMI_process_mapping. */
void pmi_server_map(struct pmi_server *server, const int *host_of_rank);

/* Serves one line, with its newline. */
void pmi_serve(struct pmi_server *server, int rank, const char *bytes, size_t size,
               struct pmi_outcome *outcome);

/* After PMI_REQUEST: its words, of which there is at least one, for the caller to free. */
struct words pmi_take_request(struct pmi_server *server, int rank);
void pmi_answer_request(struct pmi_server *server, int rank, bool granted, const char *text);

#endif
