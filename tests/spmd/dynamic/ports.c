/* Ports and sockets between the two halves of one job. */
#include "exercise.h"

#include <arpa/inet.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_server(void) { return weft_rank() % 2 == 0; }

/* Rank 0 opens the port. */
static weft_team *half_and_port(char port[WEFT_PORT_NAME_SIZE]) {
    weft_team *half;
    OK(weft_team_split(weft_world(), is_server(), 0, &half));
    if (weft_rank() == 0) OK(weft_port_open(port));
    OK(weft_broadcast(weft_world(), 0, port, WEFT_PORT_NAME_SIZE));
    return half;
}

static void meet(weft_team *half, const char *port) {
    weft_team *team;
    OK(is_server() ? weft_team_accept(half, 0, port, 0, &team)
                   : weft_team_connect(half, 0, port, 0, &team));
    CHECK_EQUAL(weft_team_rank(team), weft_rank() / 2 + (is_server() ? 0 : (weft_size() + 1) / 2));
    exercise(team);
    OK(weft_team_disconnect(&team));
}

static void within_one_job(void) {
    char port[WEFT_PORT_NAME_SIZE];
    meet(half_and_port(port), port);
    if (weft_node_count() == 1) CHECK(!dlopen("libfabric.so.1", RTLD_NOW | RTLD_NOLOAD));
}

/* The test runs with WEFT_INTERFACE=127.0.0.1, so the name ends with that address's port. */
static int dial(const char *port) {
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port =
                                      htons((uint16_t)strtol(strrchr(port, '+') + 1, NULL, 10)),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(connect(fd, (struct sockaddr *)&address, sizeof address) == 0);
    return fd;
}

static void strangers_stay_out(void) {
    enum { SILENT = 100 };
    char port[WEFT_PORT_NAME_SIZE], wrong[WEFT_PORT_NAME_SIZE], byte;
    weft_team *half = half_and_port(port), *team;
    int silent[SILENT];
    if (weft_rank() == 1) {
        for (int i = 0; i < SILENT; i++) silent[i] = dial(port);
        int talker = dial(port);
        CHECK(write(talker, "sixteen letters.", 16) == 16 && read(talker, &byte, 1) == 0);
        close(talker);
        memcpy(wrong, port, sizeof wrong);
        wrong[10] = wrong[10] == '0' ? '1' : '0';
        FAILS(weft_team_connect(weft_self(), 0, wrong, 0, &team), WEFT_ERR_PORT, "name is wrong");
    }
    meet(half, port);
    for (int i = 0; weft_rank() == 1 && i < SILENT; i++) close(silent[i]);
}

static void a_client_that_gave_up_is_passed_over(void) {
    char port[WEFT_PORT_NAME_SIZE];
    weft_team *half = half_and_port(port), *team;
    if (is_server()) FAILS(weft_team_accept(half, 0, port, 0.01, &team), WEFT_ERR_PORT, "in time");
    OK(weft_barrier(weft_world()));
    if (!is_server()) FAILS(weft_team_connect(half, 0, port, 0.01, &team), WEFT_ERR_PORT, "");
    OK(weft_barrier(weft_world()));
    meet(half, port);
}

static void bad_arguments(void) {
    char port[WEFT_PORT_NAME_SIZE];
    weft_team *half = half_and_port(port), *team;
    FAILS(weft_team_connect(half, 0, "nonsense", 0, &team), WEFT_ERR_PORT,
          "not the name of a port");
    FAILS(weft_team_connect(half, 0, NULL, 0, &team), WEFT_ERR_PORT, "null");
    FAILS(weft_team_connect(half, 0, port, -1, &team), WEFT_ERR_ARGUMENT, "timeout");
    FAILS(weft_team_join(half, 0, NULL, &team), WEFT_ERR_ARGUMENT, "team of two");
    FAILS(weft_team_join_socket(half, 0, -1, &team), WEFT_ERR_ARGUMENT, "descriptor -1");
    /* One rank's mistake reaches both sides. */
    weft_team **place = weft_rank() == weft_size() - 1 ? NULL : &team;
    FAILS((is_server() ? weft_team_accept : weft_team_connect)(half, 0, port, 0, place),
          WEFT_ERR_ARGUMENT, "the place for the team is null");
    if (weft_rank() == 0) OK(weft_port_close(port));
    OK(weft_barrier(weft_world()));
    FAILS(weft_port_close(port), WEFT_ERR_PORT, "has been closed");
    FAILS(weft_team_accept(half, 0, port, 0, &team), WEFT_ERR_PORT, "has been closed");
    FAILS(weft_team_connect(half, 0, port, 0, &team), WEFT_ERR_PORT, "Connection refused");
    team = weft_world();
    FAILS(weft_team_disconnect(&team), WEFT_ERR_ARGUMENT, "weft_world()");
}

int main(int argc, char **argv) {
    static const struct rank_case cases[] = {
        {"within_one_job", within_one_job},
        {"strangers_stay_out", strangers_stay_out},
        {"a_client_that_gave_up_is_passed_over", a_client_that_gave_up_is_passed_over},
        {"bad_arguments", bad_arguments},
        {0}};
    return run_rank_cases(argc, argv, cases, WEFT_THREAD_SINGLE);
}
