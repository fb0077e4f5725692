/* Every kind of collective in every form, against a sequential reference. TEST_SEED draws other
 * trials. */
#include "collective/forms.h"

#include <string.h>

static uint64_t next_seed;

static const size_t SMALL_SIZES[] = {0, 1, 8, 24, 56, 200, 1000, 4096, 9000};
enum { SMALL_SIZE_COUNT = sizeof SMALL_SIZES / sizeof *SMALL_SIZES };

static bool has_many_blocks(weft_collective_kind kind) {
    return (kind >= WEFT_GATHER && kind <= WEFT_EXCHANGE) || kind == WEFT_REDUCE_SCATTER;
}

static struct recipe draw_recipe(weft_team *team, int kind, size_t bytes) {
    uint64_t seed = next_seed++;
    struct recipe recipe = {seed, (weft_collective_kind)kind, (enum form)draw(seed, 50, FORMS),
                            .bytes = bytes};
    recipe.root = (int)draw(seed, 51, (uint64_t)weft_team_size(team));
    recipe.operand = (enum operand)draw(seed, 52, OWN_HUGE);
    recipe.is_plain = draw(seed, 53, 3) == 0;
    recipe.is_vector = has_many_blocks(recipe.kind) && !recipe.is_plain && draw(seed, 54, 2);
    recipe.in_place = draw(seed, 55, 3) == 0;
    return recipe;
}

static struct recipe draw_small_recipe(weft_team *team, int kind) {
    return draw_recipe(team, kind, SMALL_SIZES[draw(next_seed, 56, SMALL_SIZE_COUNT)]);
}

static void run_trial(weft_team *team, struct recipe recipe) {
    struct trial *trial = trial_open(team, recipe);
    for (int round = 0; round < (recipe.form == PERSISTENT ? 2 : 1); round++) {
        trial_start(trial);
        trial_finish(trial);
    }
    trial_close(trial);
}

static void run_small_trials(weft_team *team, int count) {
    for (int i = 0; i < count * KINDS; i++) run_trial(team, draw_small_recipe(team, i % KINDS));
}

static void every_form_and_root(void) {
    for (int kind = 0; kind < KINDS; kind++) {
        for (int i = 0; i < FORMS * weft_size(); i++) {
            struct recipe recipe = draw_small_recipe(weft_world(), kind);
            recipe.form = (enum form)(i % FORMS);
            recipe.root = i / FORMS;
            run_trial(weft_world(), recipe);
        }
    }
}

static void small_sizes(void) {
    static const long steps[] = {-8, -1, 0, 8};
    for (long size = 8; size <= 32 << 10; size *= 2)
        for (int i = 0; i < 4 * KINDS; i++)
            run_trial(weft_world(),
                      draw_recipe(weft_world(), i / 4, (size_t)(size + steps[i % 4])));
}

/* A buffer of many blocks stays below about 4 MiB. */
static void large_sizes(void) {
    static const int steps[] = {-8, 0, 0, 1, 8};
    for (size_t size = 64 << 10; size <= 4 << 20; size *= 2) {
        for (int kind = WEFT_BROADCAST; kind < KINDS; kind++) {
            if (has_many_blocks((weft_collective_kind)kind) && size * (size_t)weft_size() > 4 << 20)
                continue;
            size_t bytes = size + (size_t)steps[draw(next_seed, 57, sizeof steps / sizeof *steps)];
            run_trial(weft_world(), draw_recipe(weft_world(), kind, bytes));
        }
    }
}

static void every_operand(void) {
    static const size_t sizes[] = {20, 70000};
    for (int kind = WEFT_REDUCE; kind < KINDS; kind++) {
        for (int i = 0; i < 2 * OPERANDS; i++) {
            struct recipe recipe = draw_recipe(weft_world(), kind, sizes[i % 2]);
            recipe.operand = (enum operand)(i / 2);
            if (recipe.operand == OWN_HUGE && kind != WEFT_REDUCE_SCATTER) recipe.bytes *= 10;
            run_trial(weft_world(), recipe);
        }
    }
}

static weft_team *shuffled_team(int color) {
    weft_team *team;
    OK(weft_team_split(weft_world(), color, (int)draw(next_seed++, (uint64_t)weft_rank(), 1000),
                       &team));
    return team;
}

static void teams_in_other_orders(void) {
    for (int parts = 1; parts <= 3; parts++) {
        weft_team *team = shuffled_team(parts < 3 ? 0 : weft_rank() % 3 == 1);
        run_small_trials(team, 6);
        for (int kind = 0; kind < KINDS; kind++) run_trial(team, draw_recipe(team, kind, 100000));
        OK(weft_team_free(&team));
    }
    run_small_trials(weft_self(), 4);
}

static void two_groups(void) {
    weft_team *team = shuffled_team(0);
    for (int second = 1; second < weft_size(); second++) {
        for (int i = 0; i < 6 * WEFT_SCAN; i++) {
            if (i / 6 == WEFT_EXCHANGE) continue;
            struct recipe recipe =
                i % 6 ? draw_small_recipe(team, i / 6) : draw_recipe(team, i / 6, 80000);
            recipe.second_group = second;
            recipe.in_place = false;
            run_trial(i % 2 ? team : weft_world(), recipe);
        }
    }
    OK(weft_team_free(&team));
}

