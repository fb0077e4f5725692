/* Making and freeing windows of each kind. */
#include "rma/cases.h"
#include "rma/fixture.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static void put_under_lock(weft_window *window, int target, uint64_t displacement, int64_t value) {
    OK(weft_lock(window, target, WEFT_LOCK_EXCLUSIVE, 0));
    OK(weft_put(window, target, displacement, &value, WORD));
    OK(weft_unlock(window, target));
}

static void parts_differ_and_may_be_empty(bool allocated) {
    int rank = weft_rank();
    size_t unit = WORD * (size_t)(rank + 1);
    size_t bytes = rank == 1 ? 0 : 10 * unit;
    weft_window_options options = {.struct_size = sizeof options, .displacement_unit = unit};
    int64_t own[10 * MOST_RANKS] = {0};
    int64_t *memory = bytes ? own : NULL;
    weft_window *window;
    OK(allocated ? weft_window_allocate(weft_world(), bytes, &options, &memory, &window)
                 : weft_window_create(weft_world(), memory, bytes, &options, &window));
    CHECK(!allocated || ((uintptr_t)memory % 64 == 0 && is_zero(memory, bytes)));
    OK(weft_fence(window, 0));
    int64_t value = 100 + rank;
    for (int target = 0; target < weft_size(); target++) {
        size_t their_bytes;
        size_t their_unit;
        OK(weft_window_part(window, target, NULL, &their_bytes, &their_unit));
        CHECK_EQUAL(their_unit, WORD * (target + 1));
        CHECK_EQUAL(their_bytes, target == 1 ? 0 : 10 * their_unit);
        OK(weft_put(window, target, their_bytes ? 9 - (unsigned)rank : 0, &value,
                    their_bytes ? WORD : 0));
        FAILS(weft_put(window, target, their_bytes ? 10 : 0, &value, 1), WEFT_ERR_RANGE, "");
    }
    OK(weft_fence(window, WEFT_NO_SUCCEED));
    for (int origin = 0; bytes && origin < weft_size(); origin++)
        CHECK_EQUAL(memory[(9 - origin) * (rank + 1)], 100 + origin);
    OK(weft_window_free(&window));
}

static void sizes_and_units_differ_by_rank(void) {
    parts_differ_and_may_be_empty(true);
    parts_differ_and_may_be_empty(false);
    weft_window *window;
    void *memory;
    OK(weft_window_allocate(weft_world(), 0, NULL, &memory, &window));
    OK(weft_lock(window, 0, WEFT_LOCK_EXCLUSIVE, WEFT_LOCK_NOW));
    OK(weft_get(window, 0, 0, NULL, 0));
    OK(weft_unlock(window, 0));
    OK(weft_window_free(&window));
}

static void ring_on_team(weft_team *team) {
    int size = weft_team_size(team);
    int rank = weft_team_rank(team);
    int expected = weft_team_job_rank(team, (rank + size - 1) % size);
    weft_window *window;
    int64_t *memory;
    OK(weft_window_allocate(team, 2 * WORD, NULL, &memory, &window));
    if (team != weft_self()) OK(weft_team_free(&team));
    put_under_lock(window, (rank + 1) % size, 0, weft_rank());
    OK(weft_fence(window, 0));
    OK(weft_put(window, (rank + 1) % size, WORD, memory, WORD));
    OK(weft_fence(window, 0));
    CHECK_EQUAL(memory[0], expected);
    OK(weft_window_free(&window));
}

static void windows_on_any_team(void) {
    weft_team *team;
    ring_on_team(weft_self());
    OK(weft_team_split(weft_world(), weft_rank() % 2, -weft_rank(), &team));
    ring_on_team(team);
    OK(weft_team_split(weft_world(), weft_rank() == 1 ? WEFT_NO_COLOR : 0, -weft_rank(), &team));
    if (team) ring_on_team(team);
    OK(weft_team_duplicate(weft_world(), &team));
    ring_on_team(team);
}

