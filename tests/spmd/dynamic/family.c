/* Jobs that spawn this program. A case runs in the parents, and by its name in their children. */
#include "exercise.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *own_path;

static weft_program myself(const char *const *arguments, int ranks) {
    return (weft_program){sizeof(weft_program), own_path, arguments, .ranks = ranks};
}

/* The team of parents and children, in either. */
static weft_team *family(weft_team *parents, const char *name, int children) {
    weft_team *team = weft_parent_team();
    weft_program program = myself((const char *[]){name, NULL}, children);
    if (!team) OK(weft_team_spawn(parents, weft_team_size(parents) - 1, &program, 1, &team));
    return team;
}

static void one_team(void) {
    bool is_child = weft_parent_team();
    weft_team *team = family(weft_world(), "one_team", 3);
    int first = is_child ? weft_team_size(team) - 3 : 0;
    for (int rank = 0; rank < weft_team_size(team); rank++) {
        int number = weft_team_job_rank(team, rank);
        CHECK(rank >= first && rank < first + weft_size() ? number == rank - first
                                                          : number >= weft_size());
    }
    int last = weft_team_size(team) - 1;
    CHECK(weft_team_node(team, 0) != weft_team_node(team, last));
    CHECK_EQUAL(weft_team_node(team, last - 2) == weft_team_node(team, last),
                weft_node_count() == 1);
    CHECK_EQUAL(weft_team_node(team, last + 1), -1);
    exercise(team);
    weft_window *window;
    FAILS(weft_window_allocate_shared(team, 8, NULL, &(void *){0}, &window), WEFT_ERR_ARGUMENT,
          "another node");
    OK(weft_team_disconnect(&team));
    CHECK(!team && !weft_parent_team());
}

/* Each is met again through a port, also after a disconnect. */
static void stable_numbers(void) {
    bool is_child = weft_parent_team();
    weft_team *team = family(weft_world(), "stable_numbers", 2);
    int last = weft_team_size(team) - 1, number = weft_team_job_rank(team, is_child ? 0 : last);
    char port[WEFT_PORT_NAME_SIZE];
    if (weft_team_rank(team) == last) OK(weft_port_open(port));
    OK(weft_broadcast(team, last, port, sizeof port));
    for (int round = 0; round < 3; round++) {
        OK(weft_team_disconnect(&team));
        OK(is_child ? weft_team_accept(weft_world(), 1, port, 0, &team)
                    : weft_team_connect(weft_world(), 0, port, 0, &team));
        CHECK_EQUAL(weft_team_job_rank(team, is_child ? 2 : 1), number);
        OK(weft_barrier(team));
    }
    if (is_child && weft_rank() == 1) OK(weft_port_close(port));
    OK(weft_team_free(&team)); /* still connected, until finalize */
}

/* The first children join the second through their parents, without having met them. */
static void elder(void) {
    weft_team *team = family(weft_world(), "elder", 2), *all, *leaders = NULL, *younger = NULL;
    bool is_child = weft_team_rank(team) != weft_rank();
    if (!is_child) {
        weft_program program = myself((const char *[]){"younger", NULL}, 2);
        OK(weft_team_spawn(weft_world(), 0, &program, 1, &younger));
        if (weft_rank() == 0)
            OK(weft_team_create(younger, (int[]){0, weft_size() + 1}, 2, 0, &leaders));
    }
    OK(weft_team_join(team, 0, leaders, &all));
    CHECK_EQUAL(weft_team_rank(all), weft_team_rank(team));
    exercise(all);
    if (leaders) OK(weft_team_free(&leaders));
    if (younger) OK(weft_team_free(&younger));
    OK(weft_team_free(&team));
    OK(weft_team_disconnect(&all));
}

