/* Which operations may share an element within an epoch. One origin's always may, since they take
 * effect in program order; in an unordered window, only as far as MPI promises an order. */
#include "model/model.h"

static const unsigned atomic_actions =
    1U << ACCUMULATE | 1U << GET_ACCUMULATE | 1U << COMPARE_AND_SWAP;

static bool commutes(const struct operation *operation) {
    return operation->action == ACCUMULATE && operation->op != WEFT_REPLACE;
}

static unsigned unflushed_actions(const struct program *program, const struct history *history,
                                  const struct operation *operation) {
    bool was_flushed = history->flushes < program->flushes[operation->origin][operation->target];
    return was_flushed ? 0 : history->actions;
}

static bool allows(const struct program *program, const struct history *history,
                   const struct operation *operation) {
    if (history->origins == 0) return true;
    if (history->only_read && operation->action == GET) return true;
    if (history->only_commuting && commutes(operation) && history->op == operation->op) return true;
    if (history->origins != 1U << operation->origin) return false;
    if (!program->is_unordered) return true;
    unsigned earlier = unflushed_actions(program, history, operation);
    unsigned all = earlier | 1U << operation->action;
    return earlier == 0 || all == 1U << GET || (all & ~atomic_actions) == 0;
}

static void record(const struct program *program, struct history *history,
                   const struct operation *operation) {
    if (history->origins == 0)
        *history = (struct history){.only_read = true, .only_commuting = true, .op = operation->op};
    history->origins |= 1U << operation->origin;
    history->only_read &= operation->action == GET;
    history->only_commuting &= commutes(operation) && history->op == operation->op;
    history->actions = unflushed_actions(program, history, operation) | 1U << operation->action;
    history->flushes = program->flushes[operation->origin][operation->target];
}

bool admit(struct program *program, const struct operation *operation) {
    struct history *histories = program->histories[operation->target] + operation->start;
    const struct placement *there = &operation->there;
    for (size_t i = 0; i < there->count; i++)
        if (!allows(program, &histories[there->places[i]], operation)) return false;
    for (size_t i = 0; i < there->count; i++)
        record(program, &histories[there->places[i]], operation);
    return true;
}