static void share_parts(weft_team *node, unsigned flags) {
    weft_window_options options = {.struct_size = sizeof options, .flags = flags};
    int rank = weft_team_rank(node);
    weft_window *window;
    char *mine;
    OK(weft_window_allocate_shared(node, rank == 1 ? 0 : 3 + (size_t)rank, &options, &mine,
                                   &window));
    if (rank != 1) mine[2] = (char)('a' + rank);
    OK(weft_fence(window, 0));
    char *end = NULL;
    for (int other = 0; other < weft_team_size(node); other++) {
        char *part;
        size_t bytes;
        OK(weft_window_part(window, other, &part, &bytes, NULL));
        CHECK_EQUAL(bytes, other == 1 ? 0 : 3 + other);
        if (bytes == 0) continue;
        CHECK_EQUAL(part[2], 'a' + other);
        CHECK(other != rank || part == mine);
        CHECK(flags & WEFT_WINDOW_SPREAD ? (uintptr_t)part % 4096 == 0 : !end || part == end);
        end = part + bytes;
    }
    OK(weft_window_free(&window));
}

static void shared_parts_are_adjacent_or_spread(void) {
    weft_team *node;
    OK(weft_team_split(weft_world(), weft_node(), 0, &node));
    share_parts(node, 0);
    share_parts(node, WEFT_WINDOW_SPREAD);
    OK(weft_team_free(&node));
}

static void library_memory_is_mapped_on_the_node(void) {
    enum { SKIPPED = 1001 };
    int64_t *block;
    weft_window *window;
    OK(weft_memory_allocate(2000 * WORD, &block));
    CHECK((uintptr_t)block % 64 == 0);
    block[SKIPPED] = 50 + weft_rank();
    OK(weft_window_create(weft_world(), block + SKIPPED, 2 * WORD, NULL, &window));
    for (int rank = 0; rank < weft_size(); rank++) {
        int64_t *part;
        OK(weft_window_part(window, rank, &part, NULL, NULL));
        if (!is_on_my_node(rank)) CHECK(!part);
        if (!is_reached_by_frames(rank)) CHECK(part && *part == 50 + rank);
    }
    put_under_lock(window, (weft_rank() + 1) % weft_size(), WORD, 7);
    OK(weft_window_free(&window));
    CHECK_EQUAL(block[SKIPPED + 1], 7);
    OK(weft_memory_free(block));
}

static void thousands_of_regions(void) {
    enum { REGIONS = 3000, SPACING = 3 };
    struct fixture f = fixture_open(DYNAMIC, REGIONS * SPACING * WORD);
    OK(weft_window_detach(f.window, f.memory));
    for (size_t i = 0; i < REGIONS; i++)
        OK(weft_window_attach(f.window, &f.words[i * 7 % REGIONS * SPACING], 2 * WORD));
    for (size_t step = 1; step <= 2; step++) {
        sync_ranks(&f);
        OK(weft_lock_all(f.window, 0));
        for (size_t i = 0; i < REGIONS; i += step) increment(&f, f.next, i * SPACING + 1);
        OK(weft_unlock_all(f.window));
        sync_ranks(&f);
        for (size_t i = 1; step == 1 && i < REGIONS; i += 2)
            OK(weft_window_detach(f.window, &f.words[i * SPACING]));
    }
    for (size_t i = 0; i < REGIONS * SPACING; i++)
        CHECK_EQUAL(f.words[i], i % SPACING == 1 ? 2 - i / SPACING % 2 : 0);
    fixture_close(&f);
}

static void thousands_of_live_windows(void) {
    enum { WINDOWS = 2000 };
    static weft_window *windows[WINDOWS];
    static int64_t *parts[WINDOWS];
    static int64_t own[WINDOWS];
    for (size_t i = 0; i < WINDOWS; i++) {
        parts[i] = &own[i];
        OK(i % 2 ? weft_window_create(weft_world(), parts[i], WORD, NULL, &windows[i])
                 : weft_window_allocate(weft_world(), WORD, NULL, &parts[i], &windows[i]));
    }
    for (size_t i = 0; i < WINDOWS; i++)
        put_under_lock(windows[i], (weft_rank() + 1) % weft_size(), 0, (int64_t)i + 1);
    OK(weft_barrier(weft_world()));
    for (size_t i = 0; i < WINDOWS; i++) {
        size_t chosen = i * 7 % WINDOWS;
        CHECK_EQUAL(*parts[chosen], chosen + 1);
        OK(weft_window_free(&windows[chosen]));
    }
}

