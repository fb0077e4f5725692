/* Each rank's routes, in rank order. */
#include "base/error.h"
#include "dispatch/dispatch.h"
#include "fabric/fabric.h"
#include "sections.h"
#include "weft.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { LINE_SIZE = 256 };

/* One line for each rank of the job: for this rank its host, and for the others the route. */
static void describe_mine(char (*lines)[LINE_SIZE]) {
    for (int peer = 0; peer < weft_size(); peer++) {
        if (peer == weft_rank()) {
            gethostname(lines[peer], LINE_SIZE - 1);
        } else if (weft_node_of(peer) == weft_node()) {
            snprintf(lines[peer], LINE_SIZE, "%s", weft_transport_name(peer));
        } else {
            weft_fabric_describe_route(weft_transport_to(weft_call_worker(), peer), peer,
                                       lines[peer], LINE_SIZE);
        }
    }
}

static void print_rank(int rank, char (*lines)[LINE_SIZE]) {
    printf("  rank %d on %s, node %d\n", rank, lines[rank], weft_node_of(rank));
    for (int peer = 0; peer < weft_size(); peer++)
        if (peer != rank) printf("    to rank %d: %s\n", peer, lines[peer]);
}

weft_status print_routes(void) {
    size_t size = (size_t)weft_size();
    char(*lines)[LINE_SIZE] = calloc(size, LINE_SIZE);
    if (!lines) return weft_fail_errno(ENOMEM, "cannot list the routes");
    if (weft_rank() == 0) puts("\nRoutes");
    weft_status status = WEFT_OK;
    for (int rank = 0; rank < weft_size() && status == WEFT_OK; rank++) {
        if (rank == weft_rank()) describe_mine(lines);
        status = weft_broadcast(weft_world(), rank, lines, size * LINE_SIZE);
        if (status == WEFT_OK && weft_rank() == 0) print_rank(rank, lines);
    }
    free(lines);
    return status;
}
