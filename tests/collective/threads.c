/* Several threads use messages and collectives at once. */
#include "support/pattern.h"

#include <pthread.h>
#include <stdatomic.h>

enum { THREADS = 3, ROUNDS = 40, LARGE = 150000 };

static weft_team *teams[THREADS];

static void in_threads(void *(*run)(void *index)) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) OK(weft_team_duplicate(weft_world(), &teams[i]));
    for (intptr_t i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, run, (void *)i) == 0);
    for (int i = 0; i < THREADS; i++) CHECK(pthread_join(threads[i], NULL) == 0);
    for (int i = 0; i < THREADS; i++) OK(weft_team_free(&teams[i]));
}

static void *run_collectives(void *argument) {
    int index = (int)(intptr_t)argument, size = weft_size();
    for (int round = 0; round < ROUNDS; round++) {
        weft_team *team;
        weft_request *request;
        int sum = index + round, told = weft_rank() + index;
        OK(weft_team_duplicate(teams[index], &team));
        OK(weft_barrier_start(team, &request));
        OK(weft_allreduce(teams[index], &sum, &sum, 1, WEFT_INT32, WEFT_SUM));
        OK(weft_broadcast(team, round % size, &told, sizeof told));
        OK(weft_team_free(&team));
        OK(weft_wait(&request, NULL));
        OK(weft_barrier(teams[index]));
        CHECK(sum == size * (index + round) && told == round % size + index);
    }
    return NULL;
}

static void *run_messages(void *argument) {
    int tag = (int)(intptr_t)argument, next = (weft_rank() + 1) % weft_size();
    for (int round = 0; round < ROUNDS; round++) {
        size_t bytes = round % 8 ? 8 : LARGE;
        unsigned char *out = new_pattern(bytes, tag + round), *in = zeroed(bytes);
        weft_request *request;
        OK(weft_send_start(weft_world(), next, tag, out, bytes, NULL, 0, &request));
        OK(weft_receive(weft_world(), WEFT_ANY_SOURCE, tag, in, bytes, NULL));
        OK(weft_wait(&request, NULL));
        CHECK(has_pattern(in, bytes, tag + round));
        free(out);
        free(in);
    }
    return NULL;
}

static atomic_int times_taken[THREADS * ROUNDS];

static void *take_messages(void *argument) {
    for (int round = 0; round < ROUNDS; round++) {
        int number = (int)(intptr_t)argument * ROUNDS + round;
        weft_message *message;
        weft_request *request;
        OK(weft_send(teams[0], (weft_rank() + 1) % weft_size(), 0, &number, sizeof number));
        OK(weft_probe(teams[0], WEFT_ANY_SOURCE, 0, NULL, &message, NULL));
        OK(weft_message_receive_start(&message, &number, sizeof number, NULL, &request));
        OK(weft_wait(&request, NULL));
        times_taken[number]++;
    }
    return NULL;
}

static void collectives_on_different_teams(void) { in_threads(run_collectives); }
static void messages_on_one_team(void) { in_threads(run_messages); }

static void each_message_is_taken_once(void) {
    in_threads(take_messages);
    for (int i = 0; i < THREADS * ROUNDS; i++) CHECK_EQUAL(times_taken[i], 1);
}

int main(int argc, char **argv) {
    static const struct rank_case cases[] = {
        {"collectives_on_different_teams", collectives_on_different_teams},
        {"messages_on_one_team", messages_on_one_team},
        {"each_message_is_taken_once", each_message_is_taken_once},
        {NULL, NULL},
    };
    return run_rank_cases(argc, argv, cases, WEFT_THREAD_MULTIPLE);
}
