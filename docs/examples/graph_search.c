/* A breadth-first search, level by level, checked against a sequential one. The vertices are dealt
 * out to the ranks. An active message visits a vertex, and travels through a grid of ranks, so that
 * each rank talks to few others. A barrier between the levels would give wrong distances, since it
 * does not wait for the visits to run. */
#include <stdio.h>
#include <stdlib.h>
#include <weft.h>

enum { VISIT, VERTICES = 20000, EDGES_PER_VERTEX = 3, UNREACHED = -1 };

struct search {
    int columns;     /* of the grid of ranks */
    int level;       /* the distance of the vertices that are being visited */
    int *distances;  /* of this rank's vertices */
    uint64_t *found; /* this rank's vertices, in the order of their first visits */
    size_t found_count;
};

static void check(weft_status status) {
    if (status == WEFT_OK) return;
    fprintf(stderr, "%s\n", weft_error_detail());
    weft_exit(1);
}

static void *allocate(size_t count, size_t size) {
    void *memory = calloc(count, size);
    if (!memory) weft_exit(1);
    return memory;
}

static int *unreached(size_t count) {
    int *distances = allocate(count, sizeof *distances);
    for (size_t i = 0; i < count; i++) distances[i] = UNREACHED;
    return distances;
}

/* The graph is random, but any rank can work out any edge. */
static uint64_t neighbour(uint64_t vertex, unsigned edge) {
    uint64_t mixed = (vertex * EDGES_PER_VERTEX + edge + 1) * 0x9e3779b97f4a7c15;
    return ((mixed ^ mixed >> 29) * 0xd6e8feb86659fd93 >> 32) % VERTICES;
}

static int owner_of(uint64_t vertex) { return (int)(vertex % (uint64_t)weft_size()); }
static size_t place_of(uint64_t vertex) { return vertex / (uint64_t)weft_size(); }

/* Along this rank's row, and then along the owner's column. The last row may be too short. */
static int first_hop(const struct search *search, int owner) {
    int corner = weft_rank() - weft_rank() % search->columns + owner % search->columns;
    return corner < weft_size() && corner != weft_rank() ? corner : owner;
}

static void reach(struct search *search, uint64_t vertex) {
    if (search->distances[place_of(vertex)] != UNREACHED) return;
    search->distances[place_of(vertex)] = search->level;
    search->found[search->found_count++] = vertex;
}

static void on_visit(const weft_am *message, void *search) {
    uint64_t vertex = message->arguments[0];
    if (owner_of(vertex) == weft_rank()) {
        reach(search, vertex);
    } else {
        check(weft_am_forward(message, owner_of(vertex), VISIT, &vertex, 1, NULL, 0));
    }
}

static void visit_neighbours(const struct search *search, uint64_t vertex) {
    for (unsigned edge = 0; edge < EDGES_PER_VERTEX; edge++) {
        uint64_t next = neighbour(vertex, edge);
        check(weft_am_send(first_hop(search, owner_of(next)), VISIT, &next, 1, NULL, 0));
    }
}

static void search_together(struct search *search) {
    if (owner_of(0) == weft_rank()) reach(search, 0);
    size_t next = 0;
    for (uint64_t frontier = 1; frontier > 0;) {
        /* Set before any call of Weft's, in which the visits of a faster rank may run. */
        size_t end = search->found_count;
        search->level++;
        frontier = end - next;
        while (next < end) visit_neighbours(search, search->found[next++]);
        check(weft_allreduce(weft_world(), &frontier, &frontier, 1, WEFT_UINT64, WEFT_SUM));
        check(weft_am_quiesce());
    }
}

static int *search_alone(void) {
    int *distances = unreached(VERTICES);
    uint64_t *queue = allocate(VERTICES, sizeof *queue);
    distances[0] = 0;
    for (size_t head = 0, tail = 1; head < tail; head++) {
        for (unsigned edge = 0; edge < EDGES_PER_VERTEX; edge++) {
            uint64_t next = neighbour(queue[head], edge);
            if (distances[next] != UNREACHED) continue;
            distances[next] = distances[queue[head]] + 1;
            queue[tail++] = next;
        }
    }
    free(queue);
    return distances;
}

static long long count_wrong(const struct search *search) {
    int *right = search_alone();
    long long wrong = 0;
    for (uint64_t vertex = 0; vertex < VERTICES; vertex++)
        if (owner_of(vertex) == weft_rank())
            wrong += search->distances[place_of(vertex)] != right[vertex];
    free(right);
    return wrong;
}

int main(void) {
    check(weft_init(NULL));
    size_t places = place_of(VERTICES) + 1;
    struct search search = {.columns = 1,
                            .distances = unreached(places),
                            .found = allocate(places, sizeof *search.found)};
    while (search.columns * search.columns < weft_size()) search.columns++;
    check(weft_am_register(VISIT, on_visit, &search, 0));
    search_together(&search);

    int64_t totals[] = {(int64_t)search.found_count, count_wrong(&search)};
    check(weft_allreduce(weft_world(), totals, totals, 2, WEFT_INT64, WEFT_SUM));
    if (weft_rank() == 0)
        printf("%lld vertices in %d levels, %lld wrong\n", (long long)totals[0], search.level - 1,
               (long long)totals[1]);
    check(weft_finalize());
    free(search.distances);
    free(search.found);
    return totals[1] != 0;
}
