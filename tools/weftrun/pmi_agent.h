/* An agent's part in PMI: it answers its host's ranks, and tells the head only what concerns the
 * whole job. */
#ifndef WEFTRUN_PMI_AGENT_H
#define WEFTRUN_PMI_AGENT_H

#include "pmi_server.h"
#include "uplink.h"

/* The caller sets the server's `reply` and `context` afterwards. */
void pmi_agent_open(struct pmi_server *server, const struct plan *plan);

/* Serves a line of the host's rank `index`. */
void pmi_agent_serve(struct pmi_server *server, struct uplink *uplink, int index, const char *line,
                     size_t size);

#endif
