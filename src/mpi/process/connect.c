/* Ports, their published names, and connecting and disconnecting jobs. */
#include <stdlib.h>

#include "communicator/comm.h"
#include "object/info.h"

_Static_assert(MPI_MAX_PORT_NAME >= WEFT_PORT_NAME_SIZE, "Weft writes into the program's room");

int weft_mpi_open_port(struct weft_mpi_info *info, char *port) {
    (void)info;
    return weft_mpi_code(weft_port_open(port));
}

int weft_mpi_close_port(const char *port) { return weft_mpi_code(weft_port_close(port)); }

static int read_timeout(const struct weft_mpi_info *info, double *seconds) {
    char text[MPI_MAX_INFO_VAL + 1], *end;
    if (!weft_mpi_info_read(info, "timeout", text, sizeof text)) return MPI_SUCCESS;
    *seconds = strtod(text, &end);
    if (end > text && !*end && *seconds >= 0) return MPI_SUCCESS;
    return weft_mpi_error(MPI_ERR_INFO_VALUE, "the timeout \"%.64s\" is not a number of seconds",
                          text);
}

typedef weft_status meeting(weft_team *team, int leader, const char *port, double timeout,
                            weft_team **joined);

static int meet(meeting *call, const char *port, const struct weft_mpi_info *info, int root,
                struct weft_mpi_comm *comm, struct weft_mpi_comm **intercomm) {
    double timeout = 0;
    weft_team *team;
    int code = weft_mpi_check_leader(comm, root, MPI_ERR_ROOT);
    if (code) return code;
    if (comm->rank == root) code = read_timeout(info, &timeout);
    code = weft_mpi_follow_leader(comm, root, code);
    if (!code) code = weft_mpi_code(call(comm->team, root, port, timeout, &team));
    return code ? code : weft_mpi_intercomm_wrap(comm, team, intercomm);
}

int weft_mpi_comm_accept(const char *port, struct weft_mpi_info *info, int root,
                         struct weft_mpi_comm *comm, struct weft_mpi_comm **intercomm) {
    return meet(weft_team_accept, port, info, root, comm, intercomm);
}

int weft_mpi_comm_connect(const char *port, struct weft_mpi_info *info, int root,
                          struct weft_mpi_comm *comm, struct weft_mpi_comm **intercomm) {
    return meet(weft_team_connect, port, info, root, comm, intercomm);
}

int weft_mpi_comm_join(int fd, struct weft_mpi_comm **intercomm) {
    const struct weft_mpi_comm *self = weft_mpi_comm_of(MPI_COMM_SELF);
    weft_team *team;
    int code = weft_mpi_code(weft_team_join_socket(self->team, 0, fd, &team));
    return code ? code : weft_mpi_intercomm_wrap(self, team, intercomm);
}

/* Requests and windows may still need the communicator's own teams, so a copy is disconnected. */
int weft_mpi_comm_disconnect(struct weft_mpi_comm **comm) {
    if ((*comm)->is_predefined)
        return weft_mpi_error(MPI_ERR_COMM, "a predefined communicator cannot be disconnected");
    weft_team *copy;
    int code = weft_mpi_code(weft_team_duplicate((*comm)->team, &copy));
    if (code) return code;
    code = weft_mpi_comm_free(comm);
    int parting = weft_mpi_code(weft_team_disconnect(&copy));
    return code ? code : parting;
}

static int code_of_service(weft_status status) {
    if (status != WEFT_ERR_NAME) return weft_mpi_code(status);
    return weft_mpi_error(MPI_ERR_SERVICE, "%s", weft_error_detail());
}

int weft_mpi_publish_name(const char *service, struct weft_mpi_info *info, const char *port) {
    (void)info;
    return code_of_service(weft_name_publish(service, port));
}

int weft_mpi_unpublish_name(const char *service, struct weft_mpi_info *info, const char *port) {
    (void)info;
    return code_of_service(weft_name_unpublish(service, port));
}

int weft_mpi_lookup_name(const char *service, struct weft_mpi_info *info, char *port) {
    (void)info;
    return weft_mpi_code(weft_name_lookup(service, port));
}