static void younger(void) {
    weft_team *team = weft_parent_team(), *all, *leaders = NULL;
    if (!team) return;
    if (weft_rank() == 1)
        OK(weft_team_create(team, (int[]){0, weft_team_rank(team)}, 2, 0, &leaders));
    OK(weft_team_join(weft_world(), 1, leaders, &all));
    exercise(all);
    OK(weft_team_disconnect(&all));
}

static void from_a_list(void) {
    weft_team *team = family(weft_world(), "from_a_list", 2), *made;
    int size = weft_team_size(team), rank = weft_team_rank(team), members[8];
    for (int i = 0; i < size; i++) members[i] = weft_team_job_rank(team, size - 1 - i);
    int order = weft_process_precedes(members[0], members[size - 1]), sum;
    CHECK(order != weft_process_precedes(members[size - 1], members[0]));
    OK(weft_allreduce(team, &order, &sum, 1, WEFT_INT32, WEFT_SUM));
    CHECK_EQUAL(sum, order * size);
    OK(weft_team_disconnect(&team));
    OK(weft_team_create_from(members, (size_t)size, "reversed", &made));
    CHECK_EQUAL(weft_team_rank(made), size - 1 - rank);
    exercise(made);
    OK(weft_team_disconnect(&made));

    int me = weft_rank();
    FAILS(weft_team_create_from((int[]){me, 1000}, 2, "", &made), WEFT_ERR_RANK, "number 1000");
    FAILS(weft_team_create_from((int[]){me, me}, 2, "", &made), WEFT_ERR_RANK, "twice");
    FAILS(weft_team_create_from((int[]){!me}, 1, "", &made), WEFT_ERR_RANK, "the caller");
    FAILS(weft_team_create_from(&me, 1, "", NULL), WEFT_ERR_ARGUMENT, "null");
}

static void grandchildren(void) {
    weft_team *team = family(weft_world(), "grandchildren", 1), *all = team;
    weft_program program = myself((const char *[]){"grandchildren", NULL}, 1);
    program.variables = (const char *[]){"IS_LAST=yes", NULL};
    if (!getenv("IS_LAST")) OK(weft_team_spawn(team, weft_team_size(team) - 1, &program, 1, &all));
    exercise(all);
    if (all != team) OK(weft_team_free(&team));
    OK(weft_team_disconnect(&all));
}

static void several_programs(void) {
    static char word[100000];
    memset(word, 'x', sizeof word - 1);
    snprintf(word, 20, "WORD=$(a) 'b\n:");
    word[strlen(word)] = 'x';
    weft_team *team = weft_parent_team();
    if (team) {
        CHECK_EQUAL(weft_size(), 3);
        CHECK_EQUAL(weft_program_number(), weft_rank() > 0);
        CHECK_EQUAL(weft_universe_size(), 99);
        const char *value = getenv("WORD");
        CHECK(weft_rank() > 0 ? value && strcmp(value, word + 5) == 0 : !value);
        CHECK_EQUAL(strcmp(getcwd((char[4096]){""}, 4096), "/") == 0, weft_rank() == 0);
        CHECK_EQUAL(getchar(), EOF);
    } else {
        const char *const arguments[] = {"several_programs", NULL};
        weft_program programs[] = {myself(arguments, 1), myself(arguments, 2)};
        programs[0].directory = "/";
        programs[1].variables = (const char *[]){word, NULL};
        programs[1].hosts = "localhost";
        OK(weft_team_spawn(weft_world(), 0, programs, 2, &team));
    }
    OK(weft_team_disconnect(&team));
}

static void *spawn_one(void *self) {
    weft_team *team = family(self, "threads", 1);
    exercise(team);
    OK(weft_team_disconnect(&team));
    return NULL;
}

/* Several threads open the network at once. */
static void threads(void) {
    enum { THREADS = 3 };
    if (weft_parent_team() || weft_rank() > 0) {
        if (weft_parent_team()) spawn_one(NULL);
        return;
    }
    pthread_t ids[THREADS];
    weft_team *selves[THREADS];
    for (int i = 0; i < THREADS; i++) OK(weft_team_duplicate(weft_self(), &selves[i]));
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&ids[i], NULL, spawn_one, selves[i]) == 0);
    for (int i = 0; i < THREADS; i++) pthread_join(ids[i], NULL);
}