static struct trial *open_any(weft_team *team, enum form form) {
    int kind = (int)draw(next_seed, 58, KINDS);
    struct recipe recipe =
        draw(next_seed, 59, 12) ? draw_small_recipe(team, kind) : draw_recipe(team, kind, 150000);
    recipe.form = form;
    return trial_open(team, recipe);
}

/* An order of this rank's own. */
static void shuffle(struct trial **trials, int count) {
    uint64_t seed = next_seed++ + ((uint64_t)weft_rank() << 32);
    for (int i = count - 1; i > 0; i--) {
        uint64_t other = draw(seed, (uint64_t)i, (uint64_t)i + 1);
        struct trial *moved = trials[i];
        trials[i] = trials[other];
        trials[other] = moved;
    }
}

/* On two teams, with blocking ones among them. One team is freed before its collectives end. */
static void many_pending(void) {
    enum { PENDING = 120 };
    struct trial *trials[PENDING];
    weft_team *team = shuffled_team(0);
    for (int i = 0; i < PENDING; i++) {
        trials[i] = open_any(i % 3 ? weft_world() : team, i % 40 == 20 ? BLOCKING : NONBLOCKING);
        trial_start(trials[i]);
    }
    OK(weft_team_free(&team));
    shuffle(trials, PENDING);
    for (int i = 0; i < PENDING; i++) {
        trial_finish(trials[i]);
        trial_close(trials[i]);
    }
}

/* Each rank puts an ordinary collective at another place among the starts. In the last round the
 * collectives are freed while they are pending. */
static void persistent_in_any_order(void) {
    enum { PREPARED = 16, ROUNDS = 4 };
    struct trial *trials[PREPARED];
    for (int i = 0; i < PREPARED; i++) trials[i] = open_any(weft_world(), PERSISTENT);
    for (int round = 1; round <= ROUNDS; round++) {
        struct trial *ordinary = open_any(weft_world(), NONBLOCKING);
        shuffle(trials, PREPARED);
        for (int i = 0; i < PREPARED; i++) {
            if (i == (5 * weft_rank() + round) % PREPARED) trial_start(ordinary);
            trial_start(trials[i]);
            if (round == ROUNDS) OK(weft_persistent_free(&trials[i]->persistent));
        }
        shuffle(trials, PREPARED);
        for (int i = 0; i < PREPARED; i++) trial_finish(trials[i]);
        trial_finish(ordinary);
        trial_close(ordinary);
    }
    for (int i = 0; i < PREPARED; i++) trial_close(trials[i]);
}

/* Terms of very different magnitudes, so that another order gives other bits. */
static double *inexact_sum(weft_team *team, size_t count) {
    double *sums = zeroed(count * sizeof *sums);
    uint64_t rank = (uint64_t)weft_team_rank(team);
    for (size_t i = 0; i < count; i++)
        sums[i] = ((double)draw(rank, i, 2001) - 1000) / 7 * (double)(1 << draw(~rank, i, 30));
    OK(weft_allreduce(team, sums, sums, count, WEFT_DOUBLE, WEFT_SUM));
    return sums;
}

/* A team in another order has its ranks on other nodes. */
static void sums_have_the_same_bits(void) {
    const char *setting = getenv("WEFT_REPRODUCIBLE_SUMS");
    bool ignores_placement = setting && strcmp(setting, "yes") == 0;
    for (size_t count = 5; count < 400000; count *= 16) {
        weft_team *team = ignores_placement ? shuffled_team(0) : weft_world();
        double *first = inexact_sum(weft_world(), count), *second = inexact_sum(team, count);
        size_t bytes = count * sizeof *first;
        CHECK(memcmp((char *)first, (char *)second, bytes) == 0);
        OK(weft_broadcast(weft_world(), 0, second, bytes));
        CHECK(memcmp((char *)first, (char *)second, bytes) == 0);
        if (ignores_placement) OK(weft_team_free(&team));
        free(first);
        free(second);
    }
}

int main(int argc, char **argv) {
    static const struct rank_case cases[] = {
        {"every_form_and_root", every_form_and_root},
        {"small_sizes", small_sizes},
        {"large_sizes", large_sizes},
        {"every_operand", every_operand},
        {"teams_in_other_orders", teams_in_other_orders},
        {"two_groups", two_groups},
        {"many_pending", many_pending},
        {"persistent_in_any_order", persistent_in_any_order},
        {"sums_have_the_same_bits", sums_have_the_same_bits},
        {"bad_arguments", bad_arguments},
        {"bad_persistent_calls", bad_persistent_calls},
        {"short_blocks", short_blocks},
        {NULL, NULL},
    };
    const char *seed = getenv("TEST_SEED");
    next_seed = seed ? strtoull(seed, NULL, 10) * 100000 : 0;
    int status = run_rank_cases(argc, argv, cases, WEFT_THREAD_SINGLE);
    move_layouts_free();
    reduction_layouts_free();
    return status;
}