static int count_descriptors(void) {
    DIR *folder = opendir("/proc/self/fd");
    CHECK(folder != NULL);
    int count = 0;
    while (readdir(folder)) count++;
    closedir(folder);
    return count;
}

/* Private mappings come and go with malloc, so only the shared ones count. */
static int count_shared_mappings(void) {
    FILE *maps = fopen("/proc/self/maps", "r");
    CHECK(maps != NULL);
    int count = 0;
    for (char rights[5]; fscanf(maps, "%*s %4s%*[^\n]", rights) == 1;) count += rights[3] == 's';
    fclose(maps);
    return count;
}

static void touch_everyone(struct fixture *f) {
    OK(weft_lock_all(f->window, 0));
    for (int rank = 0; rank < f->size; rank++) increment(f, rank, 0);
    OK(weft_unlock_all(f->window));
    sync_ranks(f);
    CHECK_EQUAL(f->words[0], f->size);
}

/* A leak would grow with each of the rounds. Connections and queues may still appear meanwhile. */
static void create_and_free_leak_nothing(void) {
    enum { ROUNDS = 24, ALLOWANCE = 8 };
    for_each_kind(1 << 20, touch_everyone);
    int descriptors = count_descriptors();
    int mappings = count_shared_mappings();
    for (int round = 0; round < ROUNDS; round++)
        for_each_kind(round % 2 ? 1 << 20 : 64, touch_everyone);
    CHECK(count_descriptors() <= descriptors + ALLOWANCE);
    CHECK(count_shared_mappings() <= mappings + ALLOWANCE);
}

static uint64_t segment_at(const void *memory) {
    FILE *maps = fopen("/proc/self/maps", "r");
    CHECK(maps != NULL);
    char line[512];
    uint64_t inode = 0;
    while (inode == 0 && fgets(line, sizeof line, maps)) {
        char *next;
        uintptr_t start = strtoul(line, &next, 16), end = strtoul(next + 1, &next, 16);
        if ((uintptr_t)memory < start || (uintptr_t)memory >= end) continue;
        for (int field = 0; field < 3; field++) next = strchr(next + 1, ' ');
        inode = strtoull(next, NULL, 10);
    }
    fclose(maps);
    return inode;
}

/* Leaves the memory dirty and the gate switched on. Returns the inode of the segment. */
static uint64_t use_a_window_once(weft_team *team, size_t bytes) {
    weft_window *window;
    char *memory;
    OK(weft_window_allocate(team, bytes, NULL, &memory, &window));
    CHECK(is_zero(memory, bytes));
    memset(memory, 1, bytes);
    OK(weft_barrier(team));
    OK(weft_lock_all(window, 0));
    OK(weft_unlock_all(window));
    put_under_lock(window, (weft_team_rank(team) + 1) % weft_team_size(team), 0, -1);
    uint64_t segment = segment_at(memory);
    OK(weft_window_free(&window));
    return segment;
}

static void a_small_segment_is_zeroed_and_reused(void) {
    enum { BYTES = 20000 };
    uint64_t first = use_a_window_once(weft_world(), BYTES);
    CHECK(first != 0);
    for (int i = 0; i < 3; i++) CHECK_EQUAL(use_a_window_once(weft_world(), BYTES), first);
    /* The same first rank and as many neighbours, but not the same ones. */
    for (int round = 0; round < 6; round++) {
        weft_team *team;
        bool is_member = weft_rank() == 0 || weft_rank() == 1 + round % 2;
        OK(weft_team_split(weft_world(), is_member, 0, &team));
        use_a_window_once(team, BYTES);
        OK(weft_team_free(&team));
        if (weft_rank() == round % 3) use_a_window_once(weft_self(), BYTES);
    }
}

