/* The kernels of one pair type. Included with PAIR and NAME(op) defined. They touch only the
 * fields, since a pair's padding may hold other data. */
static inline void NAME(combine)(char *result, const char *left, const char *right, size_t count,
                                 weft_op op) {
    PAIR a;
    PAIR b;
    const size_t index_at = offsetof(PAIR, index);
    const size_t width = index_at + sizeof a.index;
    for (; count > 0; count--, result += width, left += width, right += width) {
        memcpy(&a.value, left, sizeof a.value);
        memcpy(&b.value, right, sizeof b.value);
        memcpy(&a.index, left + index_at, sizeof a.index);
        memcpy(&b.index, right + index_at, sizeof b.index);
        bool is_better = op == WEFT_MIN_LOCATION ? b.value < a.value : b.value > a.value;
        bool wins = op == WEFT_REPLACE || is_better || (b.value == a.value && b.index < a.index);
        const char *winner = wins ? right : left;
        if (winner == result) continue;
        memmove(result, winner, sizeof b.value);
        memcpy(result + index_at, wins ? &b.index : &a.index, sizeof b.index);
    }
}

static void NAME(min)(void *result, const void *left, const void *right, size_t count) {
    NAME(combine)(result, left, right, count, WEFT_MIN_LOCATION);
}

static void NAME(max)(void *result, const void *left, const void *right, size_t count) {
    NAME(combine)(result, left, right, count, WEFT_MAX_LOCATION);
}

static void NAME(replace)(void *result, const void *left, const void *right, size_t count) {
    NAME(combine)(result, left, right, count, WEFT_REPLACE);
}

static void NAME(fill)(weft_type type) {
    weft_kernels[type][WEFT_MIN_LOCATION] = NAME(min);
    weft_kernels[type][WEFT_MAX_LOCATION] = NAME(max);
    weft_kernels[type][WEFT_REPLACE] = NAME(replace);
}

#undef PAIR
#undef NAME
