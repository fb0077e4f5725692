/* An agent's side of one rank: carries its PMI lines, output and input. */
#ifndef WEFTRUN_RELAY_H
#define WEFTRUN_RELAY_H

#include "pmi_agent.h"
#include "process.h"

struct stream {
    struct relay *relay;
    int number; /* 1 or 2 */
    int fd;
    struct buffer line;  /* the start of a line, held back until it is whole */
    uint64_t release_at; /* when it is sent anyway */
};

struct relay {
    struct uplink *uplink;
    struct pmi_server *pmi;
    int index; /* among the host's ranks */
    int rank;
    pid_t pid;
    bool shows_prompts;
    struct stream streams[2];
    int pmi_fd;
    struct buffer pmi_requests;
    struct buffer pmi_replies;
    int input_fd;
    struct buffer input;
    bool input_ended;
};

void relay_open(struct relay *relay, struct uplink *uplink, struct pmi_server *pmi, int index,
                const struct process *process);

/* Passes on what it can, watches for more, and returns when it wants to be called again. */
uint64_t relay_watch(struct relay *relay, struct events *events);

void relay_reply(struct relay *relay, const char *bytes, size_t size);
void relay_input(struct relay *relay, const char *bytes, size_t size);

/* Sends what the rank has written so far, with or without credit. */
void relay_drain(struct relay *relay);

/* Whether some process may still write output. */
bool relay_has_writers(const struct relay *relay);
void relay_close(struct relay *relay);

#endif