static void segments_of_several_sizes_are_kept_within_limits(void) {
    enum { KEPT = 16, STEP = 16 << 10, LARGE = 1800 << 10 };
    uint64_t segments[KEPT];
    for (size_t i = 0; i < KEPT; i++) segments[i] = use_a_window_once(weft_world(), (i + 1) * STEP);
    for (size_t i = 0; i < KEPT; i++)
        CHECK_EQUAL(use_a_window_once(weft_world(), (i + 1) * STEP), segments[i]);
    /* Rank 0 alone loses the oldest, so its neighbours must give theirs up too. */
    if (weft_rank() == 0) use_a_window_once(weft_self(), KEPT * 2 * STEP);
    uint64_t again = use_a_window_once(weft_world(), STEP);
    if (weft_rank() == 0) CHECK(again != segments[0]);
    uint64_t oldest = use_a_window_once(weft_world(), LARGE);
    for (size_t i = 1; i <= 2; i++) use_a_window_once(weft_world(), LARGE + i * STEP);
    CHECK(use_a_window_once(weft_world(), LARGE) != oldest);
}

/* Returns the limit that held before. */
static rlim_t limit_descriptors(rlim_t most) {
    struct rlimit before;
    CHECK(getrlimit(RLIMIT_NOFILE, &before) == 0);
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){most, before.rlim_max}) == 0);
    return before.rlim_cur;
}

static rlim_t lowest_free_descriptor(void) {
    int descriptor = dup(STDERR_FILENO);
    close(descriptor);
    return (rlim_t)descriptor;
}

/* The first rank cannot map its neighbours' memory. The segment is a used one, whose table still
 * tells of a window that was made. */
static void a_failure_to_map_reaches_the_users_of_a_spare_segment(void) {
    for (int rank = 0; rank < weft_size(); rank++)
        if (is_reached_by_frames(rank) || weft_size() == 1) return;
    weft_window *window;
    int64_t own = 0;
    void *block;
    OK(weft_window_create(weft_world(), &own, WORD, NULL, &window));
    OK(weft_window_free(&window));
    OK(weft_memory_allocate(64 << 20, &block)); /* so large that nobody has it mapped */
    void *part = weft_rank() == 0 ? &own : block;
    rlim_t limit = weft_rank() == 0 ? limit_descriptors(lowest_free_descriptor()) : 0;
    FAILS(weft_window_create(weft_world(), part, WORD, NULL, &window), WEFT_ERR_LIMIT, "ulimit -n");
    if (weft_rank() == 0) limit_descriptors(limit);
    OK(weft_window_create(weft_world(), part, WORD, NULL, &window));
    OK(weft_window_free(&window));
    OK(weft_memory_free(block));
}

/* With an epoch open and a result on its way. The sanitizers notice what finalize forgets. */
static void finalize_frees_what_is_left(void) {
    static int64_t result[2];
    struct fixture f = fixture_open(ALLOCATED, 2 * WORD);
    weft_layout *reversed;
    weft_request *request;
    OK(weft_layout_strided(2, 1, -WORD, weft_layout_of(WEFT_INT64), &reversed));
    OK(weft_lock_all(f.window, 0));
    OK(weft_get_shaped(f.window, f.next, 0, (weft_shape){2 * WORD, NULL}, &result[1],
                       (weft_shape){1, reversed}, &request));
    OK(weft_layout_free(&reversed));
}

const struct rank_case window_cases[] = {
    CASE(sizes_and_units_differ_by_rank),
    CASE(windows_on_any_team),
    CASE(shared_parts_are_adjacent_or_spread),
    CASE(library_memory_is_mapped_on_the_node),
    CASE(thousands_of_regions),
    CASE(thousands_of_live_windows),
    CASE(create_and_free_leak_nothing),
    CASE(a_small_segment_is_zeroed_and_reused),
    CASE(segments_of_several_sizes_are_kept_within_limits),
    CASE(a_failure_to_map_reaches_the_users_of_a_spare_segment),
    CASE(finalize_frees_what_is_left),
    {NULL, NULL},
};
