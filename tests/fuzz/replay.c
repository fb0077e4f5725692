/* Runs a fuzz target without libFuzzer: on each line of a corpus, and on that line with each byte
 * in turn one lower and one higher. */
#include "fuzz.h"

#include "boot/pmi_line.h"

/* Inputs of the corpus often lie on a limit, and random changes seldom land just past it. */
static void run_with_neighbours(uint8_t *bytes, size_t size) {
    LLVMFuzzerTestOneInput(bytes, size);
    for (size_t i = 0; i < size; i++) {
        uint8_t original = bytes[i];
        for (int step = -1; step <= 1; step += 2) {
            bytes[i] = (uint8_t)(original + step);
            LLVMFuzzerTestOneInput(bytes, size);
        }
        bytes[i] = original;
    }
}

int main(int count, char **arguments) {
    FILE *corpus = count == 2 ? fopen(arguments[1], "r") : NULL;
    if (!corpus) {
        fprintf(stderr, "usage: %s CORPUS, a file with one input a line, in hexadecimal\n",
                arguments[0]);
        return 2;
    }
    char *line = NULL;
    size_t capacity = 0;
    unsigned inputs = 0;
    while (getline(&line, &capacity, corpus) > 0) {
        line[strcspn(line, "\n")] = '\0';
        size_t size = strlen(line) / 2;
        uint8_t *bytes = malloc(weft_max(size, 1));
        REQUIRE(bytes && weft_hex_decode(line, bytes, size));
        fprintf(stderr, "line %u\n", ++inputs);
        run_with_neighbours(bytes, size);
        free(bytes);
    }
    free(line);
    fclose(corpus);
    return inputs > 0 ? 0 : 1;
}
