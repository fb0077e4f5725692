#include "process_mapping.h"

#include "buffer.h"
#include "text.h"

#include <stdio.h>
#include <stdlib.h>

/* After how many ranks the hosts repeat, by Knuth, Morris and Pratt's table of borders. */
static int shortest_period(const int *nodes, int size) {
    int *borders = allocate((size_t)size, sizeof *borders);
    int border = 0;
    for (int rank = 1; rank < size; rank++) {
        while (border > 0 && nodes[rank] != nodes[border]) border = borders[border - 1];
        borders[rank] = border += nodes[rank] == nodes[border];
    }
    free(borders);
    return size - border;
}

static int count_run(const int *nodes, int size, int from, int node) {
    int end = from;
    while (end < size && nodes[end] == node) end++;
    return end - from;
}

static char *encode(const int *nodes, int size, size_t longest) {
    struct buffer blocks = {0};
    for (int rank = 0; rank < size && blocks.size <= longest;) {
        int first = nodes[rank];
        int each = count_run(nodes, size, rank, first);
        int count = 0;
        for (; count_run(nodes, size, rank, first + count) == each; rank += each) count++;
        char block[48];
        int length = snprintf(block, sizeof block, ",(%d,%d,%d)", first, count, each);
        buffer_append(&blocks, block, (size_t)length);
    }
    char *text = blocks.size + sizeof "(vector)" - 1 > longest
                     ? NULL
                     : text_format("(vector%.*s)", (int)blocks.size, buffer_front(&blocks));
    buffer_free(&blocks);
    return text;
}

char *process_mapping(const int *host_of_rank, int size, size_t longest) {
    char *text = encode(host_of_rank, size, longest);
    return text ? text : encode(host_of_rank, shortest_period(host_of_rank, size), longest);
}
