/* Runs a fuzz target on each line of a corpus, without libFuzzer. */
#include "fuzz.h"

#include "boot/pmi_line.h"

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
        LLVMFuzzerTestOneInput(bytes, size);
        free(bytes);
    }
    free(line);
    fclose(corpus);
    return inputs > 0 ? 0 : 1;
}
