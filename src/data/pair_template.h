/* The kernels of one pair type. Included with PAIR and NAME(op) defined. They touch only the
 * fields, since a pair's padding may hold other data. */
static inline void NAME(combine)(char *target, const char *source, size_t count, weft_op op) {
    PAIR a;
    PAIR b;
    const size_t index_at = offsetof(PAIR, index);
    const size_t width = index_at + sizeof a.index;
    for (; count > 0; count--, target += width, source += width) {
        memcpy(&a.value, target, sizeof a.value);
        memcpy(&b.value, source, sizeof b.value);
        memcpy(&a.index, target + index_at, sizeof a.index);
        memcpy(&b.index, source + index_at, sizeof b.index);
        bool is_better = op == WEFT_MIN_LOCATION ? b.value < a.value : b.value > a.value;
        if (op == WEFT_REPLACE || is_better || (b.value == a.value && b.index < a.index)) {
            memmove(target, source, sizeof b.value);
            memcpy(target + index_at, &b.index, sizeof b.index);
        }
    }
}

static void NAME(min)(void *target, const void *source, size_t count) {
    NAME(combine)(target, source, count, WEFT_MIN_LOCATION);
}

static void NAME(max)(void *target, const void *source, size_t count) {
    NAME(combine)(target, source, count, WEFT_MAX_LOCATION);
}

static void NAME(replace)(void *target, const void *source, size_t count) {
    NAME(combine)(target, source, count, WEFT_REPLACE);
}

static void NAME(fill)(weft_type type) {
    weft_kernels[type][WEFT_MIN_LOCATION] = NAME(min);
    weft_kernels[type][WEFT_MAX_LOCATION] = NAME(max);
    weft_kernels[type][WEFT_REPLACE] = NAME(replace);
}

#undef PAIR
#undef NAME