static void spawn_fails(weft_program program, weft_status status, const char *words) {
    weft_team *team = weft_world();
    FAILS(weft_team_spawn(weft_world(), 0, &program, 1, &team), status, words);
    CHECK(!team);
}

static void bad_programs(void) {
    size_t size = sizeof(weft_program);
    spawn_fails((weft_program){size, "no-such-program", .ranks = 2}, WEFT_ERR_SPAWN,
                "cannot run no-such-program: No such file");
    spawn_fails((weft_program){size, "true", .ranks = 2}, WEFT_ERR_SPAWN, "without starting Weft");
    spawn_fails((weft_program){size, "false", .ranks = 1}, WEFT_ERR_SPAWN, "exited with status 1");
    spawn_fails((weft_program){size, "true", .ranks = 1, .directory = "/no/such"}, WEFT_ERR_SPAWN,
                "directory /no/such");
    spawn_fails((weft_program){size, "true", .ranks = 1, .variables = (const char *[]){"A", NULL}},
                WEFT_ERR_SPAWN, "NAME=VALUE");
    spawn_fails((weft_program){size, "true", .ranks = 2000000}, WEFT_ERR_SPAWN,
                "ranks, not 2000000");
    spawn_fails((weft_program){size, "true", .ranks = 0}, WEFT_ERR_ARGUMENT, "0 ranks");
    spawn_fails((weft_program){size, .ranks = 1}, WEFT_ERR_ARGUMENT, "no name");
    weft_team *team;
    FAILS(weft_team_spawn(weft_world(), 0, NULL, 0, &team), WEFT_ERR_ARGUMENT, "no program");
    FAILS(weft_team_spawn(weft_world(), -1, NULL, 0, &team), WEFT_ERR_RANK, "leader");
}

static void names(void) {
    char found[WEFT_PORT_NAME_SIZE];
    const char *name = "a name/with = odd\nbytes";
    if (!weft_parent_team() && weft_rank() == 0) {
        FAILS(weft_name_lookup(name, found), WEFT_ERR_NAME, "not published");
        OK(weft_name_publish(name, "a port"));
        FAILS(weft_name_publish(name, "another"), WEFT_ERR_NAME, "published already");
        FAILS(weft_name_publish("", "a port"), WEFT_ERR_ARGUMENT, "1 to 1024 bytes");
    }
    weft_team *team = family(weft_world(), "names", 1);
    OK(weft_name_lookup(name, found));
    CHECK(strcmp(found, "a port") == 0);
    OK(weft_barrier(team));
    if (weft_team_rank(team) == 0) {
        FAILS(weft_name_unpublish(name, "another"), WEFT_ERR_NAME, "another port");
        OK(weft_name_unpublish(name, "a port"));
        FAILS(weft_name_unpublish(name, "a port"), WEFT_ERR_NAME, "not published");
    }
    OK(weft_team_disconnect(&team));
}

int main(int argc, char **argv) {
    static const struct rank_case cases[] = {{"threads", threads},
                                             {"one_team", one_team},
                                             {"stable_numbers", stable_numbers},
                                             {"elder", elder},
                                             {"younger", younger},
                                             {"from_a_list", from_a_list},
                                             {"grandchildren", grandchildren},
                                             {"several_programs", several_programs},
                                             {"bad_programs", bad_programs},
                                             {"names", names},
                                             {0}};
    own_path = argv[0];
    return run_rank_cases(argc, argv, cases,
                          argc > 1 && strcmp(argv[1], "one_team") == 0 ? WEFT_THREAD_SINGLE
                                                                       : WEFT_THREAD_MULTIPLE);
}
